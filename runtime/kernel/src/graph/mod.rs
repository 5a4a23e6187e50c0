//! Every mounted row, and the rules that move each towards the state that the plan gives it.

mod plan;
mod routes;
mod slot;
mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use tenon_config::Row;
use tokio_util::sync::CancellationToken;

pub use slot::{Entry, State, Status};
pub use survey::Surveyed;

use crate::fiber::Fiber;
use crate::plugin::Plugin;
use crate::scope::Place;
use crate::shared::Core;
use plan::{Plan, Verdict};
use slot::{Phase, Slot};

pub type Key = u64;

/// Orders listeners: by priority, then row id, then the nearer place. Never by when they loaded.
pub fn listener_rank<'a>(row: &'a Row, plugin: &Plugin, place: &Place) -> (i32, &'a str, isize) {
    (row.priority.or(plugin.manifest.priority).unwrap_or(0), &row.id, -(place.lineage.len() as isize))
}

#[derive(Default)]
pub struct Graph {
    slots: BTreeMap<Key, Slot>,
    next_key: Key,
    /// Covers the slots that are not retired.
    plan: Plan,
    /// A transaction is open, and what is mounted now may yet be rolled back.
    pub is_changing: bool,
    pub masks: crate::workspace::Masks,
    is_closed: bool,
}

/// Changes to what is mounted.
impl Graph {
    /// The configured rows of a place.
    pub fn entries(&self, place: &Place) -> Vec<Entry> {
        self.slots.values().filter(|slot| is_configured(slot, place)).map(|slot| slot.entry.clone()).collect()
    }

    /// Makes `entries` the configured rows of `place`. Rows that are unchanged run on.
    pub fn configure(&mut self, place: &Place, mut entries: Vec<Entry>) {
        for slot in self.slots.values_mut().filter(|slot| is_configured(slot, place)) {
            match entries.iter().position(|entry| entry.is_same_as(&slot.entry)) {
                Some(index) => {
                    entries.remove(index);
                    slot.forgive();
                }
                None => slot.retired = true,
            }
        }
        for entry in entries {
            self.insert(entry, false);
        }
        self.replan();
    }

    /// Why `entries` could not be added, or take the place of all the configured rows.
    pub fn objections(&self, entries: &[Entry], replacing: bool) -> Vec<Status> {
        let stays = |slot: &Slot| !slot.retired && (slot.is_child || !replacing);
        let mut proposed: BTreeMap<Key, &Entry> = self
            .slots
            .iter()
            .filter(|(_, slot)| stays(slot))
            .map(|(key, slot)| (*key, &slot.entry))
            .collect();
        proposed.extend((self.next_key..).zip(entries));
        let was_invalid = |entry: &Entry| {
            let invalid =
                self.plan.verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Invalid(_)));
            invalid.into_iter().any(|(key, _)| self.slots[key].entry.is_same_as(entry))
        };
        let plan = Plan::new(&proposed);
        let objection = |(key, entry): (&Key, &&Entry)| match &plan.verdicts[key] {
            Verdict::Invalid(why) if !was_invalid(entry) => {
                Some(Status { id: entry.row.id.clone(), state: State::Failed, detail: Some(why.clone()) })
            }
            _ => None,
        };
        proposed.iter().filter_map(objection).collect()
    }

    /// Returns the child's key, and a token that fires when it has been removed.
    pub fn add_child(&mut self, entry: Entry) -> (Key, CancellationToken) {
        let key = self.insert(entry, true);
        self.replan();
        (key, self.slots[&key].removed.clone())
    }

    pub fn retire(&mut self, chosen: impl Fn(Key, &Entry) -> bool) {
        for (key, slot) in &mut self.slots {
            slot.retired |= chosen(*key, &slot.entry);
        }
        self.replan();
    }

    /// Starts the chosen rows afresh, for a change that they read only as they start.
    pub fn restart(&mut self, chosen: impl Fn(&Entry) -> bool) {
        for slot in self.slots.values_mut().filter(|slot| chosen(&slot.entry)) {
            slot.forgive();
            slot.withdraw();
        }
    }

    /// Retires every row, and any that a change still under way would add.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.retire(|_, _| true);
    }

    fn insert(&mut self, entry: Entry, is_child: bool) -> Key {
        self.slots.entry(self.next_key).or_insert(Slot::new(entry, is_child)).retired = self.is_closed;
        self.next_key += 1;
        self.next_key - 1
    }

    fn replan(&mut self) {
        let wanted = self.slots.iter().filter(|(_, slot)| !slot.retired);
        self.plan = Plan::new(&wanted.map(|(key, slot)| (*key, &slot.entry)).collect());
    }
}

fn is_configured(slot: &Slot, place: &Place) -> bool {
    slot.entry.place.id() == place.id() && !slot.is_child && !slot.retired
}

/// What fibers report, and what follows from it.
impl Graph {
    pub fn activated(&mut self, key: Key) {
        if let Some(slot) = self.slots.get_mut(&key)
            && let Phase::Loading(fiber) = &slot.phase
        {
            slot.phase = Phase::Active(fiber.clone());
        }
    }

    pub fn failed(&mut self, key: Key, failure: &str) {
        if let Some(slot) = self.slots.get_mut(&key) {
            slot.fail(failure);
        }
    }

    pub fn ended(&mut self, key: Key) {
        if let Some(slot) = self.slots.get_mut(&key) {
            slot.phase = if slot.back_off.is_some() { Phase::Resting(false) } else { Phase::Idle };
        }
    }

    fn rested(&mut self, key: Key) {
        if let Some(slot) = self.slots.get_mut(&key) {
            (slot.phase, slot.failure, slot.back_off) = (Phase::Idle, None, None);
        }
    }

    /// Takes every step that is possible now. Each fiber's next report calls it again.
    pub fn advance(&mut self, core: &Arc<Core>) {
        self.withdraw_stale();
        self.stop_unused();
        self.remove_retired();
        self.schedule_restarts(core);
        self.start_ready(core);
        self.trace_changes();
    }

    /// The fibers that would serve the slot, if it may run and they are all active.
    fn providers_for(&self, key: Key) -> Option<impl Iterator<Item = (&Arc<str>, &Arc<Fiber>)>> {
        let Verdict::Needs(needs) = self.plan.verdicts.get(&key)? else { return None };
        let bound = needs.iter().filter_map(|(name, provider)| Some((name, self.slots[provider].active()?)));
        (bound.clone().count() == needs.len()).then_some(bound)
    }

    fn withdraw_stale(&mut self) {
        loop {
            let is_stale = |key: Key, slot: &Slot| match &slot.phase {
                Phase::Loading(fiber) | Phase::Active(fiber) => {
                    !self.providers_for(key).is_some_and(|mut wanted| {
                        wanted.all(|(name, wanted)| {
                            fiber.providers.get(name).is_some_and(|had| Arc::ptr_eq(had, wanted))
                        })
                    })
                }
                _ => false,
            };
            let stale: HashSet<Key> =
                self.slots.iter().filter(|(key, slot)| is_stale(**key, slot)).map(|(key, _)| *key).collect();
            if stale.is_empty() {
                return;
            }
            self.slots
                .iter_mut()
                .filter(|(key, _)| stale.contains(key))
                .for_each(|(_, slot)| slot.withdraw());
        }
    }

    /// A provider stops only after its consumers have ended.
    fn stop_unused(&self) {
        let fibers = || self.slots.values().filter_map(Slot::fiber);
        for leaving in fibers().filter(|fiber| !fiber.is_active()) {
            if !fibers().flat_map(|fiber| fiber.providers.values()).any(|used| Arc::ptr_eq(used, leaving)) {
                leaving.stop();
            }
        }
    }

    fn remove_retired(&mut self) {
        self.slots.retain(|_, slot| {
            let done = slot.retired && slot.fiber().is_none();
            if done {
                tracing::debug!(plugin = slot.entry.row.id, state = ?State::Disposed, "fiber");
                slot.removed.cancel();
            }
            !done
        });
    }

    fn schedule_restarts(&mut self, core: &Arc<Core>) {
        for (&key, slot) in &mut self.slots {
            if let (Phase::Resting(timed @ false), Some(delay)) = (&mut slot.phase, slot.back_off) {
                *timed = true;
                let core = core.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    core.change(|graph| graph.rested(key));
                });
            }
        }
    }

    fn start_ready(&mut self, core: &Arc<Core>) {
        // The old leave before the new come, so two never hold one name, lock or store.
        let leaving: HashSet<u64> = self
            .slots
            .values()
            .filter(|slot| slot.retired && !slot.is_child)
            .map(|slot| slot.entry.place.id())
            .collect();
        let mut started = HashMap::new();
        for (&key, slot) in &self.slots {
            if let (Phase::Idle, None, Ok(plugin)) = (&slot.phase, &slot.failure, &slot.entry.plugin)
                && !leaving.contains(&slot.entry.place.id())
                && let Some(providers) = self.providers_for(key)
            {
                let providers = providers.map(|(name, fiber)| (name.clone(), fiber.clone())).collect();
                let mounted = (slot.entry.row.clone(), plugin.clone(), slot.entry.place.clone());
                started.insert(key, Fiber::start(core, key, mounted, providers));
            }
        }
        for (key, fiber) in started {
            self.slots.entry(key).and_modify(|slot| slot.phase = Phase::Loading(fiber));
        }
    }

    fn trace_changes(&mut self) {
        if !tracing::enabled!(tracing::Level::DEBUG) {
            return;
        }
        let statuses: Vec<_> = self.slots.keys().filter_map(|key| self.status(*key)).collect();
        for (slot, Status { id, state, detail }) in self.slots.values_mut().zip(statuses) {
            if slot.reported.replace(state) != Some(state) {
                tracing::debug!(plugin = id, ?state, detail, "fiber");
            }
        }
    }
}
