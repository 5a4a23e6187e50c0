//! A source, its component and its grants, bound together so that a yes to one is a yes to exactly that.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tenon_config::{Budget, Grants, Library, Row, Wording};
use tenon_os::{Error, Result};

use super::wit::Language;
use crate::fiber::Fiber;
use crate::host::consent::wording::visible;
use crate::host::{Blob, compiler};
use crate::scope::Scope;
use crate::shared::Core;

const MAX_SOURCE_BYTES: usize = 64 << 10;
const MAX_GRANTS_BYTES: usize = 4 << 10;
const MAX_DIAGNOSTICS: usize = 10;
const MAX_NAME_BYTES: usize = 48;

pub struct Draft {
    pub name: String,
    pub language: Language,
    pub source: String,
    pub component: Blob,
    /// As wished for, without the defaults.
    pub grants: Grants,
    /// What those add to the defaults, in plain words.
    pub powers: Vec<String>,
    /// The place for which a person has agreed to it.
    pub agreed_at: Mutex<Option<u64>>,
    pub is_installed: AtomicBool,
    defaults: Grants,
}

pub fn library(core: &Core) -> Result<&Library> {
    core.library.get().ok_or_else(|| Error::Unavailable("this host makes no plugins from source".into()))
}

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::failed("INVALID_ROW", why.to_string())
}

impl Draft {
    pub async fn build(
        core: &Arc<Core>,
        parent: &Arc<Fiber>,
        name: String,
        (language, source): (Language, String),
        grants: &str,
    ) -> Result<Self> {
        parent.require(parent.row.grants.mount, "mount plugins", "mount: true")?;
        check_name(&name)?;
        if source.len() > MAX_SOURCE_BYTES {
            return Err(invalid(format!("the source is over {} KiB; split it up", MAX_SOURCE_BYTES >> 10)));
        }
        let (library, grants) = (library(core)?, read_grants(grants)?);
        let (defaults, wording) =
            (library.default_grants().map_err(invalid)?, Wording::load(library).map_err(invalid)?);
        let (mut powers, given) = (wording.powers(&grants), wording.powers(&defaults));
        powers.retain(|power| !given.contains(power));
        let compiled =
            compiler::compile(core.clone(), parent.clone(), language, name.clone(), source.clone());
        let component = compiled.await?.map_err(|diagnostics| {
            let lines: Vec<_> = diagnostics.iter().take(MAX_DIAGNOSTICS).map(ToString::to_string).collect();
            Error::failed("COMPILE_FAILED", lines.join("\n"))
        })?;
        let (agreed_at, is_installed) = Default::default();
        Ok(Self { name, language, source, component, grants, powers, agreed_at, is_installed, defaults })
    }

    pub fn digest(&self) -> String {
        format!("{:x}", Sha256::digest(&self.source))
    }

    pub fn needs_consent(&self) -> bool {
        !self.powers.is_empty() && self.agreed_at.lock().is_none()
    }

    pub fn row(&self, parent: &Fiber, scope: &Scope, budget: &str) -> Result<Row> {
        if !self.powers.is_empty() && *self.agreed_at.lock() != Some(scope.place.id()) {
            return Err(Error::Denied(format!("no person has agreed to the grants of `{}` here", self.name)));
        }
        let budget: Budget = serde_json::from_str(budget).map_err(invalid)?;
        Ok(Row {
            id: format!("{}/{}", parent.row.id, self.name),
            grants: self.grants.clone().joined(&self.defaults),
            budget: budget.within(parent.row.budget),
            ..Row::default()
        })
    }

    /// The powers come last, where no length of source can push them off the screen.
    pub fn presentation(&self) -> String {
        let mut lines = vec![format!("The plugin `{}` was written in this session:", self.name)];
        lines.extend(self.source.lines().map(|line| format!("  | {}", visible(&line.replace('\t', "    ")))));
        lines.push(format!("That is {} lines, with the SHA-256 {}.", lines.len() - 1, self.digest()));
        lines.push("It may add tools, prompt sections and commands of its own.".to_owned());
        lines.extend(self.powers.iter().map(|power| format!("It may {}.", visible(power))));
        lines.join("\n")
    }
}

/// It is to name a folder, a row and a package in any language.
pub fn check_name(name: &str) -> Result<()> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9'));
    let fits = name.len() <= MAX_NAME_BYTES && name.starts_with(|it: char| it.is_ascii_lowercase());
    if fits && name.split(['-', '_']).all(is_word) {
        return Ok(());
    }
    Err(invalid(format!(
        "a name is up to {MAX_NAME_BYTES} lower-case letters, digits, `-` and `_`, a letter first"
    )))
}

fn read_grants(json: &str) -> Result<Grants> {
    if json.len() > MAX_GRANTS_BYTES {
        return Err(invalid(format!("the grants are over {MAX_GRANTS_BYTES} bytes; ask for fewer")));
    }
    let grants = Grants::from_json(json).map_err(invalid)?;
    // With these it could answer for the person, step outside its agent, or reach Tenon's own files.
    let withheld = [
        ("consent", grants.consent),
        ("settings", !grants.settings.is_empty()),
        ("console", grants.console),
        ("mount", grants.mount),
        ("scopes", grants.scopes),
        ("serve", grants.serve),
        ("store", grants.store.is_some()),
    ];
    match withheld.iter().find(|(_, is_wanted)| *is_wanted) {
        Some((grant, _)) => {
            Err(Error::Denied(format!("`{grant}` is never granted to a plugin written in a session")))
        }
        None => Ok(grants),
    }
}
