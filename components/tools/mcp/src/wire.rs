//! Requests to a server, over either transport.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_jsonrpc::{Failure, Framing, Incoming, Peer, Piped};
use tenon_sdk::process::{self, Command};
use tenon_sdk::{Result, Scope};

use crate::entry::{Pairs, Transport, in_workspace};
use crate::http::Remote;

pub enum Wire {
    Stdio(Piped),
    Http(Remote),
}

impl Wire {
    pub async fn open(
        scope: &Scope,
        name: &str,
        transport: &Transport,
        stale: Rc<Cell<bool>>,
    ) -> Result<Self, Failure> {
        let handler = move |peer: &Peer, incoming: Incoming| match (incoming.method.as_str(), &incoming.id) {
            ("ping", Some(id)) => peer.respond(id.clone(), Ok(json!({}))),
            ("notifications/tools/list_changed", None) => stale.set(true),
            _ => peer.decline(incoming),
        };
        match transport {
            Transport::Http { url, headers, is_sse } => {
                Remote::open(scope, url, headers, *is_sse, handler).await.map(Self::Http)
            }
            Transport::Stdio { program, arguments, environment, directory } => {
                let workspace = scope.ceiling().workspace;
                let fill = |text: &String| in_workspace(text, &workspace);
                let command = Command {
                    program: fill(program),
                    arguments: arguments.iter().map(fill).collect(),
                    directory: directory.as_ref().map(fill),
                    environment: environment
                        .iter()
                        .map(|(name, value)| (name.clone(), fill(value)))
                        .collect(),
                };
                let child = process::spawn_piped(scope, command, Some(name.to_owned())).await;
                let child = child.map_err(|error| Failure::Lost(format!("cannot be started: {error}")))?;
                Ok(Self::Stdio(Piped::start(child, Framing::Lines, handler)))
            }
        }
    }

    pub fn peer(&self) -> &Peer {
        match self {
            Self::Stdio(piped) => piped,
            Self::Http(remote) => remote.peer(),
        }
    }

    pub fn speak(&self, version: Option<&'static str>) {
        if let Self::Http(remote) = self {
            remote.speak(version);
        }
    }

    /// Dropping the future withdraws the request.
    pub async fn request(&self, method: &str, params: Value, headers: Pairs) -> Result<Value, Failure> {
        let withdrawable = |reply: tenon_jsonrpc::Reply| match method {
            "initialize" | "server/discover" => reply,
            _ => reply.withdrawn_by("notifications/cancelled", "requestId"),
        };
        match self {
            Self::Stdio(piped) => withdrawable(piped.request(method, params)).await,
            Self::Http(remote) => {
                let (message, reply) = remote.peer().prepare(method, params);
                // In the current era, closing the response says it.
                let reply = if remote.is_current() { reply } else { withdrawable(reply) };
                remote.request(&message, reply, headers).await
            }
        }
    }

    pub async fn notify(&self, method: &str) -> Result<(), Failure> {
        match self {
            Self::Stdio(piped) => piped.notify(method, Value::Null),
            Self::Http(remote) => remote.tell(&Peer::notification(method, Value::Null)).await?,
        }
        Ok(())
    }

    pub fn last_words(&self) -> String {
        if let Self::Stdio(piped) = self { piped.last_words() } else { String::new() }
    }
}
