//! One end of a conversation: numbers requests, and pairs each with its answer.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::{mpsc, oneshot};

/// An error on the wire.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fault {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Fault {
    pub const METHOD_NOT_FOUND: i64 = -32601;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }
}

/// Why a request has no result. It displays as the rest of a sentence that names the other end.
#[derive(Clone, Debug)]
pub enum Failure {
    Refused(Fault),
    /// No answer can come, as in "exited with code 1".
    Lost(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(Fault { code, message, .. }) => {
                write!(out, "answered with the error {code}: {message}")
            }
            Self::Lost(why) => out.write_str(why),
        }
    }
}

/// A request from the other end or, with no `id`, a notification.
pub struct Incoming {
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
}

type Outcome = Result<Value, Failure>;
type Handler = Box<dyn Fn(&Peer, Incoming)>;

#[derive(Clone)]
pub struct Peer(Rc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<Value>,
    handler: Handler,
    last_id: Cell<u64>,
    waiting: RefCell<BTreeMap<u64, oneshot::Sender<Outcome>>>,
    lost: RefCell<Option<String>>,
}

impl Peer {
    /// The carrier sends what the receiver yields, and passes what arrives to [`Self::receive`].
    /// `handler` sees messages in the order of arrival, so before any later answer is known.
    pub fn new(handler: impl Fn(&Self, Incoming) + 'static) -> (Self, mpsc::UnboundedReceiver<Value>) {
        let (outgoing, to_send) = mpsc::unbounded();
        let (last_id, waiting, lost) = Default::default();
        (Self(Rc::new(Shared { outgoing, handler: Box::new(handler), last_id, waiting, lost })), to_send)
    }

    /// It is sent whether or not the reply is awaited. Here and below, `Null` means no parameters.
    pub fn request(&self, method: &str, params: Value) -> Reply {
        let (message, reply) = self.prepare(method, params);
        self.send(message);
        reply
    }

    /// As `request`, for a caller that sends the message itself.
    pub fn prepare(&self, method: &str, params: Value) -> (Value, Reply) {
        let id = self.0.last_id.get() + 1;
        self.0.last_id.set(id);
        let (answer, answered) = oneshot::channel();
        if !self.is_closed() {
            self.0.waiting.borrow_mut().insert(id, answer);
        }
        let mut message = Self::notification(method, params);
        message["id"] = id.into();
        (message, Reply { peer: self.clone(), id, answered, withdrawal: None })
    }

    pub fn notification(method: &str, params: Value) -> Value {
        let mut message = json!({ "jsonrpc": "2.0", "method": method });
        if !params.is_null() {
            message["params"] = params;
        }
        message
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Self::notification(method, params));
    }

    pub fn respond(&self, id: Value, outcome: Result<Value, Fault>) {
        self.send(match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(fault) => json!({ "jsonrpc": "2.0", "id": id, "error": fault }),
        });
    }

    /// Says that a request's method is unknown, and ignores a notification.
    pub fn decline(&self, Incoming { id, method, .. }: Incoming) {
        if let Some(id) = id {
            self.respond(id, Err(Fault::new(Fault::METHOD_NOT_FOUND, format!("{method} is not supported"))));
        }
    }

    /// Takes one message or a batch. False if it is neither.
    pub fn receive(&self, bytes: &[u8]) -> bool {
        #[derive(Deserialize)]
        struct Answer {
            id: u64,
            method: Option<String>,
        }
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text) {
            Ok(Value::Array(batch)) => {
                batch.into_iter().map(|message| self.dispatch(message)).max() == Some(true)
            }
            Ok(message) => self.dispatch(message),
            // Half a surrogate pair or deep nesting spoils the result, but the request can be told so.
            Err(error) => match serde_json::from_str(text) {
                Ok(Answer { id, method: None }) => {
                    self.settle(
                        id,
                        Err(Failure::Lost(format!("sent an answer that cannot be read: {error}"))),
                    );
                    true
                }
                _ => false,
            },
        }
    }

    /// Fails every request, now and from now on. Only the first reason counts.
    pub fn close(&self, why: String) {
        self.0.lost.borrow_mut().get_or_insert(why);
        self.0.outgoing.close_channel();
        self.0.waiting.take();
    }

    pub fn is_closed(&self) -> bool {
        self.0.lost.borrow().is_some()
    }

    /// What [`Self::close`] was told.
    pub fn loss(&self) -> Option<String> {
        self.0.lost.borrow().clone()
    }

    /// Ends the receiver of [`Self::new`], after what is already in it.
    pub fn stop_sending(&self) {
        self.0.outgoing.close_channel();
    }

    fn send(&self, message: Value) {
        self.0.outgoing.unbounded_send(message).ok();
    }

    fn dispatch(&self, message: Value) -> bool {
        let Value::Object(mut message) = message else { return false };
        let mut take = |key| message.remove(key).filter(|value| !value.is_null());
        let id = take("id");
        if let Some(Value::String(method)) = take("method") {
            (self.0.handler)(self, Incoming { id, method, params: take("params").unwrap_or_default() });
            return true;
        }
        let Some(id) = id.and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok())) else {
            return false;
        };
        let refusal =
            |error: Value| Fault::deserialize(&error).unwrap_or_else(|_| Fault::new(0, error.to_string()));
        self.settle(
            id,
            match take("error") {
                Some(error) => Err(Failure::Refused(refusal(error))),
                None => Ok(take("result").unwrap_or_default()),
            },
        );
        true
    }

    fn settle(&self, id: u64, outcome: Outcome) {
        if let Some(answer) = self.0.waiting.borrow_mut().remove(&id) {
            answer.send(outcome).ok();
        }
    }
}

/// The answer to one request.
pub struct Reply {
    peer: Peer,
    id: u64,
    answered: oneshot::Receiver<Outcome>,
    withdrawal: Option<(&'static str, &'static str)>,
}

impl Reply {
    /// If it is dropped unanswered, the other end is notified with `method`, and the id under `key`.
    pub fn withdrawn_by(mut self, method: &'static str, key: &'static str) -> Self {
        self.withdrawal = Some((method, key));
        self
    }

    pub fn is_settled(&self) -> bool {
        !self.peer.0.waiting.borrow().contains_key(&self.id)
    }
}

impl Future for Reply {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Outcome> {
        let polled = self.answered.poll_unpin(context);
        polled
            .map(|answer| answer.unwrap_or_else(|_| Err(Failure::Lost(self.peer.loss().unwrap_or_default()))))
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        let was_waiting = self.peer.0.waiting.borrow_mut().remove(&self.id).is_some();
        if let (true, Some((method, key))) = (was_waiting, self.withdrawal) {
            self.peer.notify(method, json!({ key: self.id }));
        }
    }
}
