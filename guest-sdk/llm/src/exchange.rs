//! Sends one request and follows its stream to the end.

use std::ops::ControlFlow;

use tenon_sdk::http::{self, BodyPart, Request, Response};
use tenon_sdk::types::{Block, Delta, FailedAttempt, Failure, Outcome, Reply};
use tenon_sdk::{Scope, assistant_stream};

use crate::failure::{self, header};
use crate::sse::Events;

const LARGEST_EVENT_MB: usize = 16;
const ERROR_BODY_BYTES: usize = 64 << 10;

/// Builds a reply from the events of one protocol.
pub trait Decoder {
    /// Takes the data of one event. Returns the reply once it is whole.
    fn event(&mut self, data: &str) -> Result<Option<Reply>, Failure>;
    /// The text and reasoning that arrived since the last call.
    fn take_deltas(&mut self) -> Vec<Delta>;
    fn into_partial(self) -> Vec<Block>;
}

/// Emits `assistant-stream` once for each read of the response.
pub async fn exchange(
    scope: &Scope,
    request: Request,
    body: Vec<BodyPart<'_>>,
    mut decoder: impl Decoder,
) -> Outcome {
    match follow(scope, request, body, &mut decoder).await {
        Ok(reply) => Outcome::Replied(reply),
        Err(failure) => Outcome::Failed(FailedAttempt { failure, partial: decoder.into_partial() }),
    }
}

async fn follow(
    scope: &Scope,
    request: Request,
    body: Vec<BodyPart<'_>>,
    decoder: &mut impl Decoder,
) -> Result<Reply, Failure> {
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
        if bytes.is_empty() {
            return Err(ended_early(if doubtful { &opening } else { &[] }));
        }
        if doubtful && opening.len() < ERROR_BODY_BYTES {
            opening.extend_from_slice(&bytes);
        }
        let flow = events.feed(&bytes, |data| {
            doubtful = false;
            let text = str::from_utf8(data).map_or_else(|_| String::from_utf8_lossy(data), Into::into);
            decoder.event(&text).transpose().map_or(ControlFlow::Continue(()), ControlFlow::Break)
        });
        let deltas = decoder.take_deltas();
        if !deltas.is_empty() {
            // Deltas are for display alone, so a reply does not fail with them.
            let _ = assistant_stream::streamed(scope, deltas).await;
        }
        if let ControlFlow::Break(ending) = flow {
            return ending;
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
    } else if serde_json::from_str::<serde_json::Value>(&text).is_ok_and(|body| !body["error"].is_null()) {
        failure::of_event(&text)
    } else {
        let message =
            format!("the reply is not an event stream (check the base URL): {}", failure::quote(&text));
        failure::permanent("MALFORMED_RESPONSE", message)
    }
}
