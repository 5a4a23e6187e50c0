//! What a manifest asks for. A plugin gets what both this and its row allow.

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_config::{FileAccess, Grants};

/// A capability that is left out is asked for whole, by importing it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Asks {
    pub http: Option<Vec<String>>,
    pub files: Option<FileAccess>,
    /// The only imports that it wants granted, the host's among them, for a component that imports
    /// more than it uses. `http` and `files` above count as naming theirs.
    pub import: Option<Vec<String>>,
    /// Grants that a provider defines, which no type shows. They inform, and narrow nothing.
    pub allow: BTreeMap<String, Vec<String>>,
}

impl Asks {
    pub fn merge(&mut self, part: Self) {
        self.http = part.http.or(self.http.take());
        self.files = part.files.or(self.files);
        self.import = part.import.or(self.import.take());
        self.allow.extend(part.allow);
    }

    pub fn covers(&self, interface: &str) -> bool {
        self.import.as_ref().is_none_or(|asked| asked.iter().any(|name| name == interface))
    }

    /// Takes away what `import` leaves out. Origins and writing are checked at each call.
    pub fn narrow(&self, grants: &mut Grants) {
        grants.import.retain(|name| self.covers(name));
        if self.http.is_none() && !self.covers("tenon:host/http") {
            grants.http.clear();
        }
        if self.files.is_none() && !self.covers("tenon:host/files") {
            grants.files = None;
        }
        if !self.covers("tenon:host/settings") {
            grants.settings.clear();
        }
        grants.process &= self.covers("tenon:host/process");
        grants.serve &= self.covers("tenon:host/http-server");
        grants.console &= self.covers("tenon:host/console");
        grants.consent &= self.covers("tenon:host/consent") || self.covers("tenon:host/switches");
        grants.scopes &= self.covers("tenon:kernel/scopes");
        grants.inspect &= self.covers("tenon:kernel/plugins") || self.covers("tenon:host/inspection");
        grants.mount &= self.covers("tenon:kernel/plugins");
    }
}
