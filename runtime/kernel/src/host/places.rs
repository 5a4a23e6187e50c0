//! What holds for a whole place: its working directory, whether it is read-only, and its origins.
//!
//! A scope is a value that plugins keep, so these are applied as a scope is used, not as it is made.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tenon_os::{Ceiling, Error};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::tenon::host::places as wit;
use super::{Answer, answer};
use crate::fiber::Guest;
use crate::grants;
use crate::scope::{Place, Scope};
use crate::shared::Core;

const MAX_PATH_BYTES: usize = 4096;

#[derive(Default)]
pub struct Places {
    /// By the id of the place. They outlive the plugin that chose them, so its crash widens nothing.
    settings: Mutex<HashMap<u64, Settings>>,
    /// Those that have started a command.
    busy: Mutex<Vec<Weak<Place>>>,
}

#[derive(Default)]
struct Settings {
    place: Weak<Place>,
    directory: Option<PathBuf>,
    read_only: bool,
    origins: BTreeSet<String>,
}

impl Places {
    pub fn is_read_only(&self, place: &Place) -> bool {
        let settings = self.settings.lock();
        place.lineage.iter().filter_map(|id| settings.get(id)).any(|settings| settings.read_only)
    }

    /// Those that a person has named for it, or for a place around it.
    pub fn origins(&self, place: &Place) -> Vec<String> {
        let settings = self.settings.lock();
        place.lineage.iter().filter_map(|id| settings.get(id)).flat_map(|it| it.origins.clone()).collect()
    }

    fn directory(&self, place: &Place) -> Option<PathBuf> {
        let settings = self.settings.lock();
        place.lineage.iter().find_map(|id| settings.get(id)?.directory.clone())
    }

    /// Call it before starting a command, so that a change of what may be written can end it.
    pub fn note_command(&self, place: &Arc<Place>) {
        let mut busy = self.busy.lock();
        if !busy.iter().any(|known| known.as_ptr() == Arc::as_ptr(place)) {
            busy.retain(|known| known.strong_count() > 0);
            busy.push(Arc::downgrade(place));
        }
    }

    fn change(&self, place: &Arc<Place>, change: impl FnOnce(&mut Settings)) {
        let mut all = self.settings.lock();
        all.retain(|_, settings| settings.place.strong_count() > 0);
        let fresh = || Settings { place: Arc::downgrade(place), ..Settings::default() };
        change(all.entry(place.id()).or_insert_with(fresh));
    }

    /// A sandbox keeps the ceiling that it started with, so those that are affected have to end.
    fn set_read_only(&self, place: &Arc<Place>, read_only: bool) {
        let busy: Vec<_> = self.busy.lock().iter().filter_map(Weak::upgrade).collect();
        let before: Vec<_> = busy.iter().map(|busy| self.is_read_only(busy)).collect();
        self.change(place, |settings| settings.read_only = read_only);
        for (busy, before) in busy.iter().zip(before) {
            if self.is_read_only(busy) != before {
                busy.sandboxes.clear();
            }
        }
    }
}

/// The ceiling of `scope` as its place has it now.
pub(super) fn present_ceiling(core: &Core, scope: &Scope) -> Arc<Ceiling> {
    let mut ceiling = scope.ceiling.clone();
    if core.places.is_read_only(&scope.place) {
        let narrowest = core.consent.narrowest(&ceiling.workspace);
        ceiling = Arc::new(Ceiling {
            network: ceiling.network && narrowest.network,
            ..ceiling.writing_only(&narrowest.writable)
        });
    }
    if let Some(directory) = core.places.directory(&scope.place) {
        Arc::make_mut(&mut ceiling).moved_to = Some(directory);
    }
    ceiling
}

impl Guest {
    pub(super) fn present_scope(&self, scope: &Resource<Scope>) -> Result<Scope> {
        let scope = self.ledger.get(scope)?;
        Ok(Scope { ceiling: present_ceiling(&self.core, scope), ..scope.clone() })
    }

    fn settable(&self, scope: &Scope, setting: &str) -> tenon_os::Result<()> {
        let is_granted = grants::allows(&self.fiber.row.grants, "place", setting);
        let grant = format!("allow: {{ place: [{setting}] }}");
        self.fiber.require(is_granted, &format!("set `{setting}` for a place"), &grant)?;
        if scope.signal.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl wit::Host for Guest {
    fn directory(&mut self, scope: Resource<Scope>) -> Result<String> {
        Ok(self.present_scope(&scope)?.ceiling.directory().to_string_lossy().into_owned())
    }

    fn set_directory(&mut self, scope: Resource<Scope>, path: String) -> Answer<()> {
        let scope = self.ledger.get(&scope)?;
        answer(self.settable(scope, "directory").and_then(|()| {
            if !path.starts_with('/') || path.len() > MAX_PATH_BYTES {
                let message = format!("a directory is an absolute path of up to {MAX_PATH_BYTES} bytes");
                return Err(Error::failed("INVALID_PATH", message));
            }
            self.core.places.change(&scope.place, |settings| settings.directory = Some(path.into()));
            Ok(())
        }))
    }

    fn add_origin(&mut self, scope: Resource<Scope>, url: String) -> Answer<()> {
        let place = &self.ledger.get(&scope)?.place;
        let granted = self.fiber.require(self.fiber.row.grants.consent, "name an origin", "consent: true");
        let origin = granted.and_then(|()| tenon_os::http::origin_of(&url));
        answer(origin.map(|origin| self.core.places.change(place, |it| _ = it.origins.insert(origin))))
    }

    fn is_read_only(&mut self, scope: Resource<Scope>) -> Result<bool> {
        Ok(self.core.places.is_read_only(&self.ledger.get(&scope)?.place))
    }

    fn set_read_only(&mut self, scope: Resource<Scope>, read_only: bool) -> Answer<()> {
        let scope = self.ledger.get(&scope)?;
        let allowed = self.settable(scope, "read-only");
        answer(allowed.map(|()| self.core.places.set_read_only(&scope.place, read_only)))
    }
}
