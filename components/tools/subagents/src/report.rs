//! How delegated work ended, and how that is put to the agent that asked for it.

use serde_json::json;
use tenon_sdk::types::{Message, Output, TurnEnd};
use tenon_sdk::{Error, abridge};

const MAX_BYTES: usize = 32 << 10;

#[derive(Clone)]
pub struct Report {
    /// `completed`, `aborted`, `error`, `max-tokens` or `max-steps`.
    pub status: &'static str,
    pub text: String,
}

impl Report {
    pub fn completed(text: String) -> Self {
        Self { status: "completed", text }
    }

    pub fn of_turn(end: TurnEnd, said: Option<String>) -> Self {
        let (status, why) = match end {
            TurnEnd::Completed => {
                return Self::completed(said.unwrap_or_else(|| "It ended without an answer.".into()));
            }
            TurnEnd::Aborted(reason) => ("aborted", format!("It was stopped: {reason}.")),
            TurnEnd::Error(failure) => ("error", format!("It failed: {}", failure.message)),
            TurnEnd::MaxTokens => ("max-tokens", "Its reply was cut at the output limit.".into()),
            TurnEnd::MaxSteps => ("max-steps", "It ran out of steps.".into()),
        };
        let said = said.map(|text| format!("\nThe last that it said:\n{text}")).unwrap_or_default();
        Self { status, text: why + &said }
    }

    pub fn is_completed(&self) -> bool {
        self.status == "completed"
    }

    pub fn into_output(self, id: &str) -> Output {
        let output = match self.is_completed() {
            true => Output::text(self.text),
            false => Output::error("SUBAGENT_FAILED", format!("{id} did not finish. {}", self.text)),
        };
        output.with_meta(json!({ "agentId": id, "status": self.status }))
    }

    pub fn to_message(&self, id: &str, label: &str) -> Message {
        from_agent("subagent-settled", id, &format!(" task={label:?} status={:?}", self.status), &self.text)
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        Self { status: if error == Error::Cancelled { "aborted" } else { "error" }, text: error.to_string() }
    }
}

/// It arrives in the user's role, so the text is fenced in, and cannot pass for the user's or Tenon's.
pub fn from_agent(kind: &str, id: &str, attributes: &str, text: &str) -> Message {
    let text = abridge(text, MAX_BYTES, "Ask it for the part that you need");
    let defuse = |text: &str| {
        let tags = ["<agent-message", "</agent-message", "<system-reminder", "</system-reminder"];
        tags.iter().fold(text.to_owned(), |text, tag| text.replace(tag, &tag.replace('<', "&lt;")))
    };
    let text =
        format!("<agent-message from={id:?}{}>\n{}\n</agent-message>", defuse(attributes), defuse(&text));
    Message {
        source: json!({ "kind": kind, "senderSessionId": id }).to_string(),
        ..Message::user(kind, text)
    }
}
