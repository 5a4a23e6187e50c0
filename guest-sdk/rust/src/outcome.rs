//! What a model's reply means for a loop.

use crate::types::{Block, Failure, Outcome, Stop, ToolCall, TurnEnd};

impl Outcome {
    /// The calls to run, which may be none; or how the turn ends, if it cannot go on.
    pub fn into_calls(self) -> Result<Vec<ToolCall>, TurnEnd> {
        let reply = match self {
            Self::Replied(reply) => reply,
            Self::Failed(attempt) => return Err(TurnEnd::Error(attempt.failure)),
        };
        let call = |block| if let Block::ToolCall(call) = block { Some(call) } else { None };
        match reply.stop {
            Stop::EndTurn | Stop::ToolUse => Ok(reply.content.into_iter().filter_map(call).collect()),
            // The last call may be cut short, and the others were meant to go with it.
            Stop::MaxTokens => Err(TurnEnd::MaxTokens),
            Stop::Refusal => Err(TurnEnd::Error(Failure {
                code: "REFUSAL".into(),
                message: "the model declined to go on; reword the task or try another model".into(),
                status: None,
                retryable: false,
                retry_after_ms: None,
            })),
        }
    }
}
