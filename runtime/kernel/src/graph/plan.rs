//! Decides from rows and component types alone which rows can run, and on whose services.
//! Nothing here depends on order or timing, so any history of changes ends as a fresh boot would.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::{Entry, Key, listener_rank};
use crate::grants::{self, Role};
use crate::plugin::{Interface, Kind};
use crate::scope::Place;

#[derive(Clone, PartialEq)]
pub enum Verdict {
    /// It can run once these rows, which provide these services, are active.
    Needs(Vec<(Arc<str>, Key)>),
    /// No row provides this service.
    Lacks(Arc<str>),
    Invalid(String),
}

type ByInterface = HashMap<Arc<str>, Vec<Key>>;

#[derive(Default)]
pub struct Plan {
    pub verdicts: HashMap<Key, Verdict>,
    pub providers: ByInterface,
    /// In the order in which they are called.
    pub listeners: ByInterface,
    pub required: ByInterface,
    /// The rows that may emit each event or invoke each callback.
    senders: ByInterface,
}

type Entries<'a> = BTreeMap<Key, &'a Entry>;

impl Plan {
    pub fn new(entries: &Entries) -> Self {
        let mut plan = Self::default();
        for (key, entry) in entries {
            plan.index(*key, entry);
        }
        for keys in plan.listeners.values_mut() {
            keys.sort_by_key(|key| {
                let entry = entries[key];
                entry.plugin.as_ref().ok().map(|plugin| listener_rank(&entry.row, plugin, &entry.place))
            });
        }
        let verdict = |key: Key| plan.judge(key, entries).unwrap_or_else(Verdict::Invalid);
        plan.verdicts = entries.keys().map(|key| (*key, verdict(*key))).collect();
        let cycles: Vec<_> =
            entries.keys().filter_map(|key| Some((*key, plan.cycle(*key, entries)?))).collect();
        plan.verdicts.extend(cycles);
        plan
    }

    fn index(&mut self, key: Key, entry: &Entry) {
        let add = |index: &mut ByInterface, name: &Arc<str>| index.entry(name.clone()).or_default().push(key);
        // Before looking at the plugin: a guard whose file is corrupt is still required.
        for event in &entry.row.required {
            add(&mut self.required, &event.as_str().into());
        }
        let Ok(plugin) = &entry.plugin else { return };
        for export in plugin.exports.values() {
            match grants::role(&entry.row, export) {
                Some(Role::Provider) => add(&mut self.providers, &export.name),
                Some(Role::Listener) => add(&mut self.listeners, &export.name),
                Some(Role::Callee) | None => {}
            }
        }
        for import in plugin.imports.values() {
            if import.kind != Kind::Service && grants::names(&entry.row.grants.import, &import.name) {
                add(&mut self.senders, &import.name);
            }
        }
    }

    /// The nearest of the rows that provide `service` to `place`, among those that `entry` yields.
    pub fn nearest<'a>(
        &self,
        service: &str,
        place: &Place,
        entry: impl Fn(Key) -> Option<&'a Entry>,
    ) -> Option<Key> {
        let candidates = self.providers.get(service)?.iter().filter_map(|key| {
            let entry = entry(*key)?;
            Some((place.distance_to(&entry.place)?, &entry.row.id, *key))
        });
        candidates.min().map(|(.., key)| key)
    }

    fn judge(&self, key: Key, entries: &Entries) -> Result<Verdict, String> {
        let Entry { row, place, plugin } = entries[&key];
        let plugin = plugin.as_ref()?;
        for export in plugin.exports.values() {
            self.check_export(key, export, entries)?;
        }
        let listens =
            |event: &&String| self.listeners.get(event.as_str()).is_some_and(|keys| keys.contains(&key));
        if let Some(event) = row.required.iter().find(|event| *event != crate::plugin::APP && !listens(event))
        {
            return Err(format!(
                "it is required for `{event}` but does not listen to it; correct `required`"
            ));
        }
        let (mut needs, mut lacks) = (Vec::new(), None);
        for import in plugin.imports.values() {
            let name = &import.name;
            // An import with no functions only names types, as a provider does for its own resources.
            let is_called = import.kind == Kind::Service && !import.functions.is_empty();
            if !is_called || import.optional || !grants::names(&row.grants.import, name) {
                continue;
            }
            let Some(provider) = self.nearest(name, place, |other| (other != key).then(|| entries[&other]))
            else {
                lacks.get_or_insert_with(|| name.clone());
                continue;
            };
            let provider_entry = entries[&provider];
            let Some(served) = provider_entry.export(name) else { continue };
            for function in import.functions.values() {
                let Some(why) = import.mismatch_in(function, served) else { continue };
                let qualified = format!("{name}#{}", function.name);
                let is_absent = !served.functions.contains_key(&function.name);
                if is_absent && grants::names(&plugin.manifest.optional, &qualified) {
                    continue;
                }
                if !(is_absent && row.optional) {
                    return Err(misfit(name, &provider_entry.row.id, &why));
                }
                lacks.get_or_insert_with(|| qualified.into());
            }
            needs.push((name.clone(), provider));
        }
        Ok(lacks.map_or(Verdict::Needs(needs), Verdict::Lacks))
    }

    fn check_export(&self, key: Key, export: &Interface, entries: &Entries) -> Result<(), String> {
        let (entry, name) = (entries[&key], &export.name);
        let others = |index: &ByInterface| -> Vec<&Entry> {
            index
                .get(name)
                .into_iter()
                .flatten()
                .filter(|other| **other != key)
                .map(|other| entries[other])
                .collect()
        };
        match grants::role(&entry.row, export) {
            None if grants::may_lie_unused(entry.plugin.as_ref()?, export) => Ok(()),
            None => {
                let grant = if export.kind.is_event() { "listen" } else { "provide" };
                Err(format!(
                    "it exports `{name}`, which is not granted; to allow it, add to its row: grants: {{ {grant}: [{name}] }}"
                ))
            }
            Some(Role::Provider) => {
                // A child of the same id is the one that it succeeds, which serves until it goes.
                let rivals = (others(&self.providers).into_iter())
                    .filter(|rival| rival.place.id() == entry.place.id() && rival.row.id != entry.row.id);
                match rivals.map(|rival| &rival.row.id).min() {
                    Some(rival) => {
                        Err(format!("rows `{}` and `{rival}` both provide `{name}`", entry.row.id))
                    }
                    None => Ok(()),
                }
            }
            // Of a sender and a receiver that disagree, the receiver is refused if it fits no sender.
            Some(Role::Listener | Role::Callee) => {
                let misfits: Option<Vec<_>> = others(&self.senders)
                    .into_iter()
                    .map(|sender| {
                        let why = sender.plugin.as_ref().ok()?.imports.get(name)?.mismatch(export)?;
                        Some(misfit(name, &sender.row.id, &why))
                    })
                    .collect();
                misfits.and_then(|misfits| misfits.into_iter().min()).map_or(Ok(()), Err)
            }
        }
    }

    fn cycle(&self, start: Key, entries: &Entries) -> Option<Verdict> {
        let mut path = vec![start];
        self.leads_back(&mut path, &mut HashSet::new()).then(|| {
            let ids: Vec<_> = path.iter().map(|key| format!("`{}`", entries[key].row.id)).collect();
            Verdict::Invalid(format!(
                "its services form a cycle: {}; make one import optional",
                ids.join(" needs ")
            ))
        })
    }

    fn leads_back(&self, path: &mut Vec<Key>, seen: &mut HashSet<Key>) -> bool {
        let Some(Verdict::Needs(needs)) = path.last().and_then(|key| self.verdicts.get(key)) else {
            return false;
        };
        for (_, provider) in needs {
            path.push(*provider);
            if *provider == path[0] || (seen.insert(*provider) && self.leads_back(path, seen)) {
                return true;
            }
            path.pop();
        }
        false
    }
}

fn misfit(interface: &str, other_row: &str, why: &str) -> String {
    format!("it and row `{other_row}` disagree about `{interface}`: {why}; build both against the same WIT")
}
