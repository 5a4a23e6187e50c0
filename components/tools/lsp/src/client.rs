//! One running language server.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_jsonrpc::{Connection, Failure, Fault, Framing, Incoming, Peer, Piped};
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::process::{self, Command};
use tenon_sdk::{Error, Result, Scope, timers};

use crate::config;
use crate::documents::Documents;
use crate::entry::Entry;
use crate::places::{path_of, uri_of};

/// The server's state changed under a request, which is then to be sent again.
const TRY_AGAIN: [i64; 2] = [-32801, -32802];
const MAX_TRIES: u64 = 6;
const FAREWELL_MS: u64 = 300;

pub struct Client {
    pub entry: Rc<Entry>,
    pub piped: Piped,
    pub capabilities: Value,
    pub heard: Rc<RefCell<Heard>>,
    pub documents: Mutex<Documents>,
}

/// What the server has sent unasked.
#[derive(Default)]
pub struct Heard {
    /// By path, for open documents alone.
    pub verdicts: BTreeMap<String, Verdict>,
    /// Each is dropped at the next verdict.
    pub waiting: Vec<oneshot::Sender<()>>,
    /// The tokens of work in progress, such as indexing.
    pub busy_with: BTreeSet<String>,
}

pub struct Verdict {
    pub version: u64,
    /// `None` until the server has spoken of that version.
    pub diagnostics: Option<Vec<Value>>,
}

impl Connection for Client {
    fn is_closed(&self) -> bool {
        self.piped.is_closed()
    }
}

impl Client {
    pub async fn start(scope: Scope, entry: Rc<Entry>) -> Result<Self> {
        let command = Command {
            program: entry.command.clone(),
            arguments: entry.args.clone(),
            directory: None,
            environment: entry.env.clone().into_iter().collect(),
        };
        let child = process::spawn_piped(&scope, command, Some(entry.name.clone())).await;
        let child = child.map_err(|error| failure(&entry, format!("cannot be started: {error}")))?;

        let workspace = scope.ceiling().workspace;
        let folders = json!([{ "uri": uri_of(&workspace), "name": workspace.rsplit('/').next() }]);
        let heard = Rc::<RefCell<Heard>>::default();
        let piped = Piped::start(child, Framing::Headers, {
            let (heard, entry, folders) = (heard.clone(), entry.clone(), folders.clone());
            move |peer, incoming| match incoming.id {
                Some(_) => answer(peer, incoming, &entry.settings, &folders),
                None => heard.borrow_mut().take(incoming),
            }
        });
        let mut client = Self { entry, piped, capabilities: Value::Null, heard, documents: Mutex::default() };
        let mut hello = client.request(&scope, "initialize", greeting(&client.entry, &folders)).await?;
        client.capabilities = hello.get_mut("capabilities").map(Value::take).unwrap_or_default();
        client.piped.notify("initialized", json!({}));
        let settings = if client.entry.settings.is_null() { &json!({}) } else { &client.entry.settings };
        client.piped.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
        Ok(client)
    }

    pub fn offers(&self, capability: &str) -> bool {
        !matches!(self.capabilities[capability], Value::Null | Value::Bool(false))
    }

    pub async fn request(&self, scope: &Scope, method: &str, params: Value) -> Result<Value> {
        let (limit, mut tries) = (config(|config| config.timeout_ms), 0);
        loop {
            tries += 1;
            let reply = self.piped.request(method, params.clone()).withdrawn_by("$/cancelRequest", "id");
            match scope.within(limit, reply).await? {
                Some(Err(Failure::Refused(Fault { code, .. })))
                    if TRY_AGAIN.contains(&code) && tries < MAX_TRIES =>
                {
                    timers::sleep(scope, tries * 200).await?;
                }
                Some(outcome) => return outcome.map_err(|why| failure(&self.entry, why)),
                None => {
                    let why = format!("did not answer within {limit} ms{}", self.piped.last_words());
                    return Err(failure(&self.entry, why));
                }
            }
        }
    }

    /// Gives the server a moment to save its index.
    pub async fn close(&self, scope: &Scope) {
        let farewell = async {
            self.piped.request("shutdown", Value::Null).await.ok();
            self.piped.notify("exit", Value::Null);
            self.piped.finish().await;
        };
        scope.within(FAREWELL_MS, farewell).await.ok();
    }
}

pub fn failure(entry: &Entry, why: impl std::fmt::Display) -> Error {
    Error::failed("LSP_FAILED", format!("the language server {:?} {why}", entry.name))
}

fn greeting(entry: &Entry, folders: &Value) -> Value {
    json!({
        // A server exits once it cannot see that process, and it sees none outside its sandbox.
        "processId": null,
        "clientInfo": { "name": "tenon", "version": env!("CARGO_PKG_VERSION") },
        "rootUri": folders[0]["uri"],
        "workspaceFolders": folders,
        "initializationOptions": entry.initialization_options,
        "capabilities": {
            "window": { "workDoneProgress": true },
            "workspace": { "configuration": true, "workspaceFolders": true, "symbol": {} },
            "textDocument": {
                "synchronization": { "didSave": true },
                "publishDiagnostics": { "versionSupport": true },
                "diagnostic": {},
                "hover": { "contentFormat": ["markdown", "plaintext"] },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
                "definition": {},
                "typeDefinition": {},
                "implementation": {},
                "references": {},
            },
        },
    })
}

/// A server's wish to edit files is among those that are declined.
fn answer(peer: &Peer, incoming: Incoming, settings: &Value, folders: &Value) {
    let section = |item: &Value| {
        let name = item["section"].as_str().unwrap_or_default();
        let nested =
            || name.split('.').filter(|key| !key.is_empty()).fold(settings, |inner, key| &inner[key]);
        settings.get(name).unwrap_or_else(nested).clone()
    };
    let result = match incoming.method.as_str() {
        "workspace/configuration" => {
            incoming.params["items"].as_array().into_iter().flatten().map(section).collect()
        }
        "workspace/workspaceFolders" => folders.clone(),
        "client/registerCapability" | "client/unregisterCapability" | "window/workDoneProgress/create" => {
            Value::Null
        }
        "window/showMessageRequest" | "workspace/diagnostic/refresh" => Value::Null,
        _ => return peer.decline(incoming),
    };
    peer.respond(incoming.id.unwrap_or_default(), Ok(result));
}

impl Heard {
    fn take(&mut self, Incoming { method, params, .. }: Incoming) {
        match (method.as_str(), params["value"]["kind"].as_str()) {
            ("$/progress", Some("begin")) => _ = self.busy_with.insert(params["token"].to_string()),
            ("$/progress", Some("end")) => _ = self.busy_with.remove(&params["token"].to_string()),
            ("textDocument/publishDiagnostics", _) => {
                let verdict = self.verdicts.get_mut(&path_of(&params["uri"]));
                let is_current =
                    |it: &&mut Verdict| params["version"].as_u64().is_none_or(|said| said == it.version);
                if let Some(verdict) = verdict.filter(is_current) {
                    verdict.diagnostics = params["diagnostics"].as_array().cloned();
                    self.waiting.clear();
                }
            }
            _ => {}
        }
    }
}
