//! Whether an agent is planning: recorded in its log, and enforced on its place by the host.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::Item;
use tenon_sdk::{PerAgent, Result, Scope, places, session_reader, session_writer};

const EVENT: &str = "plan/mode";

static MODES: PerAgent<Rc<Mode>> = PerAgent::new();

pub struct Mode {
    /// At the agent's very place, which a tool's scope may lie inside.
    scope: RefCell<Scope>,
    is_subagent: bool,
    active: Cell<bool>,
    /// The model may have been told of plan mode.
    pub has_come_up: Cell<bool>,
    /// Also held while the mode changes.
    is_restored: Mutex<bool>,
}

impl Mode {
    /// For a scope at the agent's very place. The first call puts the logged mode in force.
    pub async fn of_agent(scope: &Scope) -> Result<Rc<Self>> {
        let mode = MODES.get(scope).unwrap_or_else(|| Self::add(scope));
        if mode.scope.borrow().is_cancelled() {
            mode.scope.replace(scope.share());
        }
        mode.restore(scope).await?;
        Ok(mode)
    }

    pub fn around(scope: &Scope) -> Option<Rc<Self>> {
        MODES.nearest(scope)
    }

    pub fn forget(scope: &Scope) {
        MODES.remove(scope);
    }

    pub fn is_active(&self) -> bool {
        self.active.get()
    }

    /// Says whether that was a change. A failure of the log leaves the place read-only.
    pub async fn set(&self, scope: &Scope, active: bool) -> Result<bool> {
        let _exclusive = self.is_restored.lock().await;
        if self.is_active() == active {
            return Ok(false);
        }
        if active {
            self.enforce(true)?;
        }
        self.has_come_up.set(true);
        session_writer::append(scope, vec![Item::event(EVENT, json!({ "active": active }))], true).await?;
        self.enforce(active).map(|()| true)
    }

    fn add(scope: &Scope) -> Rc<Self> {
        let mode = Rc::new(Self {
            scope: scope.share().into(),
            is_subagent: Self::around(scope).is_some(),
            active: Cell::default(),
            has_come_up: Cell::default(),
            is_restored: Mutex::default(),
        });
        MODES.insert(scope, mode.clone());
        mode
    }

    async fn restore(&self, scope: &Scope) -> Result<()> {
        let mut is_restored = self.is_restored.lock().await;
        if !*is_restored && let Some(event) = session_reader::last_event(scope, EVENT.into()).await? {
            self.has_come_up.set(true);
            // A subagent is held by its parent's place, whatever a forked log says of the past.
            if !self.is_subagent {
                let logged: Value = serde_json::from_str(&event.data).unwrap_or_default();
                self.enforce(logged["active"] != false)?;
            }
        }
        *is_restored = true;
        Ok(())
    }

    fn enforce(&self, active: bool) -> Result<()> {
        places::set_read_only(&self.scope.borrow(), active)?;
        self.active.set(active);
        Ok(())
    }
}
