//! The events that mark turns and steps.

use serde_json::{Value, json};
use tenon_sdk::types::{Item, Position, TurnEnd};

pub fn turn_start(turn: u32) -> Item {
    Item::event("turn/start", json!({ "turn": turn }))
}

pub fn step_start(Position { turn, step }: Position) -> Item {
    Item::event("step/start", json!({ "turn": turn, "step": step }))
}

pub fn step_end(Position { turn, step }: Position) -> Item {
    Item::event("step/end", json!({ "turn": turn, "step": step }))
}

pub fn turn_end(turn: u32, end: &TurnEnd) -> Item {
    Item::event("turn/end", json!({ "turn": turn, "reason": reason(end) }))
}

fn reason(end: &TurnEnd) -> Value {
    match end {
        TurnEnd::Completed => json!({ "kind": "completed" }),
        TurnEnd::Aborted(reason) => json!({ "kind": "aborted", "reason": reason }),
        TurnEnd::MaxTokens => json!({ "kind": "max-tokens" }),
        TurnEnd::MaxSteps => json!({ "kind": "max-steps" }),
        TurnEnd::Error(failure) => {
            let mut error = json!({ "code": failure.code, "message": failure.message });
            if let Some(status) = failure.status {
                error["status"] = status.into();
            }
            json!({ "kind": "error", "error": error })
        }
    }
}
