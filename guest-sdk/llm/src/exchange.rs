//! Sends one request and follows its stream to the end.

use std::borrow::Cow;
use std::ops::ControlFlow;

use serde::Deserialize;
use tenon_sdk::http::{self, BodyPart, Request, Response};
use tenon_sdk::types::{FailedAttempt, Failure, Outcome, Stop};
use tenon_sdk::{Scope, assistant_stream};
use tenon_sse::Events;

use crate::Draft;
use crate::failure::{self, header};

const LARGEST_EVENT_MB: usize = 16;
const ERROR_BODY_BYTES: usize = 64 << 10;

/// Builds a reply from the events of one protocol.
pub trait Decoder {
    /// Takes the data of one event. Returns why the reply stopped, once it is whole.
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<Option<Stop>, Failure>;

    /// The stream has ended without that. By default this is a failure.
    fn end(&mut self, _draft: &mut Draft) -> Result<Option<Stop>, Failure> {
        Ok(None)
    }
}

/// A JSON string that is borrowed where it has no escapes, also inside an `Option`.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// If `is_shown`, emits `assistant-stream` once for each read of the response.
pub(crate) async fn exchange(
    scope: &Scope,
    request: Request,
    body: Vec<BodyPart<'_>>,
    decoder: &mut dyn Decoder,
    is_shown: bool,
) -> Outcome {
    let mut draft = Draft::default();
    let stop = follow(scope, request, body, decoder, &mut draft, is_shown).await;
    match stop.and_then(|stop| draft.finish(stop)) {
        Ok(reply) => Outcome::Replied(reply),
        Err(failure) => Outcome::Failed(FailedAttempt { failure, partial: draft.into_partial() }),
    }
}

async fn follow(
    scope: &Scope,
    request: Request,
    body: Vec<BodyPart<'_>>,
    decoder: &mut dyn Decoder,
    draft: &mut Draft,
    is_shown: bool,
) -> Result<Stop, Failure> {
    let response = http::send(scope, request, body).await.map_err(failure::of_error)?;
    let (status, headers) = (response.status(), response.headers());
    if !(200..300).contains(&status) {
        return Err(failure::of_response(status, &headers, &error_body(&response).await));
    }
    // Some servers mislabel their streams, so the label counts only when no event was found.
    let mut doubtful = header(&headers, "content-type").is_some_and(|kind| !kind.contains("event-stream"));
    let mut opening = Vec::new();
    let mut events = Events::default();
    loop {
        let bytes = response.read().await.map_err(failure::of_error)?;
        if doubtful && opening.len() < ERROR_BODY_BYTES {
            opening.extend_from_slice(&bytes);
        }
        let on_data = |data: &[u8]| {
            doubtful = false;
            let text = str::from_utf8(data).map_or_else(|_| String::from_utf8_lossy(data), Into::into);
            let stop = decoder.event(&text, draft).and_then(|stop| draft.check_size().map(|()| stop));
            stop.transpose().map_or(ControlFlow::Continue(()), ControlFlow::Break)
        };
        let flow = if bytes.is_empty() { events.end(on_data) } else { events.feed(&bytes, on_data) };
        let deltas = draft.take_deltas();
        if is_shown && !deltas.is_empty() {
            // Deltas are for display alone, so a reply does not fail with them.
            let _ = assistant_stream::streamed(scope, deltas).await;
        }
        if let ControlFlow::Break(ending) = flow {
            return ending;
        }
        if bytes.is_empty() {
            return decoder.end(draft)?.ok_or_else(|| ended_early(if doubtful { &opening } else { &[] }));
        }
        if events.pending_bytes() > LARGEST_EVENT_MB << 20 {
            let message = format!("one event of the reply is over the limit of {LARGEST_EVENT_MB} MB");
            return Err(failure::permanent("MALFORMED_RESPONSE", message));
        }
    }
}

/// The status says enough if the body cannot be read.
async fn error_body(response: &Response) -> String {
    let mut body = Vec::new();
    while body.len() < ERROR_BODY_BYTES {
        match response.read().await {
            Ok(bytes) if !bytes.is_empty() => body.extend(bytes),
            _ => break,
        }
    }
    String::from_utf8_lossy(&body).into_owned()
}

/// `other_content` is what came in place of events, if anything did.
fn ended_early(other_content: &[u8]) -> Failure {
    let text = String::from_utf8_lossy(other_content);
    if text.trim().is_empty() {
        failure::transient("STREAM_CLOSED", "the stream ended before the reply was complete")
    } else if !failure::parse(&text)["error"].is_null() {
        failure::of_event(&text)
    } else {
        let message =
            format!("the reply is not an event stream (check the base URL): {}", failure::quote(&text));
        failure::permanent("MALFORMED_RESPONSE", message)
    }
}
