//! Requests to one server's address, with the headers of its entry and its session.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use serde_json::Value;
use tenon_jsonrpc::{Failure, MAX_MESSAGE_BYTES};
use tenon_sdk::http::{self, BodyPart, Request, Response};
use tenon_sdk::urls::{self, Url};
use tenon_sdk::{Error, Scope};
use tenon_sse::Events;

use crate::entry::Pairs;

const MAX_REDIRECTS: usize = 3;
/// A stream of notifications is silent for long, and each request has a limit of its own.
const IDLE_MS: u64 = 24 * 3_600_000;

pub struct Address {
    pub scope: Scope,
    url: RefCell<Url>,
    headers: Pairs,
    pub session: RefCell<Option<String>>,
    pub version: Cell<Option<&'static str>>,
}

impl Address {
    pub fn new(scope: &Scope, url: &str, headers: &Pairs) -> Result<Self, Failure> {
        // The error would quote it, and it may hold a key.
        let invalid =
            |_| Failure::Lost("has a `url` that is not http:// or https://, or holds a password".into());
        let url = urls::parse(url, None).map_err(invalid)?.into();
        let (session, version) = Default::default();
        Ok(Self { scope: scope.share(), url, headers: headers.clone(), session, version })
    }

    /// Only within the origin, since the headers hold credentials for that one.
    pub fn move_to(&self, location: &str) -> Result<(), Failure> {
        let mut url = self.url.borrow_mut();
        match urls::parse(location, Some(&url.text)).map_err(unreachable)? {
            moved if moved.origin == url.origin => *url = moved,
            moved => return Err(Failure::Lost(format!("points to {}; put that in its `url`", moved.origin))),
        }
        Ok(())
    }

    pub async fn send(
        &self,
        method: &str,
        message: Option<&Value>,
        more: Pairs,
    ) -> Result<Response, Failure> {
        let accepted =
            if message.is_some() { "application/json, text/event-stream" } else { "text/event-stream" };
        let own = [
            ("accept", Some(accepted.to_owned())),
            ("content-type", message.map(|_| "application/json".to_owned())),
            ("mcp-protocol-version", self.version.get().map(String::from)),
            ("mcp-session-id", self.session.borrow().clone()),
        ];
        let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let own: Pairs = own.chain(more).collect();
        let is_free =
            |(name, _): &&(String, _)| own.iter().all(|(taken, _)| !taken.eq_ignore_ascii_case(name));
        let headers: Pairs = self.headers.iter().filter(is_free).chain(&own).cloned().collect();
        for _ in 0..=MAX_REDIRECTS {
            let url = self.url.borrow().text.clone();
            let request =
                Request { method: method.into(), url, headers: headers.clone(), idle_timeout_ms: IDLE_MS };
            let body = message.iter().map(|message| BodyPart::Text(message.to_string())).collect();
            let response = http::send(&self.scope, request, body).await.map_err(unreachable)?;
            match (response.status(), header(&response, "location")) {
                (301 | 302 | 307 | 308, Some(location)) => self.move_to(&location)?,
                _ => return Ok(response),
            }
        }
        Err(Failure::Lost(format!("redirects more than {MAX_REDIRECTS} times")))
    }
}

pub fn header(response: &Response, wanted: &str) -> Option<String> {
    response.headers().into_iter().find_map(|(name, value)| (name == wanted).then_some(value))
}

pub fn is_stream(response: &Response) -> bool {
    let kind = header(response, "content-type").unwrap_or_default().to_ascii_lowercase();
    response.status() == 200 && kind.starts_with("text/event-stream")
}

pub async fn read_body(response: &Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(bytes) = read(response, body.len()).await? {
        body.extend(bytes);
    }
    Ok(body)
}

pub async fn read_events(
    response: &Response,
    events: &mut Events,
    take: impl Fn(&[u8]),
) -> Result<(), Failure> {
    let take = |data: &[u8]| {
        take(data);
        ControlFlow::<()>::Continue(())
    };
    while let Some(bytes) = read(response, events.pending_bytes()).await? {
        _ = events.feed(&bytes, take);
    }
    _ = events.end(take);
    Ok(())
}

/// `None` at the end. `held` is how much of the message has been read.
async fn read(response: &Response, held: usize) -> Result<Option<Vec<u8>>, Failure> {
    if held > MAX_MESSAGE_BYTES {
        return Err(Failure::Lost(format!("sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20)));
    }
    Ok(Some(response.read().await.map_err(unreachable)?).filter(|bytes| !bytes.is_empty()))
}

fn unreachable(error: Error) -> Failure {
    Failure::Lost(format!("cannot be reached: {error}"))
}
