//! JSON-RPC on standard input and output, one message a line.

use std::pin::pin;
use std::rc::Rc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tenon_app::{Outcome, briefly, json_line, next_signal};
use tenon_jsonrpc::{Fault, Frames, Framing, Incoming, Peer, Reply};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::futures::channel::mpsc::{self, UnboundedReceiver};
use tenon_sdk::futures::future::{Either, LocalBoxFuture, join, select};
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::futures::{FutureExt, StreamExt};
use tenon_sdk::{Error, Result, State, spawn_local};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;
/// After a signal, a client that does not read is waited for no longer than this.
const WIND_UP_MS: u64 = 2_500;
/// Well within the limit on one call's arguments, whatever the last message adds.
const BATCH_BYTES: usize = 256 << 10;

/// The client, and a lock that is held during each write.
static CLIENT: State<Option<(Peer, Rc<Mutex<()>>)>> = State::new(None);

pub enum Answer {
    Now(Value),
    /// The result, then work whose messages must follow it.
    Then(Value, LocalBoxFuture<'static, ()>),
    /// It takes a while, so later requests go ahead of it.
    Later(LocalBoxFuture<'static, Result<Value>>),
    /// The result, after which the server ends.
    Last(Value),
}

pub fn notify(method: &str, params: Value) {
    if let Some((peer, _)) = CLIENT.get() {
        peer.notify(method, params);
    }
}

pub fn request(method: &str, params: Value) -> Option<Reply> {
    Some(CLIENT.get()?.0.request(method, params))
}

/// Waits while the client is not reading, so that the agents slow down and no queue grows.
pub async fn keep_pace() {
    if let Some((_, writing)) = CLIENT.get() {
        writing.lock().await;
    }
}

/// Gives `handle` each request and notification, one at a time and in order. When the input ends or a
/// signal comes, it runs `wind_up`, sends what is left, and returns the exit code.
pub async fn serve(
    handle: impl AsyncFn(&str, Value) -> Result<Answer>,
    wind_up: impl Future<Output = ()>,
) -> u8 {
    let (arrivals, arrived) = mpsc::unbounded();
    let (peer, outgoing) = Peer::new({
        let arrivals = arrivals.clone();
        move |_, incoming| drop(arrivals.unbounded_send(incoming))
    });
    let writing = Rc::new(Mutex::new(()));
    CLIENT.set(Some((peer.clone(), writing.clone())));
    let mut writer = pin!(write(outgoing, &writing).fuse());

    let code = {
        let served = pin!(async {
            let reading = read(&peer).inspect(|_| arrivals.close_channel());
            match select(pin!(reading), pin!(answer(&peer, arrived, handle))).await {
                Either::Left((code, answering)) => answering.map(|()| code).await,
                Either::Right(_) => 0,
            }
        });
        match select(
            select(served, pin!(next_signal().map(|signal| Outcome::signalled(signal).exit_code))),
            &mut writer,
        )
        .await
        {
            Either::Left((ended, _)) => ended.factor_first().0,
            Either::Right(_) => return wind_up.map(|()| 0).await,
        }
    };
    let finished = pin!(wind_up.map(|()| peer.stop_sending()));
    let flushed = join(finished, writer);
    match code {
        0 => drop(flushed.await),
        _ => briefly(WIND_UP_MS, flushed).await,
    }
    code
}

/// Returns the exit code, at the end of the input.
async fn read(peer: &Peer) -> u8 {
    let mut frames = Frames::new(Framing::Lines);
    let refuse = |code, why: &str| peer.respond(Value::Null, Err(Fault::new(code, why)));
    let take = |line: &[u8]| match line.trim_ascii() {
        line if line.is_empty() || peer.receive(line) => {}
        line if serde_json::from_slice::<IgnoredAny>(line).is_ok() => {
            refuse(INVALID_REQUEST, "that is no JSON-RPC message")
        }
        _ => refuse(PARSE_ERROR, "that line is not JSON"),
    };
    loop {
        let bytes = console::read().await.unwrap_or_default();
        // The last line may lack its end.
        if let Err(why) = frames.feed(if bytes.is_empty() { b"\n" } else { &bytes }, take) {
            refuse(INVALID_REQUEST, &format!("the client {why}; pass large text as a file"));
            return 1;
        }
        if bytes.is_empty() {
            return 0;
        }
    }
}

async fn answer(
    peer: &Peer,
    mut arrived: UnboundedReceiver<Incoming>,
    handle: impl AsyncFn(&str, Value) -> Result<Answer>,
) {
    while let Some(Incoming { id, method, params }) = arrived.next().await {
        let peer = peer.clone();
        let respond = move |outcome: Result<Value>| match id {
            Some(id) => peer.respond(id, outcome.map_err(fault)),
            None => drop(outcome.inspect_err(|error| tenon_sdk::debug!("a notification failed: {error}"))),
        };
        match handle(&method, params).await {
            Err(error) => respond(Err(error)),
            Ok(Answer::Now(result)) => respond(Ok(result)),
            Ok(Answer::Then(result, work)) => {
                respond(Ok(result));
                work.await;
            }
            Ok(Answer::Later(result)) => spawn_local(result.map(respond)),
            Ok(Answer::Last(result)) => return respond(Ok(result)),
        }
    }
}

fn fault(error: Error) -> Fault {
    let code = match error.code() {
        crate::METHOD_NOT_FOUND => Fault::METHOD_NOT_FOUND,
        crate::INVALID_PARAMS | "INVALID_WORKSPACE" | "INVALID_ID" => INVALID_PARAMS,
        _ => INTERNAL_ERROR,
    };
    Fault { code, message: error.to_string(), data: json!({ "code": error.code() }) }
}

/// Returns once all is sent, or the reader has gone.
async fn write(mut outgoing: UnboundedReceiver<Value>, writing: &Mutex<()>) {
    while let Some(first) = outgoing.next().await {
        let _writing = writing.lock().await;
        let mut lines = json_line(&first.to_string());
        while lines.len() < BATCH_BYTES
            && let Ok(next) = outgoing.try_recv()
        {
            lines += &json_line(&next.to_string());
        }
        if console::write(Channel::Stdout, lines).await.is_err() {
            return;
        }
    }
}
