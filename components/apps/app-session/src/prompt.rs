//! `show --step` and `show --request`: all that one request sent.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use tenon_log::line::Envelope;
use tenon_log::request::Sent;
use tenon_log::{LoggedMessage, Reader, State};
use tenon_sdk::types::Message;
use tenon_sdk::{Error, Result};

use crate::arguments::{Arguments, usage};
use crate::screen::{print, print_json};
use crate::totals::estimated_tokens;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// The last attempt of a turn's step.
    Step(u32, u32),
    Request(u64),
}

struct Prompt {
    seq: u64,
    config: Value,
    tools: Value,
    /// Each with the seq of the event that holds it.
    messages: Vec<(u64, Message)>,
}

impl Wanted {
    pub fn of(arguments: &Arguments) -> Result<Option<Self>> {
        arguments.refuse_both("step", "request")?;
        let Some(text) = arguments.text("step") else {
            return Ok(arguments.number("request")?.map(Self::Request));
        };
        let (turn, step) = text.split_once('.').unwrap_or(("1", text));
        match (turn.parse(), step.parse()) {
            (Ok(turn), Ok(step)) => Ok(Some(Self::Step(turn, step))),
            _ => Err(usage(format!("--step takes TURN.STEP, such as 2.1, not `{text}`"))),
        }
    }
}

pub async fn show(mut reader: Reader, wanted: Wanted, as_json: bool) -> Result<()> {
    let mut found = None;
    let visit = |state: &mut State, event: &Envelope| {
        let in_step = wanted == Wanted::Step(state.progress.turn, state.progress.step);
        let is_wanted = wanted == Wanted::Request(event.seq) || (in_step && event.kind == "request/sent");
        if is_wanted && let Some(Ok(sent)) = Sent::of(event) {
            found = Some(Prompt::new(state, event.seq, sent));
        }
        // dsh logs no requests: its reply answers all that came before.
        if in_step && found.is_none() && event.kind == "assistant/message" {
            let entries = state.surface.range().length - 1;
            let sent = Sent { entries, hash: None, messages: Vec::new(), config: None };
            found = Some(Prompt::new(state, event.seq, sent));
        }
        Ok(if found.is_some() && !in_step { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    reader.walk(&mut State::default(), visit).await?;
    let prompt = found.ok_or_else(|| {
        let id = &reader.id;
        Error::failed(
            "NOT_FOUND",
            format!("session `{id}` made no such request; `tenon session show {id}` lists its steps"),
        )
    })?;
    if as_json { print_json(&prompt.to_json()?).await } else { print(&prompt.to_text()).await }
}

impl Prompt {
    fn new(state: &State, seq: u64, sent: Sent) -> Self {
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

    fn to_json(&self) -> Result<Value> {
        let mut messages = Vec::new();
        for (seq, message) in &self.messages {
            let mut logged =
                serde_json::to_value(LoggedMessage::new(message)?).map_err(tenon_log::line::invalid)?;
            logged["seq"] = (*seq).into();
            messages.push(logged);
        }
        Ok(json!({ "seq": self.seq, "config": self.config, "tools": self.tools, "messages": messages }))
    }

    fn to_text(&self) -> String {
        let mut text = format!("== request {}\n{}\n", self.seq, self.config);
        for tool in self.tools.as_array().into_iter().flatten() {
            let [name, description] =
                ["name", "description"].map(|field| tool[field].as_str().unwrap_or_default());
            text += &format!("\n== tool {name}\n{description}\n{}\n", tool["parameters"]);
        }
        for (seq, message) in &self.messages {
            let (source, tokens) = (message.source_kind(), estimated_tokens(message));
            text += &format!("\n== message {seq}, from {source}, about {tokens} tokens\n");
            for (label, part) in tenon_log::transcript::parts(message) {
                text += &if label == source { format!("{part}\n") } else { format!("[{label}] {part}\n") };
            }
        }
        text
    }
}
