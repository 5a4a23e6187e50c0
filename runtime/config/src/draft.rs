//! A row while layers still apply to it: its fields as they were written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::error::{Error, Location, Result};
use crate::library::is_name;
use crate::row::{Budget, Grants, Row, Source};
use crate::variables::Environment;
use crate::yaml::{Entry, Node, Value};
use crate::{Sandbox, SettingsGrant, grants, is_digest, widening};

/// The keys of a row, in the order that a dump prints them.
pub(crate) const ROW_KEYS: [&str; 12] = [
    "id",
    "name",
    "digest",
    "disabled",
    "if-configured",
    "optional",
    "config",
    "grants",
    "widen",
    "required",
    "priority",
    "budget",
];

/// The id of the row that shapes the launch's ceiling and is never mounted.
const SANDBOX: &str = "sandbox";

/// The file that a field comes from.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub folder: Option<&'a PathBuf>,
    pub builtin_plugins: &'a [&'a str],
}

#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub id: String,
    pub at: Location,
    /// The files that changed it since, in order.
    pub changed_by: Vec<Arc<str>>,
    fields: Vec<Entry>,
    /// The folder of the file that last set `name`.
    folder: Option<PathBuf>,
}

impl Draft {
    pub fn sandbox() -> Self {
        Self::empty(SANDBOX, Location::whole("the launcher"))
    }

    pub fn is_sandbox(&self) -> bool {
        self.id == SANDBOX
    }

    pub fn from_file(id: &str, path: &str, at: Location) -> Self {
        let value = Value::Scalar { text: crate::variables::escape(path), plain: false };
        let name = Entry { key: "name".into(), at: at.clone(), node: Node { at: at.clone(), value } };
        Self { fields: vec![name], ..Self::empty(id, at) }
    }

    pub fn parse(node: &Node, layer: Layer) -> Result<Self> {
        const SHAPE: &str = "`{ id: weather, name: ./weather.wasm }`";
        let entries = node.entries(&ROW_KEYS, SHAPE)?;
        let (Some(id), Some(_)) = (node.get("id"), node.get("name")) else {
            return Err(node
                .at
                .error("a row needs an `id` and a `name`")
                .fix(format!("write it as {SHAPE}")));
        };
        if !is_name(id.text()?) {
            return Err(id.expected("an id", "letters, digits, `-` and `_`"));
        }
        let mut draft = Self::empty(id.text()?, node.at.clone());
        draft.set(entries, layer)?;
        Ok(draft)
    }

    fn empty(id: &str, at: Location) -> Self {
        Self { id: id.to_owned(), at, changed_by: Vec::new(), fields: Vec::new(), folder: None }
    }

    /// Each entry replaces its field whole.
    pub fn set(&mut self, entries: &[Entry], layer: Layer) -> Result<()> {
        for entry in entries.iter().filter(|entry| entry.key != "id") {
            self.check(entry, layer).map_err(|error| error.or_under(&entry.key))?;
            if entry.key == "name" {
                self.folder = layer.folder.cloned();
            }
            self.fields.retain(|field| field.key != entry.key);
            self.fields.push(entry.clone());
        }
        Ok(())
    }

    /// Takes another id, if it is optional.
    pub fn step_aside(&mut self) -> bool {
        let is_optional = self.field("optional").is_some_and(|node| node.read().unwrap_or(false));
        if is_optional {
            self.id.insert_str(0, "optional-");
        }
        is_optional
    }

    pub fn field(&self, key: &str) -> Option<&Node> {
        self.fields.iter().find(|field| field.key == key).map(|field| &field.node)
    }

    /// Finds a mistake even in a row that is disabled, or a field that a later layer replaces.
    fn check(&self, Entry { key, at, node }: &Entry, layer: Layer) -> Result<()> {
        if self.is_sandbox() && key != "config" {
            let fix = "to run commands with no sandbox, pass --permission danger-full-access";
            return Err(at.error("the `sandbox` row takes only `config`").fix(fix));
        }
        match key.as_str() {
            _ if node.has_variables() => Ok(()),
            "name" if layer.folder.is_some() => check_name(node, layer.builtin_plugins),
            "digest" => read_digest(node).map(drop),
            "disabled" | "if-configured" | "optional" => node.read::<bool>().map(drop),
            "config" if self.is_sandbox() => node.read::<Sandbox>().map(drop),
            "grants" => grants::read(node).map(drop),
            "widen" => widening::read(node).map(drop),
            "required" => grants::read_interfaces(node).map(drop),
            "priority" => node.read::<Option<i32>>().map(drop),
            "budget" => node.read::<Budget>().map(drop),
            _ => Ok(()),
        }
    }

    /// The row to mount, or `None` if it is disabled.
    pub fn resolve(&self, default_grants: &Grants, environment: Environment) -> Result<Option<Row>> {
        if self.is_sandbox() || self.read("disabled", environment)? {
            return Ok(None);
        }
        let name: String = self.read("name", environment)?;
        let file = plugin_file(self.folder.as_deref(), &name);
        let source = match (file, self.read_with("digest", environment, read_digest)?) {
            (Some(path), Some(digest)) => Source::Pinned { path, sha256: digest.replace("sha256:", "") },
            (Some(path), None) => Source::File(path),
            (None, None) => Source::Builtin(name),
            (None, Some(_)) => {
                return Err(self.at.error("a built-in plugin has no `digest`").fix("set `digest: null`"));
            }
        };
        Ok(Some(Row {
            id: self.id.clone(),
            source,
            config: self.read("config", environment)?,
            grants: self.read_with("grants", environment, grants::read)?.joined(default_grants),
            required: self.read_with("required", environment, grants::read_interfaces)?,
            priority: self.read("priority", environment)?,
            budget: self.read("budget", environment)?,
            optional: self.read("optional", environment)?,
            widen: self.read_with("widen", environment, widening::read)?,
            ..Row::default()
        }))
    }

    /// Empty if the row is disabled. A mistake shows when the row is resolved.
    pub fn settings_grants(&self, environment: Environment) -> Vec<SettingsGrant> {
        let granted = self.field("grants").and_then(|grants| grants.get("settings"));
        let granted = granted.filter(|_| self.read("disabled", environment).is_ok_and(|off: bool| !off));
        granted.and_then(|node| node.expanded(environment).ok()?.read().ok()).unwrap_or_default()
    }

    pub fn read<T: DeserializeOwned + Default>(&self, key: &str, environment: Environment) -> Result<T> {
        self.read_with(key, environment, Node::read)
    }

    fn read_with<T: Default>(
        &self,
        key: &str,
        environment: Environment,
        read: fn(&Node) -> Result<T>,
    ) -> Result<T> {
        let Some(node) = self.field(key) else { return Ok(T::default()) };
        node.expanded(environment).and_then(|node| read(&node)).map_err(|error| error.or_under(key))
    }
}

fn check_name(node: &Node, builtin_plugins: &[&str]) -> Result<()> {
    let name = node.text()?;
    if is_path(name) || builtin_plugins.contains(&name) {
        return Ok(());
    }
    Err(Error::unknown("built-in plugin", name, builtin_plugins).or_at(&node.at))
}

fn read_digest(node: &Node) -> Result<Option<String>> {
    match node.read::<Option<String>>()?.map(|digest| digest.to_ascii_lowercase()) {
        Some(digest) if !is_digest(&digest) => Err(node.expected("a digest", "`sha256:` and 64 hex digits")),
        digest => Ok(digest),
    }
}

/// The file that a row's `name` stands for, unless it names a built-in plugin.
pub(crate) fn plugin_file(folder: Option<&Path>, name: &str) -> Option<PathBuf> {
    is_path(name).then(|| folder.unwrap_or(Path::new("")).join(name).components().collect())
}

fn is_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".wasm")
}
