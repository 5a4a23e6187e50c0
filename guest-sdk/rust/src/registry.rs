//! What other plugins have registered with a provider, and which of it a scope can see.

use std::rc::Rc;

use crate::{Error, Result, Scope, State, exports, plugins};

/// What one plugin may have in one registry, so that a flood costs neither the provider nor the model.
const MAX_ENTRIES: usize = 128;
const MAX_BYTES: usize = 128 << 10;

pub struct Entry<T> {
    pub name: String,
    pub value: T,
    /// The plugin that registered it, to pass to a callback.
    pub owner: plugins::Plugin,
    place: u64,
    serial: u64,
    bytes: usize,
    /// It shadows nothing, not even what is registered after it.
    yields: bool,
    /// Its row is `optional`, so it leaves its name to any other configured row.
    gives_way: bool,
}

/// Named entries. Each is visible at its owner's place and inside it, and the nearest shadows the rest.
pub struct Registry<T> {
    noun: &'static str,
    /// Oldest first.
    entries: State<Vec<Rc<Entry<T>>>>,
}

impl<T> Registry<T> {
    /// `noun` names an entry in errors, as in "tool".
    pub const fn new(noun: &'static str) -> Self {
        Self { noun, entries: State::new(Vec::new()) }
    }

    /// Adds an entry for the plugin whose call is being served, so call it before the first await.
    /// Refuses a name that is taken at the same place. A child plugin may take one that a configured
    /// plugin has only under `allow: { shadow: [NAME] }`.
    pub fn add(&'static self, name: impl Into<String>, value: T) -> Result<Registered> {
        self.add_sized(name, value, 0)
    }

    /// As `add`, for an entry that counts `bytes` against its owner's share.
    pub fn add_sized(&'static self, name: impl Into<String>, value: T, bytes: usize) -> Result<Registered> {
        self.admit(self.entry_of_caller(None, name.into(), value, bytes)?)
    }

    /// As `add_sized`, at the place of `scope`. The owner has a share at each place.
    pub fn add_at(&'static self, scope: &Scope, name: String, value: T, bytes: usize) -> Result<Registered> {
        self.admit(self.entry_of_caller(Some(scope.place()), name, value, bytes)?)
    }

    fn admit(&'static self, mut entry: Entry<T>) -> Result<Registered> {
        let (noun, name, owner) = (self.noun, &entry.name, entry.owner.id());
        let namesakes: Vec<_> = self
            .entries
            .with(|entries| entries.iter().filter(|other| other.name == *name).cloned().collect());
        // Neither an owner that is on its way out nor one that is being succeeded is in the way.
        let is_rival = |other: &&Rc<Entry<T>>| {
            let is_succeeded = other.owner.id() == owner && other.serial != entry.serial;
            (other.place, other.gives_way) == (entry.place, entry.gives_way)
                && other.owner.is_active()
                && !is_succeeded
        };
        if let Some(rival) = namesakes.iter().find(is_rival).map(|other| other.owner.id()) {
            let message = format!(
                "the rows `{rival}` and `{owner}` both register the {noun} `{name}`; rename one or disable its row"
            );
            return Err(Error::failed("DUPLICATE_NAME", message));
        }
        if entry.owner.is_child() {
            match namesakes.iter().any(|other| !other.owner.is_child()) {
                true => entry.owner.may("shadow", name)?,
                false => entry.yields = true,
            }
        }
        Ok(self.insert(entry))
    }

    /// As `add`, but the newest entry of a name at one place shadows the older ones.
    pub fn stack(&'static self, name: impl Into<String>, value: T) -> Result<Registered> {
        Ok(self.insert(self.entry_of_caller(None, name.into(), value, 0)?))
    }

    pub fn find(&self, scope: &Scope, name: &str) -> Option<Rc<Entry<T>>> {
        self.nearest_first(scope).into_iter().find(|entry| entry.name == name)
    }

    /// One entry for each name, sorted by name.
    pub fn visible(&self, scope: &Scope) -> Vec<Rc<Entry<T>>> {
        let mut visible: Vec<Rc<Entry<T>>> = Vec::new();
        for entry in self.nearest_first(scope) {
            if let Err(index) = visible.binary_search_by(|other| other.name.cmp(&entry.name)) {
                visible.insert(index, entry);
            }
        }
        visible
    }

    /// Every entry that the scope can see, shadowed or not: the nearest first, and of those the newest.
    pub fn nearest_first(&self, scope: &Scope) -> Vec<Rc<Entry<T>>> {
        self.entries.with(|entries| {
            let newest_at = |place| entries.iter().rev().filter(move |entry| entry.place == place);
            let mut seen: Vec<_> = scope.lineage().into_iter().flat_map(newest_at).cloned().collect();
            seen.sort_by_key(|entry| (entry.yields, entry.gives_way));
            seen
        })
    }

    fn entry_of_caller(&self, place: Option<u64>, name: String, value: T, bytes: usize) -> Result<Entry<T>> {
        let owner = plugins::caller().ok_or_else(|| {
            Error::failed("NO_CALLER", format!("the {} `{name}` was not registered by a plugin", self.noun))
        })?;
        let (serial, place, bytes) = (owner.serial(), place.unwrap_or(owner.place()), bytes + name.len());
        let (count, held) = self.entries.with(|entries| {
            let own = entries.iter().filter(|entry| entry.serial == serial && entry.place == place);
            own.fold((0, 0), |(count, held), entry| (count + 1, held + entry.bytes))
        });
        if count >= MAX_ENTRIES || held + bytes > MAX_BYTES {
            let (id, noun, size) = (owner.id(), self.noun, MAX_BYTES >> 10);
            return Err(Error::Denied(format!(
                "plugin `{id}` may have at most {MAX_ENTRIES} {noun}s, of {size} KiB in all"
            )));
        }
        let gives_way = place == owner.place() && owner.is_optional();
        Ok(Entry { name, value, place, owner, serial, bytes, yields: false, gives_way })
    }

    fn insert(&'static self, entry: Entry<T>) -> Registered {
        let entry = Rc::new(entry);
        self.entries.with(|entries| entries.push(Rc::clone(&entry)));
        let remove = move || self.entries.with(|entries| entries.retain(|other| !Rc::ptr_eq(other, &entry)));
        Registered(Box::new(remove))
    }
}

/// Removes its entry when dropped. It can serve as the `registration` resource of any registry.
#[must_use = "dropping it removes the entry"]
pub struct Registered(Box<dyn Fn()>);

impl Drop for Registered {
    fn drop(&mut self) {
        (self.0)();
    }
}

macro_rules! serves_as_registration {
    ($($interface:ident),+) => {$(
        impl exports::$interface::GuestRegistration for Registered {
            async fn dispose(_: exports::$interface::Registration) {}
        }
    )+};
}

serves_as_registration!(agent_tools, tool_source_registry);
serves_as_registration!(command_registry, llm_registry, loop_registry, prompt_registry, tool_registry);
serves_as_registration!(command_source_registry);
serves_as_registration!(subagent_registry);
