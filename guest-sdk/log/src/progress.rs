//! How far a session has got: its turn and step, and the tool calls that await a result.

use serde::{Deserialize, Serialize};
use tenon_sdk::types::Message;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub turn: u32,
    pub step: u32,
    pub in_turn: bool,
    pub in_step: bool,
    pub open_calls: Vec<OpenCall>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub started: bool,
}

/// The fields of the events that move a session on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    turn: u32,
    step: u32,
    call_id: String,
}

/// No tool call may be left open across one of these events.
pub fn is_boundary(kind: &str) -> bool {
    matches!(kind, "turn/start" | "turn/end" | "step/start" | "step/end")
}

impl Progress {
    pub fn note_event(&mut self, kind: &str, data: &str) {
        let fields = || serde_json::from_str::<Fields>(data).unwrap_or_default();
        match kind {
            "turn/start" => (self.turn, self.step, self.in_turn) = (fields().turn, 0, true),
            "step/start" => (self.step, self.in_step) = (fields().step, true),
            "step/end" => self.in_step = false,
            "turn/end" => (self.in_turn, self.in_step) = (false, false),
            "tool/call" => {
                let id = fields().call_id;
                if let Some(call) = self.open_calls.iter_mut().find(|call| call.id == id && !call.started) {
                    call.started = true;
                }
            }
            _ => {}
        }
    }

    /// For a message that goes to the end of the surface.
    pub fn note_message(&mut self, message: &Message) {
        if let Some(index) = self.call_answered_by(message) {
            self.open_calls.remove(index);
        }
        self.open_calls
            .extend(message.tool_calls().map(|call| OpenCall { id: call.id.clone(), started: false }));
    }

    pub fn call_answered_by(&self, message: &Message) -> Option<usize> {
        let id = message.tool_call_id.as_ref()?;
        self.open_calls.iter().position(|call| call.id == *id)
    }
}
