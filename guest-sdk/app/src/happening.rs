//! The events of a session that are worth showing.

use serde::Deserialize;
use serde_json::Value;
use tenon_log::LoggedMessage;
use tenon_sdk::types::{Event, Message};

use crate::Style;

pub enum Happening {
    /// The start or end of a turn or step, with the event's data.
    Boundary {
        phase: &'static str,
        data: Value,
    },
    Replied {
        reply: Message,
        usage: Option<Value>,
    },
    Called(Call),
    Answered(Message),
    Retrying(Value),
    Compacting,
    /// A plugin's word to the person, with `level` and `text`.
    Notice(Value),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub call_id: String,
    pub name: String,
    arguments: String,
}

#[derive(Deserialize)]
struct WithMessage<'a> {
    #[serde(borrow)]
    message: LoggedMessage<'a>,
    usage: Option<Value>,
}

impl Call {
    /// Arguments that are not JSON come back as a string.
    pub fn input(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| self.arguments.as_str().into())
    }
}

impl Happening {
    /// Parses only what the style can show.
    pub fn of(event: &Event, style: Style) -> Option<Self> {
        let value = || serde_json::from_str(&event.data).ok();
        let with_message = || serde_json::from_str::<WithMessage>(&event.data).ok();
        Some(match event.type_.as_str() {
            "assistant/message" => {
                let WithMessage { message, usage } = with_message()?;
                Self::Replied { reply: message.into(), usage }
            }
            "llm/retry" => Self::Retrying(value()?),
            tenon_sdk::notice::EVENT => Self::Notice(value()?),
            _ if style == Style::Plain => return None,
            "compaction/start" => Self::Compacting,
            "tool/call" => Self::Called(serde_json::from_str(&event.data).ok()?),
            "tool/result" => Self::Answered(with_message()?.message.into()),
            "turn/start" => Self::Boundary { phase: "turn_start", data: value()? },
            "turn/end" => Self::Boundary { phase: "turn_end", data: value()? },
            "step/start" => Self::Boundary { phase: "step_start", data: value()? },
            "step/end" => Self::Boundary { phase: "step_end", data: value()? },
            _ => return None,
        })
    }
}
