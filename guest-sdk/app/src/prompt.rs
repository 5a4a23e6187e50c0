//! All that one logged request sent to the model.

use serde_json::{Value, json};
use tenon_log::request::Sent;
use tenon_log::{LoggedMessage, State};
use tenon_sdk::Result;
use tenon_sdk::types::Message;

pub struct Prompt {
    pub seq: u64,
    pub config: Value,
    pub tools: Value,
    /// Each with the seq of the event that holds it.
    pub messages: Vec<(u64, Message)>,
}

impl Prompt {
    /// `state` is the log's at the request's own event.
    pub fn new(state: &State, seq: u64, sent: Sent) -> Self {
        let parse = |json: &serde_json::value::RawValue| {
            serde_json::from_str::<Value>(json.get()).unwrap_or_default()
        };
        let header = state.request_header().map(parse).unwrap_or_default();
        let from_surface = state.surface.entries().iter().take(sent.entries as usize).cloned();
        Self {
            seq,
            config: sent.config.map_or_else(|| header["config"].clone(), parse),
            // An aside that sends none of the conversation sends no tools either.
            tools: if sent.entries > 0 { header["tools"].clone() } else { json!([]) },
            messages: from_surface
                .chain(sent.messages.into_iter().map(|extra| (seq, extra.into())))
                .collect(),
        }
    }

    pub fn to_json(&self) -> Result<Value> {
        let mut messages = Vec::new();
        for (seq, message) in &self.messages {
            let mut logged =
                serde_json::to_value(LoggedMessage::new(message)?).map_err(tenon_log::line::invalid)?;
            logged["seq"] = (*seq).into();
            messages.push(logged);
        }
        Ok(json!({ "seq": self.seq, "config": self.config, "tools": self.tools, "messages": messages }))
    }
}
