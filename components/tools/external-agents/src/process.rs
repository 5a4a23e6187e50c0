//! An agent's process, which speaks lines of JSON.

use std::collections::VecDeque;

use serde_json::Value;
use tenon_jsonrpc::{Frames, Framing};
use tenon_sdk::Result;
use tenon_sdk::process::{Child, Ending, Output};

use crate::exchange::Exchange;

const MAX_COMPLAINT_BYTES: usize = 2000;
/// For a program that has answered to save its conversation and leave.
const EXIT_GRACE_MS: u64 = 5000;

/// Dropping it kills the process.
pub struct Process<'a> {
    exchange: &'a Exchange<'a>,
    pub child: Child,
    lines: Frames,
    unread: VecDeque<Value>,
    /// The end of its standard error.
    complaints: Vec<u8>,
}

impl<'a> Process<'a> {
    pub fn new(exchange: &'a Exchange<'a>, child: Child) -> Self {
        let (unread, complaints) = Default::default();
        Self { exchange, child, lines: Frames::new(Framing::Lines), unread, complaints }
    }

    pub async fn write(&self, text: &str) -> Result<()> {
        match self.child.write(text.into()).await {
            // Reading says why it has gone.
            Err(error) if error.code() == "INPUT_CLOSED" => Ok(()),
            written => written,
        }
    }

    pub async fn send(&self, message: Value) -> Result<()> {
        self.write(&format!("{message}\n")).await
    }

    /// The next JSON object. Other lines, such as a wrapper's banner, are passed over. The end of the
    /// program is an error, since each protocol has a last message.
    pub async fn receive(&mut self) -> Result<Value> {
        loop {
            if let Some(message) = self.unread.pop_front() {
                return Ok(message);
            }
            match self.child.next().await? {
                Output::Stdout(bytes) => self.split(&bytes)?,
                Output::Stderr(bytes) => complain(&mut self.complaints, &bytes),
                Output::Ended(ending) => {
                    let how = match ending {
                        Ending::Code(code) => format!("exit code {code}"),
                        Ending::Signal(signal) => format!("signal {signal}"),
                    };
                    let said = String::from_utf8_lossy(&self.complaints);
                    return Err(self
                        .exchange
                        .failure(format!("it ended with {how} before it answered.\n{said}")));
                }
            }
        }
    }

    pub async fn finish(self) {
        let ended = async {
            self.child.close_input().await;
            while let Ok(Output::Stdout(_) | Output::Stderr(_)) = self.child.next().await {}
        };
        self.exchange.scope.within(EXIT_GRACE_MS, ended).await.ok();
    }

    fn split(&mut self, bytes: &[u8]) -> Result<()> {
        let split = self.lines.feed(bytes, |line| match serde_json::from_slice(line) {
            Ok(message @ Value::Object(_)) => self.unread.push_back(message),
            _ => complain(&mut self.complaints, line),
        });
        split.map_err(|why| self.exchange.failure(why))
    }
}

fn complain(complaints: &mut Vec<u8>, bytes: &[u8]) {
    complaints.extend(bytes);
    complaints.drain(..complaints.len().saturating_sub(MAX_COMPLAINT_BYTES));
}
