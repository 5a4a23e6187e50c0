//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

mod address;
pub mod mirror;

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use serde_json::Value;
use tenon_jsonrpc::{Failure, Fault, Incoming, Peer, Reply, Task};
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::http::Response;
use tenon_sdk::{Scope, timers};
use tenon_sse::Events;

use self::address::{Address, header, is_stream, read_body, read_events};
use crate::entry::Pairs;
use crate::handshake::CURRENT;

/// The request was not carried out, so it can be sent again in a new session.
pub const SESSION_ENDED: &str = "has ended the session";
const DEFAULT_RETRY_MS: u64 = 1_000;
/// Streams in a row that may end with no new event.
const MAX_IDLE_STREAMS: u32 = 3;

pub struct Remote {
    peer: Peer,
    address: Rc<Address>,
    /// In the transport of 2024, the stream on which every answer arrives.
    answers: Option<Task>,
    _sending: Task,
}

impl Remote {
    pub async fn open(
        scope: &Scope,
        url: &str,
        headers: &Pairs,
        is_sse: bool,
        handler: impl Fn(&Peer, Incoming) + 'static,
    ) -> Result<Self, Failure> {
        let address = Rc::new(Address::new(scope, url, headers)?);
        let (peer, mut outgoing) = Peer::new(handler);
        let answers = if is_sse { Some(open_answers(&address, &peer).await?) } else { None };
        let sending = Task::spawn({
            let address = address.clone();
            async move {
                while let Some(message) = outgoing.next().await {
                    address.send("POST", Some(&message), Vec::new()).await.ok();
                }
            }
        });
        Ok(Self { peer, address, answers, _sending: sending })
    }

    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    pub fn speak(&self, version: Option<&'static str>) {
        self.address.version.set(version);
    }

    pub fn is_current(&self) -> bool {
        self.address.version.get() == Some(CURRENT)
    }

    pub async fn tell(&self, message: &Value) -> Result<(), Failure> {
        self.post(message, Vec::new()).await.map(drop)
    }

    pub async fn request(
        &self,
        message: &Value,
        mut reply: Reply,
        mut headers: Pairs,
    ) -> Result<Value, Failure> {
        if self.is_current() {
            headers.extend(mirror::of_request(message));
        }
        let exchanged = match select(&mut reply, pin!(self.exchange(message, headers))).await {
            Either::Left((outcome, _)) => return outcome,
            Either::Right((exchanged, _)) => exchanged,
        };
        match exchanged {
            _ if reply.is_settled() => reply.await,
            Ok(()) if self.answers.is_some() => reply.await,
            Ok(()) => Err(Failure::Lost("closed the connection before it answered".to_owned())),
            Err(failure) => Err(failure),
        }
    }

    /// Takes what an older server sends unasked, if it has such a stream.
    pub async fn listen(&self) {
        if let (None, Ok(response)) = (&self.answers, self.address.send("GET", None, Vec::new()).await) {
            self.follow(response).await.ok();
        }
    }

    pub async fn end_session(&self) {
        if self.address.session.borrow().is_some() {
            self.address.send("DELETE", None, Vec::new()).await.ok();
        }
    }

    async fn exchange(&self, message: &Value, headers: Pairs) -> Result<(), Failure> {
        let response = self.post(message, headers).await?;
        if message["method"] == "initialize" {
            self.address.session.replace(header(&response, "mcp-session-id"));
        }
        if is_stream(&response) {
            return self.follow(response).await;
        }
        match self.peer.receive(&read_body(&response).await?) || self.answers.is_some() {
            true => Ok(()),
            false => Err(Failure::Lost("did not answer in JSON-RPC; check its `url`".to_owned())),
        }
    }

    async fn post(&self, message: &Value, headers: Pairs) -> Result<Response, Failure> {
        let response = self.address.send("POST", Some(message), headers).await?;
        if (200..300).contains(&response.status()) {
            return Ok(response);
        }
        if response.status() == 404 && self.address.session.take().is_some() {
            self.peer.close(SESSION_ENDED.to_owned());
        }
        Err(refusal(&response).await)
    }

    /// Reads a stream, and then each that resumes it.
    async fn follow(&self, mut response: Response) -> Result<(), Failure> {
        let (mut last_id, mut retry_ms, mut idle) = (None, DEFAULT_RETRY_MS, 0);
        while is_stream(&response) && idle < MAX_IDLE_STREAMS {
            let mut events = Events::default();
            let read = read_events(&response, &mut events, |data| _ = self.peer.receive(data)).await;
            idle = if events.last_id.is_none() || events.last_id == last_id { idle + 1 } else { 0 };
            (last_id, retry_ms) = (events.last_id.or(last_id), events.retry_ms.unwrap_or(retry_ms));
            let Some(id) = last_id.clone().filter(|_| !self.is_current()) else { return read };
            timers::sleep(&self.address.scope, retry_ms).await.ok();
            response = self.address.send("GET", None, vec![("last-event-id".to_owned(), id)]).await?;
        }
        Ok(())
    }
}

/// The first event says where to send.
async fn open_answers(address: &Rc<Address>, peer: &Peer) -> Result<Task, Failure> {
    let response = address.send("GET", None, Vec::new()).await?;
    if !is_stream(&response) {
        return Err(refusal(&response).await);
    }
    let (named, endpoint) = oneshot::channel();
    let (named, peer) = (RefCell::new(Some(named)), peer.clone());
    let task = Task::spawn(async move {
        let take = |data: &[u8]| match named.take() {
            Some(named) => drop(named.send(String::from_utf8_lossy(data).into_owned())),
            None => _ = peer.receive(data),
        };
        let read = read_events(&response, &mut Events::default(), take).await;
        peer.close(read.err().map_or("closed its stream".to_owned(), |failure| failure.to_string()));
    });
    address.move_to(
        &endpoint.await.map_err(|_| Failure::Lost("named no endpoint; try the `type` \"http\"".into()))?,
    )?;
    Ok(task)
}

async fn refusal(response: &Response) -> Failure {
    let (status, body) = (response.status(), read_body(response).await.unwrap_or_default());
    let error =
        serde_json::from_slice::<Value>(&body).ok().and_then(|mut it| Some(it.get_mut("error")?.take()));
    let fault = error.and_then(|error| serde_json::from_value::<Fault>(error).ok());
    let said = tenon_sdk::text::one_line(&String::from_utf8_lossy(&body), 300);
    match (status, fault) {
        (401 | 403, _) => Failure::Lost(format!(
            "refused access (HTTP {status}: {said}). Tenon has no OAuth login, so give it a token under `headers`"
        )),
        (_, Some(fault)) => Failure::Refused(fault),
        _ => Failure::Lost(format!("answered with HTTP {status}: {said}")),
    }
}
