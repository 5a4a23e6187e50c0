//! A project's patch. It is a stranger's until the user trusts it, so each file is read once, and
//! what is shown, compared and applied is that one reading.

mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::disk::{read_regular, spellings};
use crate::document::{Document, MAX_FILE_BYTES};
use crate::draft::plugin_file;
use crate::error::{Error, Result};
use crate::row::MAX_COMPONENT_MB;
use crate::yaml::Node;

const MAX_PLUGIN_FILES: usize = 64;

/// The SHA-256 of each file that has a say in what a project does. Trust is given to these.
pub type Digests = BTreeMap<PathBuf, String>;

pub struct Project {
    pub(crate) path: PathBuf,
    pub(crate) patch: Document,
    digests: Digests,
}

impl Project {
    /// Where a project keeps its patch.
    pub const PATCH: &str = ".tenon/patch.yml";

    /// The patch of the project in `folder`, however its name is spelt. It need not exist.
    pub fn locate(folder: &Path) -> PathBuf {
        let usual = folder.join(Self::PATCH);
        if usual.exists() { usual } else { spellings(&usual).pop().unwrap_or(usual) }
    }

    /// Reads the patch and every plugin file that it names. With `trusted`, the first file that
    /// differs is an error, before anything that it names is opened.
    pub fn read(path: &Path, trusted: Option<&Digests>) -> Result<Self> {
        let mut digests = Digests::new();
        let mut take = |path: &Path, limit| {
            let bytes = read_regular(path, limit)
                .map_err(|error| Error::new(format_args!("cannot read {}: {error}", path.display())))?;
            let digest = format!("{:x}", Sha256::digest(&bytes));
            if trusted.is_some_and(|trusted| trusted.get(path) != Some(&digest)) {
                return Err(Error::new(format_args!("{} has changed", path.display())));
            }
            digests.insert(path.to_owned(), digest);
            Ok(bytes)
        };
        let patch = Document::parse(path, &take(path, MAX_FILE_BYTES)?)?;
        for file in plugin_files(&patch)? {
            take(&file, MAX_COMPONENT_MB << 20)?;
        }
        Ok(Self { path: path.to_owned(), patch, digests })
    }

    pub fn digests(&self) -> &Digests {
        &self.digests
    }
}

/// Those of disabled rows too, since a variable or a later layer can enable them.
fn plugin_files(patch: &Document) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for name in rows_of(&patch.root)?.into_iter().filter_map(|(_, row)| row.get("name")) {
        if name.text()?.contains("${") {
            let fix = "write the path out, so that the file which is trusted is the one that runs";
            return Err(name.at.error("a project's patch cannot name a plugin with a variable").fix(fix));
        }
        files.extend(plugin_file(patch.folder.as_deref(), name.text()?));
        if files.len() > MAX_PLUGIN_FILES {
            let limit = format!("a project's patch may name {MAX_PLUGIN_FILES}");
            return Err(name.at.error("too many plugin files").fix(limit));
        }
    }
    Ok(files)
}

/// Each row that a patch changes or adds. One that it adds comes with the change that inserts it.
fn rows_of(patch: &Node) -> Result<Vec<(Option<&Node>, &Node)>> {
    const SHAPE: &str = "`- id: ROW`, one for each row";
    let mut rows = Vec::new();
    for change in patch.items(SHAPE)? {
        match change.get("insert") {
            Some(added) => rows.extend(added.items(SHAPE)?.iter().map(|row| (Some(change), row))),
            None => rows.push((None, change)),
        }
    }
    Ok(rows)
}
