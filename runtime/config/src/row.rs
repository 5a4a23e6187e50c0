//! A row: one plugin to mount, with its configuration, grants and budget.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::settings::{Content, SettingsFile, SettingsGrant};

pub const MAX_COMPONENT_MB: u64 = 256;

/// A row after every layer is applied, variables are expanded and default grants are added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub id: String,
    pub source: Source,
    pub config: serde_json::Value,
    pub grants: Grants,
    /// Events that are refused, not skipped, while this row is not active. With
    /// `tenon:kernel/app` among them, nothing starts without the row.
    pub required: Vec<String>,
    /// Lower runs earlier among the listeners of an event. Overrides the manifest's.
    pub priority: Option<i32>,
    pub budget: Budget,
    /// It gives way to other rows, and waits without a warning for a service that none provides.
    pub optional: bool,
    /// Only configuration sets it, so a child plugin has none.
    pub widen: crate::Widenings,
    /// The built-in plugin that runs in its place if its file is a plain component.
    pub adapter: Option<String>,
    /// The files of its `settings` grant, as they were when it was composed.
    pub settings: Vec<SettingsFile>,
}

impl Row {
    /// Mounted by a plugin. No configured id has a `/`.
    pub fn is_child(&self) -> bool {
        self.id.contains('/')
    }

    /// Whether any of its settings files is in effect.
    pub fn has_settings(&self) -> bool {
        self.settings.iter().any(|file| matches!(file.content, Content::Text(_) | Content::Unreadable(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A plugin inside the binary, by name.
    Builtin(String),
    File(PathBuf),
    /// A file that may be loaded only while it has the content that the user trusted or installed.
    Pinned {
        path: PathBuf,
        sha256: String,
    },
}

impl Default for Source {
    fn default() -> Self {
        Self::Builtin(String::new())
    }
}

/// What a row allows. Interfaces are named without a version, as in `acme:notes/store`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grants {
    /// Services it may call, events it may emit and callbacks it may invoke.
    pub import: Vec<String>,
    /// Services and callbacks it may export, and waterfalls that it ends.
    pub provide: Vec<String>,
    /// Events it may listen to.
    pub listen: Vec<String>,
    /// File access and search, within the ceiling of the scope that it is lent.
    pub files: Option<FileAccess>,
    /// Configuration files that it is handed. Those of the project need the user's trust.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<SettingsGrant>,
    /// Sandboxed commands, within the ceiling of the scope that it is lent.
    pub process: bool,
    pub http: Vec<HttpGrant>,
    /// One listening socket.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub serve: bool,
    /// Standard streams and signals.
    pub console: bool,
    /// It may put questions to the person, answer for them, and so widen scopes.
    pub consent: bool,
    /// A folder of the home directory to use as its store, in place of a private one.
    pub store: Option<String>,
    /// Its own scope carries the launch's ceiling, and it may open presets.
    pub scopes: bool,
    /// It may list the mounted plugins.
    pub inspect: bool,
    /// It may mount child plugins, with no more than its own grants.
    pub mount: bool,
    /// Grants that a provider defines and checks, such as `append: ["todo/*"]`.
    pub allow: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileAccess {
    Read,
    Write,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a URL, or `{ origin, secret, header }`")]
pub enum HttpGrant {
    Origin(String),
    /// The host sets `header` from the environment variable `secret` on requests to `origin`.
    WithSecret {
        origin: String,
        secret: String,
        header: String,
    },
}

impl HttpGrant {
    /// As an `Origin`, it stands for every origin on a public address. No secret can be bound to it.
    pub const PUBLIC: &str = "public";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Budget {
    /// Linear memory. The host holds as much again on the plugin's behalf, as blobs and messages.
    pub memory_mb: u32,
    /// Time spent computing without waiting for anything.
    pub cpu_ms: u32,
    pub handles: u32,
    /// Calls to other plugins in flight at once.
    pub calls: u32,
    /// One call's arguments or result. An eighth of the memory at most.
    pub message_mb: u32,
    /// How long calls in flight may delay unloading.
    pub drain_ms: u32,
}

impl Budget {
    /// The lower of each limit.
    pub fn within(self, most: Self) -> Self {
        Self {
            memory_mb: self.memory_mb.min(most.memory_mb),
            cpu_ms: self.cpu_ms.min(most.cpu_ms),
            handles: self.handles.min(most.handles),
            calls: self.calls.min(most.calls),
            message_mb: self.message_mb.min(most.message_mb),
            drain_ms: self.drain_ms.min(most.drain_ms),
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { memory_mb: 256, cpu_ms: 5_000, handles: 10_000, calls: 1_024, message_mb: 16, drain_ms: 5_000 }
    }
}
