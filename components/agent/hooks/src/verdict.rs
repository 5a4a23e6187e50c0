//! What a hook's exit code and output mean.

use tenon_sdk::abridge;
use tenon_sdk::serde_json::{self, Map, Value};

use crate::event::Event;
use crate::process::Ran;

const BLOCKING_EXIT: i32 = 2;
const MAX_TEXT_BYTES: usize = 10_000;
const NO_REASON: &str = "it gave no reason";

#[derive(Default)]
pub struct Verdict {
    /// Each of these three holds the reason.
    pub block: Option<String>,
    pub ask: Option<String>,
    /// The whole turn is to stop.
    pub halt: Option<String>,
    /// For the model.
    pub context: Option<String>,
    /// For the person.
    pub message: Option<String>,
    /// What went wrong with the hook itself, which blocks nothing.
    pub failure: Option<String>,
    pub updated_input: Option<Map<String, Value>>,
    pub updated_output: Option<String>,
}

impl Verdict {
    pub fn of(event: Event, ran: &Ran) -> Self {
        let code = match &ran.exit {
            Ok(code) => *code,
            Err(what) => return Self { failure: Some(what.clone()), ..Self::default() },
        };
        let mut verdict = match serde_json::from_str(&ran.stdout) {
            Ok(answer @ Value::Object(_)) => Self::of_answer(event, &answer),
            _ if code != 0 && (code != BLOCKING_EXIT || !event.can_block()) => {
                Self { failure: Some(format!("exited with code {code}")), ..Self::default() }
            }
            _ if code == 0 && event.takes_text_as_context() => {
                Self { context: fit(&ran.stdout), ..Self::default() }
            }
            Err(error) if code == 0 && ran.stdout.starts_with('{') => {
                Self { failure: Some(format!("printed JSON that is not valid ({error})")), ..Self::default() }
            }
            _ => Self::default(),
        };
        if code == BLOCKING_EXIT && event.can_block() {
            verdict.block = verdict.block.or(fit(&ran.stderr)).or(Some(NO_REASON.into()));
        }
        verdict
    }

    fn of_answer(event: Event, answer: &Value) -> Self {
        let (text, specific) = (|value: &Value| fit(value.as_str()?), &answer["hookSpecificOutput"]);
        let because = |applies: bool, reason| applies.then(|| text(reason).unwrap_or(NO_REASON.into()));
        let decides = |word: &str| {
            let is_said =
                specific["permissionDecision"].as_str().is_some_and(|said| said.eq_ignore_ascii_case(word));
            because(is_said && event == Event::PreToolUse, &specific["permissionDecisionReason"])
        };
        let updated_output = [&specific["updatedToolOutput"], &specific["updatedMCPToolOutput"]];
        Self {
            block: decides("deny")
                .or(because(answer["decision"] == "block" && event.can_block(), &answer["reason"])),
            ask: decides("ask"),
            halt: because(answer["continue"] == false, &answer["stopReason"]),
            context: text(&specific["additionalContext"]),
            message: text(&answer["systemMessage"]),
            failure: None,
            updated_input: specific["updatedInput"].as_object().cloned(),
            updated_output: updated_output.into_iter().find(|value| !value.is_null()).map(result_text),
        }
    }

    /// For the log.
    pub fn decision(&self) -> &'static str {
        let decisions =
            [("stop", &self.halt), ("block", &self.block), ("ask", &self.ask), ("error", &self.failure)];
        decisions.into_iter().find(|(_, reason)| reason.is_some()).map_or("pass", |(word, _)| word)
    }
}

/// A hook may hand back the shape that it was given.
fn result_text(output: &Value) -> String {
    match (
        output.as_str().or(output["output"].as_str()),
        output["stdout"].as_str(),
        output["stderr"].as_str(),
    ) {
        (Some(text), ..) | (_, Some(text), None | Some("")) => text.to_owned(),
        (_, Some(stdout), Some(stderr)) => format!("{stdout}[stderr]\n{stderr}"),
        _ => output.to_string(),
    }
}

fn fit(text: &str) -> Option<String> {
    Some(abridge(text.trim(), MAX_TEXT_BYTES, "The hook printed too much")).filter(|text| !text.is_empty())
}
