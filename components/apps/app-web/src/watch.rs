//! The request that waits for a change, and answers with all that a page lacks.

use std::pin::pin;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::view::redraw_pause;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::{Result, scopes, timers};

use crate::http::{Request, Response};
use crate::transcripts::{self, Opened};
use crate::{activity, asks, changes, live, views};

/// Shorter than the patience of proxies. It is also how soon another process's work shows.
const LONGEST_WAIT_MS: u64 = 20_000;
const WAIT_FOR_SYNC_MS: u64 = 250;

#[derive(Deserialize)]
struct Known {
    revision: u64,
    session: Option<String>,
    epoch: Option<u64>,
    #[serde(default)]
    version: u64,
}

pub async fn answer(request: &Request) -> Result<Response> {
    let known: Known = request.json().await?;
    let cached = known.session.as_deref().and_then(transcripts::find);
    let patience =
        if cached.as_ref().is_some_and(|it| it.is_behind()) { WAIT_FOR_SYNC_MS } else { LONGEST_WAIT_MS };
    let is_quiet =
        known.revision == changes::revision() && stays_quiet(request, known.revision, patience).await;

    let mut opened = None;
    if let Some(id) = &known.session {
        if known.epoch.is_some() {
            let_draft_grow(id).await;
        }
        // Another process may have written to it.
        if let Some(cached) =
            cached.filter(|_| (is_quiet || known.epoch.is_none()) && live::find(id).is_none())
        {
            cached.catch_up().await;
        }
        opened = Some(transcripts::open(id).await);
    }
    let (transcript, problem) = match opened.transpose() {
        Ok(opened) => (opened.map(|opened| transcript(&opened, &known)), None),
        Err(error) => (None, Some(error.to_string())),
    };
    Response::json(&json!({
        "revision": changes::revision(),
        "listRevision": changes::list_revision(),
        "agents": live::describe_all(),
        "asks": asks::describe_all(),
        "views": views::describe_all(known.session.as_deref()),
        "transcript": transcript,
        "problem": problem,
    }))
}

/// Whether the time ran out with no change.
async fn stays_quiet(request: &Request, revision: u64, milliseconds: u64) -> bool {
    let (own, changed, left) =
        (scopes::own(), pin!(changes::after(revision)), pin!(request.exchange.closed()));
    matches!(select(pin!(timers::sleep(&own, milliseconds)), select(changed, left)).await, Either::Left(_))
}

/// Each answer holds all of a reply that is arriving, so a long one is sent less often.
async fn let_draft_grow(session: &str) {
    let pause = activity::draft_bytes(session).map_or(0, |bytes| redraw_pause(bytes).as_millis() as u64);
    let ended = async {
        while activity::draft_bytes(session).is_some() {
            changes::after(changes::revision()).await;
        }
    };
    if pause > 0 {
        select(pin!(timers::sleep(&scopes::own(), pause)), pin!(ended)).await;
    }
}

fn transcript(opened: &Opened, known: &Known) -> Value {
    let transcript = opened.transcript.borrow();
    let header = &transcript.header;
    let changed =
        (known.epoch == Some(transcript.epoch)).then(|| transcript.changed_since(known.version)).flatten();
    json!({
        "id": known.session,
        "workspace": header.cwd,
        "preset": header.preset,
        "permission": live::last_permission(&header.id),
        "parent": header.parent,
        "isSubagent": header.delegation_depth > 0,
        "events": transcript.next_seq,
        "epoch": transcript.epoch,
        "version": transcript.version,
        "isFresh": changed.is_none(),
        "items": changed.unwrap_or_else(|| transcript.page_before(usize::MAX)),
        "status": transcript.view.status,
        "draft": activity::draft(&header.id),
        "printed": activity::printed(&header.id),
        "problem": *opened.problem.borrow(),
    })
}
