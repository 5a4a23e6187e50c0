//! What the protocols share: a process that speaks lines of JSON, and the subagent that it works as.

use std::collections::VecDeque;
use std::path::Path;

use serde_json::{Value, json};
use tenon_jsonrpc::{Frames, Framing, within};
use tenon_sdk::consent::{self, Act, Answer, Wish};
use tenon_sdk::process::{self, Child, Command, Ending, Output};
use tenon_sdk::types::Item;
use tenon_sdk::{Error, Result, Scope, session_reader, session_writer};

use crate::Program;

const CONVERSATION: &str = "subagent/conversation";
const MAX_COMPLAINT_BYTES: usize = 2000;
const MAX_ACTIVITY_CHARS: usize = 500;
/// For a program that has answered to save its conversation and leave.
const EXIT_GRACE_MS: u64 = 5000;

pub struct Exchange<'a> {
    pub scope: &'a Scope,
    pub name: String,
    pub program: Program,
    /// The program's own id for what it has done as this subagent so far.
    pub conversation: Option<String>,
}

impl<'a> Exchange<'a> {
    pub async fn new(scope: &'a Scope, name: String, program: Program) -> Result<Self> {
        let logged = session_reader::last_event(scope, CONVERSATION.into()).await?;
        let logged: Value =
            logged.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
        // It may become an argument, and a log may come from anywhere.
        let conversation = logged["id"].as_str().filter(|id| !id.starts_with('-')).map(String::from);
        Ok(Self { scope, name, program, conversation })
    }

    pub fn can_edit(&self) -> bool {
        let ceiling = self.scope.ceiling();
        !ceiling.sandboxed
            || ceiling.writable.iter().any(|root| Path::new(&ceiling.workspace).starts_with(root))
    }

    pub async fn start(&self, arguments: &[&str]) -> Result<Peer<'_>> {
        let mut words = self.program.command.iter().cloned().chain(arguments.iter().map(|it| it.to_string()));
        let command = Command {
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            directory: None,
            environment: self.program.env.clone().into_iter().collect(),
        };
        let child = process::spawn_piped(self.scope, command, Some(self.name.clone())).await?;
        Ok(Peer {
            exchange: self,
            child,
            lines: Frames::new(Framing::Lines),
            unread: VecDeque::new(),
            complaints: Vec::new(),
        })
    }

    pub async fn remember(&self, conversation: &Value) -> Result<()> {
        self.log(CONVERSATION, json!({ "provider": self.name, "id": conversation })).await
    }

    /// Something that it did, for whoever reads the subagent's log.
    pub async fn note(&self, kind: &Value, what: &Value) -> Result<()> {
        let text: String = plain(what).chars().take(MAX_ACTIVITY_CHARS).collect();
        self.log("subagent/activity", json!({ "kind": kind, "text": text })).await
    }

    /// Asks the person. A yes widens nothing: the program stays in its sandbox.
    pub async fn is_allowed(&self, what: &Value, details: &Value) -> Result<bool> {
        let subject =
            if details.is_null() { plain(what) } else { format!("{}\n{}", plain(what), plain(details)) };
        let action = format!("this action of the external agent `{}`", self.name);
        let wish = Wish::Act(Act { level: None, action, subject, detail: None, reason: None });
        let allowed = self.program.auto_approve
            || match consent::ask(self.scope, wish).await {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                asked => asked.is_ok_and(|(answer, _)| answer.is_some_and(|answer| answer != Answer::No)),
            };
        self.note(&json!(if allowed { "allowed" } else { "refused" }), what).await?;
        Ok(allowed)
    }

    pub fn failure(&self, why: impl std::fmt::Display) -> Error {
        let (name, ceiling) = (&self.name, self.scope.ceiling());
        let hint = match ceiling.sandboxed {
            true => {
                "\nIt runs in the sandbox. If it lacks the network, a key or its own folder, the user can \
                give those under `widen` in the row `external-agents`."
            }
            false => "",
        };
        Error::failed("EXTERNAL_AGENT_FAILED", format!("{name}: {}{hint}", why.to_string().trim_end()))
    }

    async fn log(&self, kind: &str, data: Value) -> Result<()> {
        session_writer::append(self.scope, vec![Item::event(kind, data)], false).await
    }
}

/// A string without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Dropping it kills the process.
pub struct Peer<'a> {
    exchange: &'a Exchange<'a>,
    pub child: Child,
    lines: Frames,
    unread: VecDeque<Value>,
    /// The end of its standard error.
    complaints: Vec<u8>,
}

impl Peer<'_> {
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
        within(self.exchange.scope, EXIT_GRACE_MS, ended).await.ok();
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
