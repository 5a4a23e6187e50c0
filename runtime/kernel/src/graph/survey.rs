//! The whole graph at one moment.

use std::sync::Arc;

use super::{Entry, Graph, Key, Status};
use crate::fiber::Fiber;
use crate::grants;
use crate::plugin::{Interface, Kind};

pub struct Surveyed {
    pub key: Key,
    pub status: Status,
    pub entry: Entry,
    pub fiber: Option<Arc<Fiber>>,
    /// The services that it may call, each with its provider.
    pub needs: Vec<(Arc<Interface>, Option<Key>)>,
}

impl Graph {
    /// By id.
    pub fn survey(&self) -> Vec<Surveyed> {
        let surveyed = self.slots.iter().filter_map(|(&key, slot)| {
            let entry = slot.entry.clone();
            let imports = entry.plugin.iter().flat_map(|plugin| plugin.imports.values());
            let called = imports.filter(|it| {
                it.kind == Kind::Service
                    && !it.functions.is_empty()
                    && grants::names(&entry.row.grants.import, &it.name)
            });
            let others = |other| (other != key).then(|| &self.slots[&other].entry);
            let needs =
                called.map(|it| (it.clone(), self.plan.nearest(&it.name, &entry.place, others))).collect();
            Some(Surveyed { key, status: self.status(key)?, fiber: slot.fiber().cloned(), needs, entry })
        });
        let mut surveyed: Vec<_> = surveyed.collect();
        surveyed.sort_by(|a, b| a.status.id.cmp(&b.status.id));
        surveyed
    }
}
