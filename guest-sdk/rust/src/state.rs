//! State that lives in a `static`. Access goes through a closure, so no borrow can span an await.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::Scope;

/// A mutable `static` that may hold `Rc`s and handles.
pub struct State<T>(RefCell<T>);

// SAFETY: a component without atomics has one thread.
#[cfg(all(target_family = "wasm", not(target_feature = "atomics")))]
unsafe impl<T> Sync for State<T> {}

impl<T> State<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// Panics if `access` reaches this same state again.
    pub fn with<R>(&self, access: impl FnOnce(&mut T) -> R) -> R {
        access(&mut self.0.borrow_mut())
    }

    pub fn set(&self, value: T) {
        self.0.replace(value);
    }

    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.0.borrow().clone()
    }
}

/// A value for each agent, found by the place of a scope. Call `remove` from `agent-disposed`.
pub struct PerAgent<T>(State<BTreeMap<u64, T>>, State<BTreeSet<u64>>);

impl<T> PerAgent<T> {
    pub const fn new() -> Self {
        Self(State::new(BTreeMap::new()), State::new(BTreeSet::new()))
    }

    /// Starts from the default if the agent has no value yet.
    pub fn with<R>(&self, scope: &Scope, access: impl FnOnce(&mut T) -> R) -> R
    where
        T: Default,
    {
        self.0.with(|values| access(values.entry(scope.place()).or_default()))
    }

    pub fn get(&self, scope: &Scope) -> Option<T>
    where
        T: Clone,
    {
        self.at(scope.place())
    }

    /// By an id from a lineage.
    pub fn at(&self, place: u64) -> Option<T>
    where
        T: Clone,
    {
        self.0.with(|values| values.get(&place).cloned())
    }

    /// The value of the scope's place, or else of the nearest place around it that has one. A
    /// subagent's place lies inside its parent's, so this may be the parent's value.
    pub fn nearest(&self, scope: &Scope) -> Option<T>
    where
        T: Clone,
    {
        let is_closed = |place: &u64| self.1.with(|closed| closed.contains(place));
        self.0.with(|values| {
            let place = scope.lineage().into_iter().find(|it| values.contains_key(it) || is_closed(it))?;
            values.get(&place).cloned()
        })
    }

    /// The values of the scope's place and of those around it, the nearest first.
    pub fn enclosing(&self, scope: &Scope) -> Vec<T>
    where
        T: Clone,
    {
        self.0.with(|values| scope.lineage().iter().filter_map(|place| values.get(place)).cloned().collect())
    }

    pub fn insert(&self, scope: &Scope, value: T) -> Option<T> {
        self.0.with(|values| values.insert(scope.place(), value))
    }

    pub fn remove(&self, scope: &Scope) -> Option<T> {
        self.0.with(|values| values.remove(&scope.place()))
    }

    /// As `remove`, after which `nearest` stops here: what a subagent left running must not be taken
    /// for its parent's.
    pub fn close(&self, scope: &Scope) -> Option<T> {
        let value = self.remove(scope);
        if self.0.with(|values| scope.lineage().iter().any(|place| values.contains_key(place))) {
            self.1.with(|closed| closed.insert(scope.place()));
        }
        value
    }
}

impl<T> Default for PerAgent<T> {
    fn default() -> Self {
        Self::new()
    }
}
