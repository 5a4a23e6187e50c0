//! Sends finished spans in batches, in the background. A slow collector loses spans, and holds up no turn.

use std::collections::VecDeque;

use prost::Message;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::http::{self, BodyPart, Request};
use tenon_sdk::{Blob, Error, Result, State, scopes, spawn_local, timers};

use crate::otlp::{
    ExportRequest, ExportResponse, InstrumentationScope, KeyValue, Resource, ResourceSpans, Scalar,
    ScopeSpans, Span,
};
use crate::settings;

const MAX_WAITING_SPANS: usize = 2048;
const MAX_BATCH_SPANS: usize = 128;
const GATHER_MS: u64 = 1000;
const REQUEST_TIMEOUT_MS: u64 = 10_000;
const RETRY_PAUSES_MS: [u64; 3] = [250, 1000, 4000];
const FLUSH_PATIENCE_MS: u64 = 2000;

struct Outbox {
    waiting: VecDeque<Span>,
    is_sending: bool,
    /// Dropped to cut the gathering short.
    hurry: Option<oneshot::Sender<()>>,
    /// Dropped once nothing waits.
    flushes: Vec<oneshot::Sender<()>>,
    /// A run of failures is reported once.
    has_complained: bool,
}

static OUTBOX: State<Outbox> = State::new(Outbox {
    waiting: VecDeque::new(),
    is_sending: false,
    hurry: None,
    flushes: Vec::new(),
    has_complained: false,
});

pub fn add(span: Span) {
    if OUTBOX.with(|outbox| outbox.waiting.len() >= MAX_WAITING_SPANS) {
        return complain("it is too slow");
    }
    let start = OUTBOX.with(|outbox| {
        outbox.waiting.push_back(span);
        (!std::mem::replace(&mut outbox.is_sending, true)).then(|| {
            let (hurry, hurried) = oneshot::channel();
            outbox.hurry = Some(hurry);
            hurried
        })
    });
    if let Some(hurried) = start {
        spawn_local(send_all(hurried));
    }
}

/// Returns once all that waits has been sent, or patience runs out.
pub async fn flush() {
    let (flush, flushed) = oneshot::channel();
    OUTBOX.with(|outbox| {
        outbox.hurry = None;
        outbox.flushes.extend(outbox.is_sending.then_some(flush));
    });
    if !matches!(scopes::own().within(FLUSH_PATIENCE_MS, flushed).await, Ok(Some(_))) {
        complain(&format!("it had not taken them {FLUSH_PATIENCE_MS} ms after the session ended"));
    }
}

async fn send_all(hurried: oneshot::Receiver<()>) {
    scopes::own().within(GATHER_MS, hurried).await.ok();
    while let Some(spans) = OUTBOX.with(next_batch) {
        match send(spans).await {
            Ok(()) => OUTBOX.with(|outbox| outbox.has_complained = false),
            Err(error) => complain(&error.to_string()),
        }
    }
}

fn next_batch(outbox: &mut Outbox) -> Option<Vec<Span>> {
    outbox.is_sending = !outbox.waiting.is_empty();
    if !outbox.is_sending {
        outbox.flushes.clear();
    }
    let count = outbox.waiting.len().min(MAX_BATCH_SPANS);
    outbox.is_sending.then(|| outbox.waiting.drain(..count).collect())
}

async fn send(spans: Vec<Span>) -> Result<()> {
    let body = Blob::from_bytes(&request_of(spans).encode_to_vec())?;
    let mut pauses = RETRY_PAUSES_MS.into_iter();
    loop {
        match (post(&body).await, pauses.next()) {
            (Err(error), Some(pause)) if ["BUSY", "TRANSPORT", "TIMEOUT"].contains(&error.code()) => {
                timers::sleep(&scopes::own(), pause).await?;
            }
            (outcome, _) => return outcome,
        }
    }
}

async fn post(body: &Blob) -> Result<()> {
    let settings = settings();
    let mut headers = settings.headers.clone();
    headers.push(("content-type".into(), "application/x-protobuf".into()));
    let request = Request {
        method: "POST".into(),
        url: settings.url.clone(),
        headers,
        idle_timeout_ms: REQUEST_TIMEOUT_MS,
    };
    let response = http::send(&scopes::own(), request, vec![BodyPart::Blob(body)]).await?;
    let reply = response.read().await.unwrap_or_default();
    let partial = ExportResponse::decode(reply.as_slice()).ok().and_then(|reply| reply.partial_success);
    match (response.status(), partial.filter(|partial| partial.rejected_spans > 0)) {
        (200..300, None) => Ok(()),
        (200..300, Some(partial)) => {
            Err(Error::failed("REFUSED", format!("it said {:?}", partial.error_message)))
        }
        // OTLP names these as the ones to try again.
        (status @ (429 | 502..=504), _) => Err(Error::failed("BUSY", format!("it answered {status}"))),
        (status, _) => Err(Error::failed("REFUSED", format!("it answered {status}"))),
    }
}

fn request_of(spans: Vec<Span>) -> ExportRequest {
    let attribute = |(key, value): (&String, &String)| KeyValue::new(key, Scalar::Text(value.clone()));
    let resource = Resource { attributes: settings().resource.iter().map(attribute).collect() };
    let scope = InstrumentationScope { name: "tenon".into(), version: env!("CARGO_PKG_VERSION").into() };
    ExportRequest { resource_spans: ResourceSpans { resource, scope_spans: ScopeSpans { scope, spans } } }
}

fn complain(why: &str) {
    if !OUTBOX.with(|outbox| std::mem::replace(&mut outbox.has_complained, true)) {
        tenon_sdk::warn!("spans for the collector at {} were lost: {why}", settings().url);
    }
}
