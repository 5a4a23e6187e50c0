//! One connection to a server, in either era of the protocol.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_jsonrpc::{Connection, Failure, Task};
use tenon_sdk::{Result, Scope, timers};

use crate::entry::{Pairs, Transport};
use crate::handshake::{self, Agreement, CURRENT};
use crate::tool::Tool;
use crate::wire::Wire;

const MAX_PAGES: usize = 1_000;
const MAX_LIST_BYTES: usize = 8 << 20;
/// A server may answer that it is not done, and be asked again with the state that it returned.
const MAX_ROUNDS: u64 = 20;
const FAREWELL_MS: u64 = 300;

pub struct Client {
    scope: Scope,
    pub wire: Rc<Wire>,
    pub agreement: Agreement,
    label: String,
    tools: RefCell<Rc<[Rc<Tool>]>>,
    /// Why some of its tools are left out.
    pub skipped: RefCell<Vec<String>>,
    /// The server has said that its tools changed.
    pub stale: Rc<Cell<bool>>,
    _listening: Option<Task>,
}

impl Connection for Client {
    fn is_closed(&self) -> bool {
        self.wire.peer().is_closed()
    }
}

impl Client {
    /// `latest` is given each wire as it opens, for a caller that stops waiting to quote.
    pub async fn open(
        scope: &Scope,
        name: &str,
        label: &str,
        transport: &Transport,
        latest: &Cell<Option<Rc<Wire>>>,
    ) -> Result<Self, Failure> {
        let stale = Rc::new(Cell::new(false));
        let open = async || {
            let wire = Rc::new(Wire::open(scope, name, transport, stale.clone()).await?);
            latest.set(Some(wire.clone()));
            Ok(wire)
        };
        let mut wire = open().await?;
        let agreement = match transport {
            Transport::Http { is_sse: true, .. } => handshake::initialize(&wire).await?,
            _ => match handshake::negotiate(scope, &wire).await {
                // Some older servers exit at any first message but `initialize`.
                Err(_) if wire.peer().is_closed() => {
                    wire = open().await?;
                    handshake::initialize(&wire).await?
                }
                agreement => agreement?,
            },
        };
        let announces = agreement.capabilities["tools"]["listChanged"] == true;
        let listening = announces.then(|| Task::spawn(listen(wire.clone(), agreement.version == CURRENT)));
        let (tools, skipped) = Default::default();
        let (scope, label) = (scope.share(), label.to_owned());
        let client = Self { scope, wire, agreement, label, tools, skipped, stale, _listening: listening };
        if client.offers("tools") {
            client.read_tools().await?;
        }
        Ok(client)
    }

    pub fn offers(&self, capability: &str) -> bool {
        !self.agreement.capabilities[capability].is_null()
    }

    /// Sorted by name.
    pub fn tools(&self) -> Rc<[Rc<Tool>]> {
        self.tools.borrow().clone()
    }

    pub async fn read_tools(&self) -> Result<(), Failure> {
        let mirrors = matches!(&*self.wire, Wire::Http(remote) if remote.is_current());
        let (mut tools, mut skipped) = (Vec::new(), Vec::new());
        for written in self.list("tools/list", "tools").await? {
            match Tool::new(&self.label, written, mirrors) {
                Ok(tool) => tools.push(Rc::new(tool)),
                Err(why) => skipped.push(why),
            }
        }
        tools.sort_by(|a, b| a.schema.name.cmp(&b.schema.name));
        tools.dedup_by(|later, first| later.schema.name == first.schema.name);
        self.tools.replace(tools.into());
        self.skipped.replace(skipped);
        Ok(())
    }

    /// The items under `key`, from every page.
    pub async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>, Failure> {
        let (mut all, mut bytes, mut cursors, mut params) = (Vec::new(), 0, BTreeSet::new(), json!({}));
        while cursors.len() < MAX_PAGES && bytes <= MAX_LIST_BYTES {
            let mut page = self.request(method, params, Vec::new()).await?;
            bytes += page.to_string().len();
            all.extend(
                page.get_mut(key).and_then(Value::as_array_mut).into_iter().flat_map(|it| it.drain(..)),
            );
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.insert(cursor.to_owned()) => params = json!({ "cursor": cursor }),
                _ => return Ok(all),
            }
        }
        Err(Failure::Lost(format!("lists over {MAX_PAGES} pages or {} MiB of {key}", MAX_LIST_BYTES >> 20)))
    }

    pub async fn request(&self, method: &str, mut params: Value, headers: Pairs) -> Result<Value, Failure> {
        if self.agreement.version == CURRENT {
            params = handshake::stamped(params);
        }
        for round in 0..MAX_ROUNDS {
            let result = self.wire.request(method, params.clone(), headers.clone()).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            if let Some((_, wanted)) = result["inputRequests"].as_object().and_then(|all| all.iter().next()) {
                return Err(Failure::Lost(format!(
                    "asks for {}, which Tenon does not offer",
                    wanted["method"]
                )));
            }
            params["requestState"] = result["requestState"].clone();
            timers::sleep(&self.scope, round * 50).await.ok();
        }
        Err(Failure::Lost(format!("was still not done after {MAX_ROUNDS} rounds")))
    }

    /// Gives the server a moment to save its state, or to free its session.
    pub async fn close(&self) {
        let farewell = async {
            match &*self.wire {
                Wire::Stdio(piped) => piped.finish().await,
                Wire::Http(remote) => remote.end_session().await,
            }
        };
        self.scope.within(FAREWELL_MS, farewell).await.ok();
    }
}

/// Asks to hear of changes, where that takes asking.
async fn listen(wire: Rc<Wire>, is_current: bool) {
    if is_current {
        let params = handshake::stamped(json!({ "notifications": { "toolsListChanged": true } }));
        wire.request("subscriptions/listen", params, Vec::new()).await.ok();
    } else if let Wire::Http(remote) = &*wire {
        remote.listen().await;
    }
}
