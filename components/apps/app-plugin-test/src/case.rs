//! One test of a `tests.yml`, and whether a conversation bears it out.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_sdk::types::{Message, Role, ToolCall};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub task: Option<String>,
    /// `PROVIDER/MODEL`, to answer in place of the scripted model.
    pub model: Option<String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default)]
    steps: Vec<Step>,
    #[serde(default)]
    sees: Vec<String>,
    answer: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    call: String,
    arguments: Option<Value>,
    /// Any value, since YAML reads `result: 3` as a number.
    result: Option<Value>,
    contains: Option<String>,
    error: Option<String>,
}

impl Case {
    pub fn parse_all(json: &str) -> Result<Vec<Self>, String> {
        let listed = serde_json::from_str::<Vec<Value>>(json).ok().filter(|tests| !tests.is_empty());
        let listed = listed.ok_or("it must be a list of tests, each `- name: …` with its `steps`")?;
        let numbered = listed.into_iter().zip(1..);
        numbered
            .map(|(test, number)| Self::parse(test).map_err(|why| format!("test {number}: {why}")))
            .collect()
    }

    fn parse(test: Value) -> Result<Self, String> {
        let case: Self = serde_json::from_value(test).map_err(|error| error.to_string())?;
        if case.steps.is_empty() && case.sees.is_empty() && case.answer.is_none() {
            return Err("it checks nothing; add `steps`, `sees` or `answer`".into());
        }
        if case.model.is_some() && !case.steps.is_empty() {
            return Err("only the scripted model plays `steps`; leave out those, or `model`".into());
        }
        Ok(case)
    }

    pub fn calls(&self) -> impl Iterator<Item = ToolCall> {
        self.steps.iter().zip(1..).map(|(step, number)| ToolCall {
            id: format!("step_{number}"),
            name: step.call.clone(),
            arguments: step.arguments.clone().unwrap_or(json!({})).to_string(),
        })
    }

    /// Each way in which the conversation differs from what was expected.
    pub fn faults(&self, conversation: &[Message]) -> Vec<String> {
        let mut faults = Vec::new();
        for ((step, call), number) in self.steps.iter().zip(self.calls()).zip(1..) {
            let result = conversation.iter().find(|message| message.tool_call_id.as_ref() == Some(&call.id));
            let fault =
                result.map_or(Some("the call was never answered".into()), |result| step.fault(result));
            faults.extend(fault.map(|fault| format!("step {number}, `{}`: {fault}", step.call)));
        }
        let (said, seen): (Vec<_>, Vec<_>) = conversation.iter().partition(|it| it.role == Role::Assistant);
        for wanted in &self.sees {
            if !seen.iter().any(|message| message.text().contains(wanted)) {
                faults.push(format!("the model never saw {wanted:?}"));
            }
        }
        let answer = said.last().map(|message| message.text()).unwrap_or_default();
        if let Some(wanted) = self.answer.as_ref().filter(|wanted| **wanted != answer) {
            faults.push(format!("expected the answer {wanted:?}, but got {answer:?}"));
        }
        faults
    }
}

impl Step {
    fn fault(&self, message: &Message) -> Option<String> {
        let text = message.text();
        let is_result = |wanted: &Value| match wanted {
            Value::String(wanted) => *wanted == text,
            _ => serde_json::from_str::<Value>(&text).is_ok_and(|got| got == *wanted),
        };
        let expected = match self {
            Self { error: Some(part), .. } if !message.is_error || !text.contains(part) => {
                format!("an error with {part:?}")
            }
            Self { error: None, .. } if message.is_error => "a result".into(),
            Self { result: Some(wanted), .. } if !is_result(wanted) => wanted.to_string(),
            Self { contains: Some(part), .. } if !text.contains(part) => format!("a result with {part:?}"),
            _ => return None,
        };
        Some(format!(
            "expected {expected}, but got {}{text:?}",
            if message.is_error { "the error " } else { "" }
        ))
    }
}
