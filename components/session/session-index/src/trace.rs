//! What became of one event.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use tenon_log::line::{self, Envelope};
use tenon_log::request::Sent;
use tenon_log::{Reader, State};
use tenon_sdk::{Error, Result};

pub struct Found {
    pub line: String,
    calls: Vec<String>,
    trace: Trace,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    seq: u64,
    #[serde(rename = "type")]
    kind: String,
    turn: u32,
    step: u32,
    source: Option<String>,
    on_surface: bool,
    /// How many requests showed it to the model, and the first of them.
    requests: u64,
    first_request: Option<u64>,
    /// The first and last entry of the span whose place it took.
    replaces: Option<(u64, u64)>,
    replaced_by: Option<u64>,
    /// The events of the same tool calls, each with its type.
    related: Vec<(u64, String)>,
}

pub async fn find(mut reader: Reader, seq: u64) -> Result<Found> {
    let (mut state, mut found) = (State::default(), None);
    let visit = |state: &mut State, event: &Envelope| {
        if event.seq != seq {
            return Ok(ControlFlow::Continue(()));
        }
        let trace = Trace {
            seq,
            kind: event.kind.to_string(),
            turn: state.progress.turn,
            step: state.progress.step,
            source: event.surface_message().map(|message| message.source_kind()),
            replaces: event.replaces().ok().flatten().map(|span| (span.first_seq, span.last_seq)),
            ..Trace::default()
        };
        found = Some(Found { line: event.text.into(), calls: calls_of(event), trace });
        Ok(ControlFlow::Break(()))
    };
    reader.walk(&mut state, visit).await?;
    found.ok_or_else(|| {
        let (id, count) = (&reader.id, state.next_seq);
        Error::failed(
            "NOT_FOUND",
            format!("session `{id}` has no event {seq}; its {count} events count from 0"),
        )
    })
}

pub async fn follow(mut reader: Reader, Found { calls, mut trace, .. }: Found) -> Result<String> {
    let mut position = None;
    let visit = |state: &mut State, event: &Envelope| {
        let is_replacement = matches!(event.replaces(), Ok(Some(_)));
        if event.seq == trace.seq || (is_replacement && position.is_some()) {
            position = state.surface.entries().iter().position(|(seq, _)| *seq == trace.seq);
            trace.replaced_by = (position.is_none() && event.seq != trace.seq).then_some(event.seq);
        }
        if let (Some(position), Some(Ok(sent))) = (position, Sent::of(event))
            && position < sent.entries as usize
        {
            trace.requests += 1;
            trace.first_request.get_or_insert(event.seq);
        }
        let in_same_step = (state.progress.turn, state.progress.step) == (trace.turn, trace.step);
        if in_same_step && event.seq != trace.seq && calls_of(event).iter().any(|call| calls.contains(call)) {
            trace.related.push((event.seq, event.kind.to_string()));
        }
        Ok(ControlFlow::Continue(()))
    };
    reader.walk(&mut State::default(), visit).await?;
    trace.on_surface = position.is_some();
    Ok(line::raw(&trace)?.get().into())
}

/// The ids of the tool calls that an event makes, answers or mentions.
fn calls_of(event: &Envelope) -> Vec<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Mention {
        call_id: Option<String>,
        root_call_id: Option<String>,
    }
    if let Some(message) = event.surface_message() {
        return message
            .tool_calls()
            .map(|call| call.id.clone())
            .chain(message.tool_call_id.clone())
            .collect();
    }
    let mention = serde_json::from_str::<Mention>(event.data()).ok();
    mention.and_then(|mention| mention.root_call_id.or(mention.call_id)).into_iter().collect()
}
