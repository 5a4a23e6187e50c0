//! The phase of a turn. It is kept in the log alone, so a loop that takes over knows where it is.

use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::{Item, Message, Position};
use tenon_sdk::{Result, Scope, session_reader, session_writer};

const SOURCE_KIND: &str = "loop-phase";

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Plan,
    Act,
    Check,
}

impl Phase {
    /// The phase that a step belongs to. If it is a new one, the model is told so.
    pub async fn for_step(scope: &Scope, position: Position, last_is_over: bool) -> Result<Self> {
        let phase = match Self::logged(scope, position.turn).await? {
            Some(phase) if !last_is_over => return Ok(phase),
            None if position.step == 1 => Self::Plan,
            Some(Self::Act) => Self::Check,
            // After the plan; or the user has more to say after the check; or another loop began the work.
            Some(Self::Plan | Self::Check) | None => Self::Act,
        };
        let source = json!({ "kind": SOURCE_KIND, "phase": phase.name(), "turn": position.turn }).to_string();
        let message = Message { source, ..Message::user(SOURCE_KIND, phase.instruction()) };
        session_writer::append(scope, vec![Item::message(message)], false).await?;
        Ok(phase)
    }

    async fn logged(scope: &Scope, turn: u32) -> Result<Option<Self>> {
        let message = session_reader::last_message(scope, SOURCE_KIND.into()).await?;
        let source: Value =
            message.and_then(|message| serde_json::from_str(&message.source).ok()).unwrap_or_default();
        let is_named = |phase: &Self| source["turn"] == turn && source["phase"] == phase.name();
        Ok([Self::Plan, Self::Act, Self::Check].into_iter().find(is_named))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Act => "act",
            Self::Check => "check",
        }
    }

    fn instruction(self) -> &'static str {
        match self {
            Self::Plan => {
                "Plan first. The workspace is read-only for now. Look at what you need, then reply, with no \
                 tool call, with a short numbered plan and how you will tell that it worked."
            }
            Self::Act => "Now do the work. Reply with no tool call when you believe it is done.",
            Self::Check => {
                "Check the result against the request: run the tests or read back what you changed, and mend \
                 what falls short. Then give the user your final answer, saying what you verified."
            }
        }
    }
}
