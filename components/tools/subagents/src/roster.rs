//! What each agent has delegated.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::Delivery;
use tenon_sdk::{Error, Result, Scope, State, agents, session_reader};

use crate::subagent::Subagent;
use crate::task::{Task, note};
use crate::{config, recovery};

const CATALOG: &str = "subagent/catalog";
/// How many that have ended are still listed. Any other can be resumed by its id all the same.
const MAX_REMEMBERED: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub child_id: String,
    pub label: String,
    /// How it ended, if it did so in this process.
    #[serde(skip)]
    pub status: Option<&'static str>,
}

#[derive(Default)]
pub struct Roster {
    place: u64,
    seats_taken: Cell<usize>,
    pub running: RefCell<Vec<Rc<Task>>>,
    pub ended: RefCell<Vec<Member>>,
}

static ROSTERS: State<Vec<Rc<Roster>>> = State::new(Vec::new());

pub fn at(place: u64) -> Option<Rc<Roster>> {
    ROSTERS.with(|all| all.iter().find(|roster| roster.place == place).cloned())
}

/// The last catalog event names the subagents before it, so that it alone restores the list.
pub async fn of(scope: &Scope) -> Result<Rc<Roster>> {
    #[derive(Deserialize)]
    struct Catalog {
        #[serde(flatten)]
        last: Member,
        #[serde(default)]
        earlier: Vec<Member>,
    }
    let place = agents::outlast(scope).await?.place();
    let logged = session_reader::last_event(scope, CATALOG.into()).await?;
    Ok(at(place).unwrap_or_else(|| {
        let catalog = logged.and_then(|event| serde_json::from_str::<Catalog>(&event.data).ok());
        let ended = catalog.map(|it| [it.earlier, vec![it.last]].concat()).unwrap_or_default();
        let roster = Rc::new(Roster { place, ended: ended.into(), ..Roster::default() });
        ROSTERS.with(|all| all.push(roster.clone()));
        roster
    }))
}

/// Each report waits in the log, so a resumed agent learns what became of its subagents.
pub async fn dismiss(scope: &Scope) {
    let Some(roster) = at(scope.place()) else { return };
    let running = roster.running.borrow().clone();
    join_all(running.iter().map(|task| task.stop("the session was closed", Some(Delivery::Inject)))).await;
    ROSTERS.with(|all| all.retain(|other| !Rc::ptr_eq(other, &roster)));
}

impl Roster {
    fn remember(&self, member: Member) {
        let mut ended = self.ended.borrow_mut();
        ended.push(member);
        let excess = ended.len().saturating_sub(MAX_REMEMBERED);
        ended.drain(..excess);
    }

    pub fn find(&self, id: &str) -> Option<Rc<Task>> {
        self.running.borrow().iter().find(|task| task.id == id).cloned()
    }
}

/// Room for one task, from before it is started until it has ended.
pub struct Seat {
    roster: Rc<Roster>,
    /// The agent's, for as long as it lives, and no wider than the call that asked.
    pub scope: Scope,
    pub noun: &'static str,
}

impl Seat {
    pub async fn reserve(call: &Scope, noun: &'static str) -> Result<Self> {
        let (roster, scope, limit) = (of(call).await?, agents::outlast(call).await?, config().max_active);
        if roster.seats_taken.get() >= limit {
            let message = format!("at most {limit} may be at work at once; wait for a report first");
            return Err(Error::failed("TOO_MANY_AGENTS", message));
        }
        roster.seats_taken.update(|taken| taken + 1);
        Ok(Self { roster, scope, noun })
    }

    pub async fn take(&self, task: &Rc<Task>) {
        self.roster.ended.borrow_mut().retain(|member| member.child_id != task.id);
        self.roster.running.borrow_mut().push(task.clone());
        if self.roster.running.borrow().len() == 1 {
            recovery::record(&self.scope, true).await;
        }
    }

    pub async fn leave(self, task: &Task, status: &'static str) {
        self.roster.running.borrow_mut().retain(|other| other.id != task.id);
        self.roster.remember(Member { status: Some(status), ..Member::of(task) });
        if self.roster.running.borrow().is_empty() {
            recovery::record(&self.scope, false).await;
        }
    }

    /// Logs that a subagent is about to take the seat.
    pub async fn catalog(&self, Subagent { id, label, .. }: &Subagent, mode: &str) {
        let mut earlier = self.roster.ended.borrow().clone();
        earlier.extend(self.roster.running.borrow().iter().map(|task| Member::of(task)));
        earlier.retain(|member| member.child_id != *id);
        let earlier = &earlier[earlier.len().saturating_sub(MAX_REMEMBERED)..];
        let data = json!({ "version": 1, "childId": id, "mode": mode, "label": label, "earlier": earlier });
        note(&self.scope, CATALOG, data).await;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.roster.seats_taken.update(|taken| taken - 1);
    }
}

impl Member {
    fn of(task: &Task) -> Self {
        Self { child_id: task.id.clone(), label: task.label.clone(), status: None }
    }
}
