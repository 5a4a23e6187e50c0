//! Where bundles, profiles and presets are found: the home directory first, then the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;

use crate::disk::{as_saved, spellings};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::yaml::Node;

#[derive(Clone)]
pub struct Library {
    /// The built-in files: each one's path under `presets/`, and its text.
    pub files: &'static [(&'static str, &'static str)],
    /// The names of the built-in plugins.
    pub plugins: Vec<&'static str>,
    pub home: PathBuf,
}

/// A subcommand that stands for a profile.
#[derive(Clone, Debug, Deserialize)]
pub struct Alias {
    pub profile: String,
    pub about: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Bundle,
    Profile,
    Preset,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Bundle => "bundle",
            Self::Profile => "profile",
            Self::Preset => "preset",
        }
    }

    fn builtin_folder(self) -> &'static str {
        match self {
            Self::Bundle => "bundles/",
            Self::Profile => "profiles/",
            Self::Preset => "agents/",
        }
    }
}

impl Library {
    pub fn aliases(&self) -> Result<BTreeMap<String, Alias>> {
        self.builtin("commands.yml")?.map_or(Ok(BTreeMap::new()), |document| document.root.read())
    }

    /// The built-in plugin that runs in the place of a plain component.
    pub fn adapter(&self) -> Result<Option<String>> {
        self.builtin("adapter.yml")?.map(|document| document.root.read()).transpose()
    }

    /// The profile that the subcommand `name` stands for. One of two words, such as `session replay`,
    /// comes first, and takes its second word from `rest`. The error for an unknown one also suggests the
    /// caller's `other_commands`.
    pub fn profile_for(
        &self,
        name: &str,
        rest: &mut Vec<String>,
        other_commands: fn() -> Vec<String>,
    ) -> Result<String> {
        let mut aliases = self.aliases()?;
        if let Some(alias) = rest.first().and_then(|word| aliases.remove(&format!("{name} {word}"))) {
            rest.remove(0);
            return Ok(alias.profile);
        }
        if let Some(alias) = aliases.remove(name) {
            return Ok(alias.profile);
        }
        let known: BTreeSet<String> = aliases.into_keys().chain(other_commands()).collect();
        Err(Error::unknown("command", name, known))
    }

    /// Whether the user has a file that takes the place of the built-in profile.
    pub fn has_own_profile(&self, name: &str) -> bool {
        !spellings(&self.folder(Kind::Profile).join(format!("{name}.yml"))).is_empty()
    }

    pub fn preset_names(&self) -> Vec<String> {
        self.names(Kind::Preset).into_iter().collect()
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Result<Document> {
        let unknown = || Error::unknown(kind.noun(), name, self.names(kind));
        if !is_name(name) {
            return Err(unknown());
        }
        let path = self.folder(kind).join(format!("{name}.yml"));
        // Names are given by hand here, so `Mine` and `mine` may be two.
        let path = if path.exists() { path } else { as_saved(path)? };
        match Document::read_if_present(&path)? {
            Some(document) => Ok(document),
            None => self.builtin(&format!("{}{name}.yml", kind.builtin_folder()))?.ok_or_else(unknown),
        }
    }

    pub(crate) fn names(&self, kind: Kind) -> BTreeSet<String> {
        let builtin = self.files.iter().filter_map(|(path, _)| path.strip_prefix(kind.builtin_folder()));
        let own = fs::read_dir(self.folder(kind)).into_iter().flatten().flatten();
        (builtin.map(str::to_owned).chain(own.filter_map(|entry| entry.file_name().into_string().ok())))
            .filter_map(|file| {
                let (name, ending) = file.rsplit_once('.')?;
                (is_name(name) && ["yml", "yaml"].contains(&&*ending.to_lowercase())).then(|| name.to_owned())
            })
            .collect()
    }

    pub(crate) fn builtin(&self, path: &str) -> Result<Option<Document>> {
        let Some((_, text)) = self.files.iter().find(|(known, _)| *known == path) else { return Ok(None) };
        Ok(Some(Document { root: Node::parse(&format!("presets/{path}"), text)?, folder: None }))
    }

    pub(crate) fn folder(&self, kind: Kind) -> PathBuf {
        self.home.join(format!("{}s", kind.noun()))
    }
}

/// Names and ids become file names, so they hold nothing that a path could misread.
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_character)
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}
