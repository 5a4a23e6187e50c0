//! Questions put to the graph: who serves a call now, and what state each row is in.

use std::collections::HashSet;
use std::sync::Arc;

use tenon_config::Row;
use tenon_os::{Error, Result};

use super::plan::Verdict;
use super::slot::{Phase, Slot};
use super::{Entry, Graph, Key, State, Status};
use crate::fiber::Fiber;
use crate::scope::Place;

impl Graph {
    /// The nearest provider of `service` other than `asker`.
    pub fn provider(&self, service: &str, place: &Place, asker: Option<&Arc<Row>>) -> Result<Arc<Fiber>> {
        let others = |key| {
            Some(&self.slots[&key].entry).filter(|e| !asker.is_some_and(|row| Arc::ptr_eq(row, &e.row)))
        };
        let key = self.plan.nearest(service, place, others);
        self.serving(key.ok_or_else(|| Error::Unavailable(format!("no row provides `{service}`")))?, service)
    }

    pub fn waterfall_end(&self, event: &str, place: &Place) -> Result<Option<Arc<Fiber>>> {
        let key = self.plan.nearest(event, place, |key| Some(&self.slots[&key].entry));
        key.map(|key| self.serving(key, event)).transpose()
    }

    /// The active listeners for `place`, in order. Fails if a row that the event requires is not one.
    pub fn listeners(&self, event: &str, place: &Place) -> Result<Vec<Arc<Fiber>>> {
        let in_reach = |key: &&Key| self.reaches(&self.slots[key].entry, place);
        for guard in self.plan.required.get(event).into_iter().flatten().filter(in_reach) {
            self.serving(*guard, event)?;
        }
        let listeners = self.plan.listeners.get(event).into_iter().flatten().filter(in_reach);
        Ok(listeners.filter_map(|key| self.slots[key].active().cloned()).collect())
    }

    fn serving(&self, key: Key, interface: &str) -> Result<Arc<Fiber>> {
        let slot = &self.slots[&key];
        slot.active().cloned().ok_or_else(|| {
            let why = self.status(key).and_then(|status| status.detail);
            Error::Unavailable(format!(
                "`{interface}` requires plugin `{}`, which is not active: {}",
                slot.entry.row.id,
                why.as_deref().unwrap_or("it is loading or unloading")
            ))
        })
    }

    pub fn status(&self, key: Key) -> Option<Status> {
        let slot = self.slots.get(&key)?;
        let (state, detail) = match (&slot.phase, &slot.failure, self.plan.verdicts.get(&key)) {
            (Phase::Loading(_), ..) => (State::Loading, None),
            (Phase::Active(_), ..) => (State::Active, None),
            (Phase::Unloading(_), failure, _) => (State::Unloading, failure.clone()),
            (_, _, Some(Verdict::Invalid(why))) | (_, Some(why), _) => (State::Failed, Some(why.clone())),
            (_, _, Some(Verdict::Lacks(service))) => {
                (State::Pending, Some(format!("it needs `{service}`, which no row provides")))
            }
            (_, _, Some(Verdict::Needs(needs))) => {
                let awaited = needs.iter().find(|(_, provider)| self.slots[provider].active().is_none());
                let detail = awaited.map(|(service, provider)| {
                    format!("it waits for `{service}` from row `{}`", self.slots[provider].entry.row.id)
                });
                (State::Pending, detail)
            }
            (_, _, None) => (State::Disposed, None),
        };
        Some(Status { id: slot.entry.row.id.clone(), state, detail })
    }

    /// The rows of one place, or of all, by id.
    pub fn statuses(&self, place: Option<&Place>) -> Vec<Status> {
        let chosen =
            self.slots.iter().filter(|(_, slot)| place.is_none_or(|at| at.id() == slot.entry.place.id()));
        let mut statuses: Vec<_> = chosen.filter_map(|(key, _)| self.status(*key)).collect();
        statuses.sort_by(|a, b| a.id.cmp(&b.id));
        statuses
    }

    /// Whether the row is an optional one that lacks a service, and that no settings file asks for.
    pub fn stands_by(&self, place: &Place, id: &str) -> bool {
        self.slots.iter().any(|(key, Slot { entry, .. })| {
            (entry.place.id(), &*entry.row.id) == (place.id(), id)
                && entry.row.optional
                && entry.row.required.is_empty()
                && !entry.row.has_settings()
                && matches!(self.plan.verdicts.get(key), Some(Verdict::Lacks(_)))
        })
    }

    /// The rows at `place` and around it, by id.
    pub fn serving_place(&self, place: &Place) -> Vec<(Status, Entry)> {
        let serving = self.slots.iter().filter(|(_, slot)| self.reaches(&slot.entry, place));
        let mut rows: Vec<_> =
            serving.filter_map(|(key, slot)| Some((self.status(*key)?, slot.entry.clone()))).collect();
        rows.sort_by(|(a, _), (b, _)| a.id.cmp(&b.id));
        rows
    }

    /// Whether the chosen rows are at rest, and none waits on a provider that is not.
    pub fn is_settled(&self, chosen: impl Fn(&Entry) -> bool) -> bool {
        self.are_at_rest(|slot| chosen(&slot.entry))
    }

    /// As `is_settled`, for the rows that serve `place`. A child on its way out is not waited for:
    /// nothing comes back with it, and it may be draining the very call that asks.
    pub fn is_ready_for(&self, place: &Place) -> bool {
        self.are_at_rest(|slot| place.is_within(&slot.entry.place) && !(slot.is_child && slot.retired))
    }

    fn are_at_rest(&self, chosen: impl Fn(&Slot) -> bool) -> bool {
        let mut waited_for: Vec<Key> =
            self.slots.iter().filter(|(_, slot)| chosen(slot)).map(|(key, _)| *key).collect();
        let mut seen = HashSet::new();
        while let Some(key) = waited_for.pop() {
            match (&self.slots[&key].phase, self.plan.verdicts.get(&key)) {
                (Phase::Idle, Some(Verdict::Needs(needs))) => {
                    waited_for
                        .extend(needs.iter().map(|(_, provider)| *provider).filter(|key| seen.insert(*key)));
                }
                (Phase::Idle | Phase::Active(_), _) => {}
                _ => return false,
            }
        }
        true
    }

    pub fn is_serving(&self, fiber: &Arc<Fiber>) -> bool {
        self.slots.values().any(|slot| slot.active().is_some_and(|active| Arc::ptr_eq(active, fiber)))
    }

    pub fn row_count(&self) -> usize {
        self.slots.len()
    }
}
