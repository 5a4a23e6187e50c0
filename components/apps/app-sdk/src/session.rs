//! The sessions that the client has open, and whether each is running.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::json;
use tenon_sdk::agents::Agent;
use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::{Delivery, Message};
use tenon_sdk::{Result, State, spawn_local};
use tenon_serve::notify;

static OPEN: State<BTreeMap<String, Rc<Session>>> = State::new(BTreeMap::new());

pub struct Session {
    id: String,
    pub agent: Agent,
    /// The client has been told `running`, and not yet `idle`.
    is_running: Cell<bool>,
    /// Counts each reason to be running, so that an `idle` from before the last is not believed.
    work: Cell<u64>,
    is_sending: Cell<bool>,
}

pub fn find(id: &str) -> Option<Rc<Session>> {
    OPEN.with(|open| open.get(id).cloned())
}

pub fn add(id: String, agent: Agent) -> Rc<Session> {
    let (is_running, work, is_sending) = Default::default();
    let session = Rc::new(Session { id: id.clone(), agent, is_running, work, is_sending });
    OPEN.with(|open| open.insert(id, session.clone()));
    session
}

pub async fn close_all() {
    let all = OPEN.with(std::mem::take);
    join_all(all.values().map(|session| session.agent.close())).await;
}

impl Session {
    pub async fn send(self: &Rc<Self>, message: Message, delivery: Delivery) -> Result<()> {
        self.is_sending.set(true);
        let sent = self.agent.send(message, delivery).await;
        self.is_sending.set(false);
        // Whatever became of it: the client waits for `idle`, even if no turn can start.
        if self.is_running.get() || (sent.is_ok() && delivery != Delivery::Inject) {
            self.note_work();
        }
        sent
    }

    /// Says `running` now, and `idle` once the agent is.
    pub fn note_work(self: &Rc<Self>) {
        self.set_running(true);
        self.work.update(|count| count + 1);
        let (session, work) = (self.clone(), self.work.get());
        spawn_local(async move {
            session.agent.idle().await.ok();
            if session.work.get() == work && !session.is_sending.get() {
                session.set_running(false);
            }
        });
    }

    pub async fn close(&self) -> Result<()> {
        OPEN.with(|open| open.remove(&self.id));
        self.agent.close().await
    }

    fn set_running(&self, running: bool) {
        if self.is_running.replace(running) != running {
            let status = if running { "running" } else { "idle" };
            notify("session.status", json!({ "sessionId": self.id, "status": status }));
        }
    }
}
