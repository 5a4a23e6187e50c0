//! What is remembered of each agent between its hooks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use tenon_sdk::{PerAgent, Scope};

static AGENTS: PerAgent<Rc<Agent>> = PerAgent::new();

#[derive(Default)]
pub struct Agent {
    /// Lasts as long as the agent. There is none if the agent is older than this plugin.
    pub scope: RefCell<Option<Scope>>,
    /// The id of its session, from its first step on.
    pub session: RefCell<Option<String>>,
    pub has_begun: Cell<bool>,
    /// The seq of the last summary that its hooks have been told of.
    pub compacted_at: Cell<Option<u64>>,
    /// For the model, at its next step.
    pub context: RefCell<Vec<String>>,
    /// Why a hook has ended the turn.
    pub halt: RefCell<Option<String>>,
    /// How often in this turn a hook has kept it from stopping.
    pub continuations: Cell<u32>,
    /// The hooks whose failure the person has been told of.
    pub failed: RefCell<BTreeSet<String>>,
}

impl Agent {
    pub fn of(scope: &Scope) -> Rc<Self> {
        AGENTS.with(scope, |agent| agent.clone())
    }

    /// The outermost agent around a subagent.
    pub fn root_of(scope: &Scope) -> Option<Rc<Self>> {
        scope.lineage()[1..].iter().rev().find_map(|place| AGENTS.at(*place))
    }

    pub fn forget(scope: &Scope) {
        AGENTS.remove(scope);
    }
}
