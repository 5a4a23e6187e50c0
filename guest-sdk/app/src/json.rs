//! The lines of `--json`.

use serde_json::{Value, json};
use tenon_sdk::types::Block;

use crate::escape::json_line;
use crate::happening::Happening;
use crate::view::Level;

#[derive(Default)]
pub struct Lines {
    /// That of the step's reply, until the step ends.
    usage: Option<Value>,
}

impl Lines {
    pub fn of(&mut self, happening: &Happening) -> String {
        match happening {
            Happening::Boundary { phase, data } => {
                let mut status = json!({ "type": "status", "phase": phase });
                let fields = ["turn", "step", "reason"].map(|name| (name, data.get(name).cloned()));
                for (name, value) in fields.into_iter().chain([("usage", self.usage.take())]) {
                    if let Some(value) = value {
                        status[name] = value;
                    }
                }
                line(status)
            }
            Happening::Replied { reply, usage } => {
                self.usage.clone_from(usage);
                let blocks = reply.content.iter().filter_map(|block| match block {
                    Block::Text(text) => Some(json!({ "type": "text", "text": text })),
                    Block::Reasoning(text) => Some(json!({ "type": "thinking", "text": text })),
                    _ => None,
                });
                blocks.map(line).collect()
            }
            Happening::Called(call) => line(
                json!({ "type": "tool_call", "callId": call.call_id, "tool": call.name, "input": call.input() }),
            ),
            Happening::Answered(result) => line(json!({
                "type": "tool_result",
                "callId": result.tool_call_id,
                "status": if result.is_error { "error" } else { "completed" },
                "result": result.text(),
            })),
            Happening::Retrying(_) | Happening::Notice(_) | Happening::Compacting => String::new(),
        }
    }
}

pub fn session(id: &str, cwd: &str) -> String {
    line(json!({ "type": "session", "sessionId": id, "cwd": cwd }))
}

pub fn answer(text: &str) -> String {
    line(json!({ "type": "final", "text": text }))
}

pub fn structured_answer(output: &Value) -> String {
    line(json!({ "type": "final", "text": output.to_string(), "output": output }))
}

pub fn notice(level: Level, text: &str) -> String {
    line(json!({ "type": "notice", "level": level, "text": text }))
}

pub fn error(code: &str, message: &str) -> String {
    line(json!({ "type": "error", "code": code, "message": message }))
}

fn line(value: Value) -> String {
    json_line(&value.to_string())
}
