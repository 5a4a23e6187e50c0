//! A peer on the standard streams of a child.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::Value;
use tenon_sdk::futures::channel::{mpsc, oneshot};
use tenon_sdk::futures::future::Shared;
use tenon_sdk::futures::{FutureExt, StreamExt};
use tenon_sdk::process::{Child, Ending, Output};

use crate::{Frames, Framing, Incoming, Peer, Task};

const TAIL_BYTES: usize = 2048;

/// Dropping it kills the child.
pub struct Piped {
    peer: Peer,
    tail: Rc<Tail>,
    ended: Shared<oneshot::Receiver<()>>,
    _pumps: [Task; 2],
}

impl Piped {
    /// `child` is from `process::spawn_piped`. Its standard error is always drained.
    pub fn start(child: Child, framing: Framing, handler: impl Fn(&Peer, Incoming) + 'static) -> Self {
        let (peer, outgoing) = Peer::new(handler);
        let (child, tail) = (Rc::new(child), Rc::new(Tail::default()));
        let (running, ended) = oneshot::channel();
        let writer = Task::spawn(write(child.clone(), framing, outgoing));
        let reader = Task::spawn({
            let (peer, tail) = (peer.clone(), tail.clone());
            async move {
                let why = read(&child, framing, &peer, &tail).await;
                peer.close(why + &tail.last_words());
                child.kill().await;
                drop(running);
            }
        });
        Self { peer, tail, ended: ended.shared(), _pumps: [writer, reader] }
    }

    /// The end of what it printed besides messages, to append to an error. It may be empty.
    pub fn last_words(&self) -> String {
        self.tail.last_words()
    }

    /// Closes its input after what is queued, and returns once it has exited.
    pub async fn finish(&self) {
        self.peer.stop_sending();
        self.ended().await;
    }

    /// Returns once it has exited.
    pub async fn ended(&self) {
        self.ended.clone().await.ok();
    }
}

impl Deref for Piped {
    type Target = Peer;

    fn deref(&self) -> &Peer {
        &self.peer
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        self.peer.close("was stopped".to_owned());
    }
}

/// A failed write is left for the reader to explain, as it learns how the child ended.
async fn write(child: Rc<Child>, framing: Framing, mut outgoing: mpsc::UnboundedReceiver<Value>) {
    while let Some(message) = outgoing.next().await {
        child.write(framing.encode(&message)).await.ok();
    }
    child.close_input().await;
}

/// Returns why no more can be read.
async fn read(child: &Child, framing: Framing, peer: &Peer, tail: &Tail) -> String {
    let mut frames = Frames::new(framing);
    let take = |message: &[u8]| {
        if !peer.receive(message) {
            tail.add(message);
        }
    };
    loop {
        match child.next().await {
            Ok(Output::Stdout(bytes)) => {
                if let Err(why) = frames.feed(&bytes, take) {
                    return why;
                }
            }
            Ok(Output::Stderr(bytes)) => tail.add(&bytes),
            Ok(Output::Ended(Ending::Code(code))) => return format!("exited with code {code}"),
            Ok(Output::Ended(Ending::Signal(signal))) => return format!("was killed by signal {signal}"),
            Err(error) => return format!("was stopped: {error}"),
        }
    }
}

#[derive(Default)]
struct Tail(RefCell<Vec<u8>>);

impl Tail {
    fn add(&self, bytes: &[u8]) {
        let mut tail = self.0.borrow_mut();
        tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        let excess = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
    }

    fn last_words(&self) -> String {
        match String::from_utf8_lossy(&self.0.borrow()).trim() {
            "" => String::new(),
            words => format!(". The end of its output:\n{words}"),
        }
    }
}
