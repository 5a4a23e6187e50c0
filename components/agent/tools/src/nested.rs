//! Calls that a program makes. They take the same pipeline as the model's, and stay off the surface.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::stream::FuturesUnordered;
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::{Block, Item, Output, ToolCall};
use tenon_sdk::{Error, Result, Scope, State, session_writer};

use crate::batch::{self, MAX_AT_ONCE};
use crate::catalog;

/// A nested call's id is its parent's, this, and a number.
const SEPARATOR: &str = ":nested:";
const MAX_DEPTH: usize = 8;
const MAX_PARENT_BYTES: usize = 1024;

/// The calls of one parent. Each is handed `Running` by the one before it, waits for enough of those
/// to end, and hands it on as it starts.
struct Lane {
    parent: (u64, String),
    last: Cell<Option<oneshot::Receiver<Running>>>,
}

#[derive(Default)]
struct Running {
    ends: FuturesUnordered<oneshot::Receiver<()>>,
    is_barrier: bool,
}

static LANES: State<Vec<Weak<Lane>>> = State::new(Vec::new());
static CALLS: State<u64> = State::new(0);

pub async fn run(scope: &Scope, parent: Option<String>, name: String, arguments: String) -> Result<Output> {
    let stem = parent.as_deref().unwrap_or("plugin");
    if stem.matches(SEPARATOR).count() >= MAX_DEPTH || stem.len() > MAX_PARENT_BYTES {
        return Err(Error::Denied(format!("tools may call each other only {MAX_DEPTH} deep")));
    }
    let number = CALLS.with(|count| std::mem::replace(count, *count + 1)) + 1;
    let call = ToolCall { id: format!("{stem}{SEPARATOR}{number}"), name, arguments };

    // Calls with no parent may be waiting for each other, so they share no lane.
    let lane = lane_of((scope.place(), parent.clone().unwrap_or_else(|| call.id.clone())));
    let (found, _end) = scope.until_cancelled(lane.wait_for_turn(scope, &call.name)).await??;
    if scope.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let mut event = json!({
        "rootCallId": parent.as_ref().and_then(|parent| parent.split(SEPARATOR).next()),
        "parentCallId": parent,
        "subCallId": call.id,
        "name": call.name,
        "arguments": serde_json::from_str::<Value>(&call.arguments).unwrap_or_else(|_| call.arguments.as_str().into()),
    });
    session_writer::append(scope, vec![Item::event("tool/ptc-dispatch-start", &event)], true).await?;
    let (_, output) = batch::answer(scope, found, &call).await;
    let texts = output.content.iter().filter_map(Block::as_text);
    event["isError"] = output.error_code.is_some().into();
    event["content"] = texts.map(|text| json!({ "type": "text", "text": text })).collect();
    if let Some(meta) = output.meta.as_ref().and_then(|meta| serde_json::from_str(meta).ok()) {
        event["meta"] = meta;
    }
    session_writer::append(scope, vec![Item::event("tool/ptc-dispatch", event)], false).await?;
    Ok(output)
}

fn lane_of(parent: (u64, String)) -> Rc<Lane> {
    LANES.with(|lanes| {
        lanes.retain(|lane| lane.strong_count() > 0);
        lanes.iter().filter_map(Weak::upgrade).find(|lane| lane.parent == parent).unwrap_or_else(|| {
            let lane = Rc::new(Lane { parent, last: Cell::default() });
            lanes.push(Rc::downgrade(&lane));
            lane
        })
    })
}

impl Lane {
    /// The call counts as running until the sender is dropped.
    async fn wait_for_turn(
        &self,
        scope: &Scope,
        tool: &str,
    ) -> Result<(catalog::Found, oneshot::Sender<()>)> {
        let (hand_on, handed_on) = oneshot::channel();
        let mut running = match self.last.replace(Some(handed_on)) {
            // If the call before was cancelled as it waited, its scope has ended, and with it those that ran.
            Some(handed) => handed.await.unwrap_or_default(),
            None => Running::default(),
        };
        // Before looking the tool up: the call before it may be the one that adds it.
        if running.is_barrier {
            running.ends.next().await;
        }
        let found = catalog::find(scope, tool).await?;
        running.is_barrier = !found.is_concurrent();
        let room = if running.is_barrier { 0 } else { MAX_AT_ONCE - 1 };
        while running.ends.len() > room {
            running.ends.next().await;
        }
        let (end, ended) = oneshot::channel();
        running.ends.push(ended);
        let _ = hand_on.send(running);
        Ok((found, end))
    }
}
