//! One mounted row, and where it is in its life.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenon_config::Row;
use tokio_util::sync::CancellationToken;

use crate::fiber::Fiber;
use crate::plugin::{Interface, Loaded};
use crate::scope::Place;

/// The waits before each restart. One more crash leaves the row failed.
const BACK_OFF_MS: [u64; 5] = [0, 50, 100, 200, 400];
/// A plugin that has run this long since its last crash starts the count afresh.
const FORGIVEN_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Pending,
    Loading,
    Active,
    Failed,
    Unloading,
    Disposed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub id: String,
    pub state: State,
    /// Why it is pending or failed.
    pub detail: Option<String>,
}

/// What is to be mounted.
#[derive(Clone)]
pub struct Entry {
    pub row: Arc<Row>,
    pub place: Arc<Place>,
    pub plugin: Loaded,
}

impl Entry {
    /// The row keeps only the grants that the plugin's manifest asks for.
    pub fn new(mut row: Row, place: Arc<Place>, plugin: Loaded) -> Self {
        if let Ok(plugin) = &plugin {
            plugin.manifest.asks.narrow(&mut row.grants);
        }
        Self { row: Arc::new(row), place, plugin }
    }

    pub fn export(&self, name: &str) -> Option<&Arc<Interface>> {
        self.plugin.as_ref().ok()?.exports.get(name)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.row == other.row
            && self.plugin.as_ref().map(Arc::as_ptr) == other.plugin.as_ref().map(Arc::as_ptr)
    }
}

pub enum Phase {
    Idle,
    Loading(Arc<Fiber>),
    Active(Arc<Fiber>),
    Unloading(Arc<Fiber>),
    /// Waiting out its back-off. `true` once the timer is running.
    Resting(bool),
}

pub struct Slot {
    pub entry: Entry,
    pub phase: Phase,
    /// Mounted by a plugin, so a change of configuration leaves it alone.
    pub is_child: bool,
    /// It is to be removed once it has unloaded.
    pub retired: bool,
    pub failure: Option<String>,
    /// Set if the failure is to be followed by a restart.
    pub back_off: Option<Duration>,
    /// The last state that was traced.
    pub reported: Option<State>,
    pub removed: CancellationToken,
    crashes: usize,
    last_crash: Option<Instant>,
}

impl Slot {
    pub fn new(entry: Entry, is_child: bool) -> Self {
        Self {
            entry,
            phase: Phase::Idle,
            is_child,
            retired: false,
            failure: None,
            back_off: None,
            reported: None,
            removed: CancellationToken::new(),
            crashes: 0,
            last_crash: None,
        }
    }

    pub fn fiber(&self) -> Option<&Arc<Fiber>> {
        match &self.phase {
            Phase::Loading(fiber) | Phase::Active(fiber) | Phase::Unloading(fiber) => Some(fiber),
            Phase::Idle | Phase::Resting(_) => None,
        }
    }

    pub fn active(&self) -> Option<&Arc<Fiber>> {
        match &self.phase {
            Phase::Active(fiber) => Some(fiber),
            _ => None,
        }
    }

    pub fn withdraw(&mut self) {
        if let Some(fiber) = self.fiber() {
            fiber.withdraw();
            self.phase = Phase::Unloading(fiber.clone());
        }
    }

    pub fn fail(&mut self, failure: &str) {
        match self.phase {
            // It was leaving anyway, perhaps because the provider that it called had gone.
            Phase::Unloading(_) | Phase::Idle | Phase::Resting(_) => return,
            // A plugin that has never started would only fail the same way again.
            Phase::Loading(_) if self.crashes == 0 => {}
            Phase::Loading(_) | Phase::Active(_) => {
                if self.last_crash.replace(Instant::now()).is_some_and(|last| last.elapsed() > FORGIVEN_AFTER)
                {
                    self.crashes = 0;
                }
                self.back_off = BACK_OFF_MS.get(self.crashes).copied().map(Duration::from_millis);
                self.crashes += 1;
                let outcome =
                    if self.back_off.is_some() { "is restarted" } else { "has failed too often to restart" };
                tracing::warn!("plugin `{}` {outcome}: {failure}", self.entry.row.id);
            }
        }
        self.failure = Some(failure.to_owned());
        self.withdraw();
    }

    /// Gives it the chance that a fresh boot would.
    pub fn forgive(&mut self) {
        (self.failure, self.crashes) = (None, 0);
    }
}
