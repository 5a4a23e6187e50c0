//! `--output-schema`: the answer is a JSON value, which the model gives to a tool that has the schema.

use tenon_app::{Answer, Run};
use tenon_sdk::agent_tools::{self, Registration};
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::{Definition, Message, Output, ToolCall, ToolSchema, TurnEnd};
use tenon_sdk::{Error, Result, Scope, State, fs, scopes, tools};

use crate::usage;

const TOOL: &str = "structured_output";
const DESCRIPTION: &str = "Gives your final answer. Call it once, when the task is done, then end your turn.";
const BRIEFING: &str = "A program reads your answer, and takes it only from a call to `structured_output`.";
const MAX_BYTES: u64 = 60 << 10;
const REMINDERS: usize = 2;
/// A tool's arguments are an object, so any other answer goes in one, under this name.
const WRAPPER: &str = "value";

/// The place of the task's own agent, and the arguments of its last call.
static GIVEN: State<(Option<u64>, Option<Value>)> = State::new((None, None));

pub struct Schema {
    is_wrapped: bool,
    _tool: Registration,
}

impl Schema {
    pub async fn load(path: &str) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| usage(format!("--output-schema {path}: {why}"));
        let scope = scopes::own();
        let bytes = fs::read(&scope, path.into(), 0, MAX_BYTES + 1).await.map_err(|it| refuse(&it))?.to_vec();
        if bytes.len() as u64 > MAX_BYTES {
            return Err(refuse(&format!("it is over {} KiB", MAX_BYTES >> 10)));
        }
        let mut schema: Value = serde_json::from_str(&tenon_sdk::text::decode(&bytes))
            .map_err(|error| refuse(&format!("it is not JSON: {error}")))?;
        if !schema.is_object() {
            return Err(refuse(&r#"a schema is an object, such as {"type": "object"}"#));
        }
        let is_wrapped = schema["type"] != "object";
        if is_wrapped {
            schema = wrapped(schema);
        }
        let schema =
            ToolSchema { name: TOOL.into(), description: DESCRIPTION.into(), parameters: schema.to_string() };
        let tool = agent_tools::register(&scope, Definition { schema, concurrent: false }).await;
        Ok(Self { is_wrapped, _tool: tool.map_err(|error| refuse(&error))? })
    }

    pub async fn briefing(&self, run: &Run) -> Result<Message> {
        GIVEN.set((Some(run.agent.scope().await?.place()), None));
        Ok(Message::user("output-schema", BRIEFING))
    }

    /// After a turn that completed: takes the answer, or asks for it again.
    pub async fn collect(&self, run: &Run) -> Result<Option<TurnEnd>> {
        let mut reminders = 0..REMINDERS;
        loop {
            let problem = self.try_reply(run).await?;
            if let Some(mut given) = GIVEN.with(|(_, given)| given.take()) {
                run.set_answer(Answer::Json(if self.is_wrapped { given[WRAPPER].take() } else { given }));
                return Ok(Some(TurnEnd::Completed));
            }
            if reminders.next().is_none() {
                let message = format!("the model gave no answer that fits the schema{problem}");
                return Err(Error::failed("OUTPUT_SCHEMA", message));
            }
            let reminder = format!("You have given no answer that fits{problem}\n{BRIEFING} Call it now.");
            match run.ask(Message::user("output-schema", reminder)).await? {
                Some(TurnEnd::Completed) => {}
                end => return Ok(end),
            }
        }
    }

    /// Models often write the JSON as their reply instead, which then gets the same check.
    async fn try_reply(&self, run: &Run) -> Result<String> {
        let reply = run.last_reply();
        let bare = reply.trim().trim_start_matches("```json").trim_matches('`');
        let value =
            serde_json::from_str::<Value>(bare).ok().filter(|_| GIVEN.with(|(_, given)| given.is_none()));
        let Some(value) = value else { return Ok(String::new()) };
        let arguments = if self.is_wrapped { json!({ WRAPPER: value }) } else { value };
        let output =
            tools::run_nested(&run.agent.scope().await?, None, TOOL.into(), arguments.to_string()).await?;
        Ok(format!(": {}", output.to_text().trim_start_matches("Error: ")))
    }
}

/// `tools` has checked the arguments against the schema.
pub fn record(scope: &Scope, call: ToolCall) -> Result<Output> {
    GIVEN.with(|(place, given)| {
        if *place != Some(scope.place()) {
            return Err(Error::Denied("that is for the agent that started you; answer in words".into()));
        }
        *given = serde_json::from_str(&call.arguments).ok();
        Ok(Output::text("Recorded. Now end your turn with the one word `Done`."))
    })
}

fn wrapped(mut schema: Value) -> Value {
    let dialect = schema.as_object_mut().and_then(|members| members.remove("$schema"));
    move_references(&mut schema);
    let mut outer = json!({ "type": "object", "properties": { WRAPPER: schema }, "required": [WRAPPER] });
    if let Some(dialect) = dialect {
        outer["$schema"] = dialect;
    }
    outer
}

/// A pointer starts at the root, which is now the wrapper, unless an `$id` makes another.
fn move_references(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(move_references),
        Value::Object(members) if !members.get("$id").is_some_and(Value::is_string) => {
            for (name, member) in members {
                match member.as_str().and_then(|target| target.strip_prefix('#')) {
                    Some(pointer) if name == "$ref" && (pointer.is_empty() || pointer.starts_with('/')) => {
                        *member = format!("#/properties/{WRAPPER}{pointer}").into();
                    }
                    _ => move_references(member),
                }
            }
        }
        _ => {}
    }
}
