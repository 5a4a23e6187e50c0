//! One configured server, for one agent and all its subagents.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use serde_json::{Value, json};
use tenon_common::ceilings::can_edit_workspace;
use tenon_jsonrpc::{Attempt, Connection, Copies, Failure};
use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, notice};

use crate::client::Client;
use crate::entry::{Entry, Setup, Transport};
use crate::http::SESSION_ENDED;
use crate::tool::Tool;
use crate::{config, content};

/// How long a step waits for a list that has changed.
const REFRESH_MS: u64 = 5_000;

pub struct Server {
    pub entry: Entry,
    pub label: String,
    copies: Copies<Client>,
    started: Cell<Instant>,
    /// Its tools stay on offer after it has ended, as a call starts it again.
    last_ready: RefCell<Option<Rc<Client>>>,
    is_on: Cell<bool>,
    /// It has had to be reached through a search. That stays so, to spare the prompt cache.
    pub is_searched: Cell<bool>,
    is_reported: Cell<bool>,
}

pub enum Status {
    Off,
    Starting,
    Ready(Rc<Client>),
    Failed(Error),
}

impl Server {
    pub fn new(home: &Scope, entry: Entry, label: String) -> Self {
        let (last_ready, is_on, is_searched, is_reported) = Default::default();
        let (copies, started) = (Copies::new(home.share()), Instant::now().into());
        let server = Self { entry, label, copies, started, last_ready, is_on, is_searched, is_reported };
        if !server.entry.is_disabled {
            server.start();
        }
        server
    }

    /// Returns at once.
    pub fn start(&self) {
        self.is_on.set(true);
        self.is_reported.set(false);
        self.started.set(Instant::now());
        self.attempt(self.copies.home());
    }

    /// Tells the person, once, of what went wrong at its start.
    pub async fn report(&self) {
        let complaint = match self.status() {
            Status::Off | Status::Starting => return,
            _ if self.is_reported.replace(true) => return,
            Status::Failed(error) => error.to_string(),
            Status::Ready(client) => match client.skipped.borrow().join("; ").as_str() {
                "" => return,
                why => format!("MCP server {:?} has tools that are left out: {why}", self.entry.name),
            },
        };
        notice::warn(self.copies.home(), complaint).await;
    }

    pub async fn stop(&self) {
        self.is_on.set(false);
        self.last_ready.take();
        join_all(self.copies.take_running().iter().map(|client| client.close())).await;
    }

    pub fn status(&self) -> Status {
        match self.copies.at_home().filter(|_| self.is_on.get()).map(|attempt| attempt.peek()) {
            None => Status::Off,
            Some(None) => Status::Starting,
            Some(Some(Ok(client))) => Status::Ready(client),
            Some(Some(Err(error))) => Status::Failed(error),
        }
    }

    /// Whose tools are on offer.
    pub fn known(&self) -> Option<Rc<Client>> {
        if let Status::Ready(client) = self.status() {
            self.last_ready.replace(Some(client));
        }
        self.last_ready.borrow().clone()
    }

    /// Returns once its tools are known and current, or it has failed, or `patience_ms` have passed
    /// since it was started.
    pub async fn settle(&self, scope: &Scope, patience_ms: u64) -> Result<()> {
        let left = patience_ms.saturating_sub(self.started.get().elapsed().as_millis() as u64);
        if let (None, Some(attempt), 1..) = (self.known(), self.copies.at_home(), left) {
            scope.within(left, attempt.outcome()).await?;
        }
        if let Some(client) = self.known().filter(|client| client.stale.take()) {
            scope.within(REFRESH_MS, client.read_tools()).await?;
        }
        Ok(())
    }

    /// Waits for as long as a start may take.
    pub async fn ready(&self, scope: &Scope) -> Result<Rc<Client>> {
        self.settle(scope, u32::MAX.into()).await?;
        match (self.known(), self.status()) {
            (Some(client), _) => Ok(client),
            (None, Status::Failed(error)) => Err(error),
            (None, _) => Err(failure(&self.entry, "is turned off")),
        }
    }

    pub async fn call(&self, scope: &Scope, tool: &Tool, arguments: Value) -> Result<Output> {
        self.admit(scope, tool)?;
        let headers = tool.mirror.headers(&arguments);
        let params = json!({ "name": tool.own_name, "arguments": arguments });
        let ask = async |client: &Client| client.request("tools/call", params.clone(), headers.clone()).await;
        Ok(content::of_call(&self.ask(scope, ask).await?))
    }

    /// Runs `work` on the copy that `scope` may use, starting one if need be.
    pub async fn ask<T>(
        &self,
        scope: &Scope,
        work: impl AsyncFn(&Client) -> Result<T, Failure>,
    ) -> Result<T> {
        let setup = self.entry.setup.as_ref().map_err(|why| failure(&self.entry, why))?;
        let limit = setup.call_ms.unwrap_or(config(|config| config.call_ms));
        let once = async || {
            let client = scope.until_cancelled(self.attempt(scope).outcome()).await??;
            let outcome = scope.within(limit, work(&client)).await?;
            let late = || Failure::Lost(format!("did not answer within {limit} ms, and may have acted"));
            Ok::<_, Error>((outcome.unwrap_or_else(|| Err(late())), client.is_closed()))
        };
        let outcome = match once().await? {
            (Err(Failure::Lost(why)), true) if why == SESSION_ENDED => once().await?.0,
            (outcome, _) => outcome,
        };
        outcome.map_err(|why| failure(&self.entry, why))
    }

    /// No sandbox binds what a server does elsewhere, so a scope that may not write goes by its word.
    fn admit(&self, scope: &Scope, tool: &Tool) -> Result<()> {
        let Ok(Setup { transport, is_read_only: false, .. }) = &self.entry.setup else { return Ok(()) };
        let may_write = can_edit_workspace(&scope.ceiling());
        if may_write || tool.is_read_only.unwrap_or(matches!(transport, Transport::Stdio { .. })) {
            return Ok(());
        }
        Err(Error::Denied(format!(
            "this agent may change nothing now, and the MCP server {:?} does not mark `{}` as read-only",
            self.entry.name, tool.own_name
        )))
    }

    fn attempt(&self, scope: &Scope) -> Rc<Attempt<Client>> {
        let is_local = matches!(self.entry.setup, Ok(Setup { transport: Transport::Stdio { .. }, .. }));
        let scope = if is_local { scope } else { self.copies.home() };
        self.copies.for_scope(scope, |scope| connect(scope, self.entry.clone(), self.label.clone()))
    }
}

async fn connect(scope: Scope, entry: Entry, label: String) -> Result<Client> {
    let setup = entry.setup.as_ref().map_err(|why| failure(&entry, format!("in {} {why}", entry.source)))?;
    let (limit, wire) = (config(|config| config.startup_ms), Cell::new(None));
    let why = match scope
        .within(limit, Client::open(&scope, &entry.name, &label, &setup.transport, &wire))
        .await?
    {
        Some(Ok(client)) => return Ok(client),
        Some(Err(why)) => why.to_string(),
        None => {
            let last_words = wire.take().map(|wire| wire.last_words()).unwrap_or_default();
            format!("did not answer within {limit} ms of its start{last_words}")
        }
    };
    let has_run = matches!(setup.transport, Transport::Stdio { .. }) && !why.starts_with("cannot be started");
    let advice = match has_run && scope.ceiling().sandboxed {
        true => format!(
            "\nIt runs in the sandbox. If it needs more, say so in its entry in {}, as in \
             \"widen\": {{\"network\": true, \"writable\": [\"~/.npm\"]}}",
            entry.source
        ),
        false => String::new(),
    };
    Err(failure(&entry, why + &advice))
}

fn failure(entry: &Entry, why: impl std::fmt::Display) -> Error {
    Error::failed("MCP_SERVER_FAILED", format!("MCP server {:?} {why}", entry.name))
}
