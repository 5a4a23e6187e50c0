//! `show --step` and `show --request`: all that one request sent.

use std::ops::ControlFlow;

use tenon_app::prompt::Prompt;
use tenon_log::line::Envelope;
use tenon_log::request::Sent;
use tenon_log::surface::estimated_tokens;
use tenon_log::{Reader, State};
use tenon_sdk::{Error, Result};

use crate::arguments::{Arguments, usage};
use crate::screen::{print, print_json};

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// The last attempt of a turn's step.
    Step(u32, u32),
    Request(u64),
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
    if as_json { print_json(&prompt.to_json()?).await } else { print(&to_text(&prompt)).await }
}

fn to_text(prompt: &Prompt) -> String {
    let mut text = format!("== request {}\n{}\n", prompt.seq, prompt.config);
    for tool in prompt.tools.as_array().into_iter().flatten() {
        let [name, description] =
            ["name", "description"].map(|field| tool[field].as_str().unwrap_or_default());
        text += &format!("\n== tool {name}\n{description}\n{}\n", tool["parameters"]);
    }
    for (seq, message) in &prompt.messages {
        let (source, tokens) = (message.source_kind(), estimated_tokens(message));
        text += &format!("\n== message {seq}, from {source}, about {tokens} tokens\n");
        for (label, part) in tenon_log::transcript::parts(message) {
            text += &if label == source { format!("{part}\n") } else { format!("[{label}] {part}\n") };
        }
    }
    text
}
