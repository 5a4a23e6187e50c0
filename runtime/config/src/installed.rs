//! Installed plugins. Each component is kept in `installed/ID/` in the home, and the lock file is
//! its row: replacing that one file is what installs, updates or removes it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::disk::{create_folder, forgive_absence, unwritable, write};
use crate::document::{Document, MAX_FILE_BYTES};
use crate::draft::{Draft, Layer};
use crate::dump::Block;
use crate::error::{Error, Location, Result};
use crate::library::{Kind, Library};
use crate::yaml::Node;
use crate::{Composition, Grants, variables};

const LOCK_FILE: &str = "plugins.lock.yml";
const HEADER: &str =
    "# Written by `tenon plugin add` and `remove`. To change one of these rows, use a patch.\n";
const MAX_ID_BYTES: usize = 64;

/// What a person agreed to when a plugin was installed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    /// Where it came from, for people. Nothing is fetched from there again.
    pub source: String,
    pub version: Option<String>,
    /// What the plugin asked for.
    pub grants: Grants,
    /// What the person added to that.
    pub extra_grants: Grants,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installed {
    pub digest: String,
    pub terms: Terms,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Lock {
    plugins: BTreeMap<String, Installed>,
}

impl Terms {
    pub fn all_grants(&self) -> Grants {
        self.grants.clone().joined(&self.extra_grants)
    }
}

/// `sha256:` and 64 hexadecimal digits.
pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

pub fn is_digest(text: &str) -> bool {
    let is_hex = |hex: &str| hex.len() == 64 && hex.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    text.strip_prefix("sha256:").is_some_and(is_hex)
}

impl Library {
    /// By id.
    pub fn installed(&self) -> Result<BTreeMap<String, Installed>> {
        let Some(Document { root, .. }) = Document::read_if_present(&self.lock_file())? else {
            return Ok(BTreeMap::new());
        };
        let Lock { plugins } = root.read()?;
        // Both become parts of a path.
        match plugins.iter().find(|(id, plugin)| !is_id(id) || !is_digest(&plugin.digest)) {
            Some((id, _)) => Err((root.at.error(format_args!("the id or digest of {id:?} is malformed")))
                .fix("delete its entry, and add the plugin again")),
            None => Ok(plugins),
        }
    }

    /// Installs `wasm` under `id`, in place of any plugin installed there, and returns its file.
    /// The caller has a person's consent. Other files in that file's folder last until `uninstall`.
    pub fn install(&self, id: &str, wasm: &[u8], terms: Terms) -> Result<PathBuf> {
        let _turn = self.take_turn()?;
        self.check_install(id, &terms)?;
        let (mut plugins, digest) = (self.installed()?, digest_of(wasm));
        let file = self.installed_file(id, &digest);
        write(&file, wasm)?;
        let replaced = plugins.insert(id.to_owned(), Installed { digest, terms });
        self.save(&plugins)?;
        if let Some(old) = replaced.map(|old| self.installed_file(id, &old.digest)).filter(|old| *old != file)
        {
            forgive_absence(&old, fs::remove_file(&old))?;
        }
        Ok(file)
    }

    /// Refuses what `install` would, so that nobody is asked in vain. No launch may fail on the row.
    pub fn check_install(&self, id: &str, terms: &Terms) -> Result<()> {
        if !is_id(id) {
            return Err(Error::new(format_args!("{id:?} cannot be a plugin's id"))
                .fix(format_args!("pick one of up to {MAX_ID_BYTES} ASCII letters, digits, `-` and `_`")));
        }
        Grants::from_json(&json!(terms.all_grants()).to_string())?;
        if self.installed()?.contains_key(id) {
            return Ok(());
        }
        for profile in self.names(Kind::Profile) {
            if let Some(Draft { at, .. }) = self.patched(&profile)?.drafts().find(|draft| draft.id == id) {
                return Err(Error::new(format_args!("the row `{id}` already exists, from {at}"))
                    .fix("install the plugin under another id"));
            }
        }
        Ok(())
    }

    /// What the plugin wrote to its own store is kept.
    pub fn uninstall(&self, id: &str) -> Result<()> {
        let _turn = self.take_turn()?;
        let mut plugins = self.installed()?;
        if plugins.remove(id).is_none() {
            let error = Error::unknown("installed plugin", id, plugins.keys());
            return Err(if plugins.is_empty() { error.fix("none is installed") } else { error });
        }
        self.save(&plugins)?;
        let folder = self.installed_folder().join(id);
        forgive_absence(&folder, fs::remove_dir_all(&folder))
    }

    /// Fails if a profile does not compose, as when a patch names a row that has gone.
    pub fn check_patches(&self) -> Result<()> {
        self.names(Kind::Profile).iter().try_for_each(|profile| self.patched(profile).map(drop))
    }

    pub fn installed_file(&self, id: &str, digest: &str) -> PathBuf {
        self.installed_folder().join(id).join(format!("{}.wasm", digest.trim_start_matches("sha256:")))
    }

    pub(crate) fn installed_rows(&self) -> Result<Vec<Draft>> {
        let at = Location::whole(&self.lock_file().to_string_lossy());
        let row = |(id, Installed { digest, terms }): (String, Installed)| {
            let name = self.installed_file(&id, &digest).to_string_lossy().into_owned();
            let row = json!({ "id": id, "name": name, "digest": digest, "grants": terms.all_grants() });
            // A plugin chose some of these words, so none may read a variable.
            let node = Node::parse(&at.file, &variables::escape(&without_defaults(row).to_string()))?;
            let mut draft = Draft::parse(&node, Layer { folder: None, builtin_plugins: &[] })?;
            draft.at = at.clone();
            Ok(draft)
        };
        self.installed()?.into_iter().map(row).collect()
    }

    pub(crate) fn patched(&self, profile: &str) -> Result<Composition> {
        let mut composition = Composition::load(self.clone(), profile)?;
        composition.patch(None, &[])?;
        Ok(composition)
    }

    fn save(&self, plugins: &BTreeMap<String, Installed>) -> Result<()> {
        let entries = plugins.iter().map(|(id, plugin)| (id.clone(), without_defaults(json!(plugin))));
        let node = Node::parse(LOCK_FILE, &Value::from_iter(entries).to_string())?;
        let text = format!("{HEADER}plugins:{}", Block(&node, 2));
        // A lock that could not be read back would stop every launch.
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::new(format_args!("{LOCK_FILE} would be over 1 MiB")).fix("grant less"));
        }
        Node::parse(LOCK_FILE, &text)?.read::<Lock>()?;
        write(&self.lock_file(), text.as_bytes())
    }

    /// Keeps other processes from changing the lock file until it is dropped.
    fn take_turn(&self) -> Result<File> {
        let folder = self.installed_folder();
        let turn = create_folder(&folder).and_then(|()| File::open(&folder));
        turn.and_then(|turn| turn.lock().map(|()| turn)).map_err(|error| unwritable(&folder, error))
    }

    fn lock_file(&self) -> PathBuf {
        self.home.join(LOCK_FILE)
    }

    fn installed_folder(&self) -> PathBuf {
        self.home.join("installed")
    }
}

fn is_id(text: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Leaves out each field that is null, false or empty.
pub(crate) fn without_defaults(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let defaults = [Value::Null, json!(false), json!([]), json!({})];
    let fields = fields.into_iter().map(|(key, value)| (key, without_defaults(value)));
    fields.filter(|(_, value)| !defaults.contains(value)).collect()
}
