//! What a log holds of a request to a model.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::line::Envelope;
use crate::{LoggedMessage, State};

/// The data of `request/sent`, or of `request/aside` for a request beside the conversation.
#[derive(Deserialize)]
pub struct Sent<'a> {
    /// How many entries it sent, from the start of the surface.
    pub entries: u32,
    /// An aside has none.
    pub hash: Option<String>,
    /// What an aside sent after the entries.
    #[serde(borrow, default)]
    pub messages: Vec<LoggedMessage<'a>>,
    /// An aside's model and settings, in place of those in the header.
    #[serde(borrow)]
    pub config: Option<&'a RawValue>,
}

impl<'a> Sent<'a> {
    /// `None` for an event of another type.
    pub fn of(event: &Envelope<'a>) -> Option<serde_json::Result<Self>> {
        matches!(&*event.kind, "request/sent" | "request/aside").then(|| serde_json::from_str(event.data()))
    }
}

impl State {
    /// The model, settings and tools that a request now has, as they were logged.
    pub fn request_header(&self) -> Option<&RawValue> {
        #[derive(Deserialize)]
        struct Logged<'a> {
            #[serde(borrow)]
            header: &'a RawValue,
        }
        Some(serde_json::from_str::<Logged>(&self.last_events.get("request/header")?.data).ok()?.header)
    }
}
