//! A plugin's own folder: append-only journals that survive a crash.

mod frames;
mod journal;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

pub use self::frames::MAX_FRAME_TEXT_BYTES;
pub use self::journal::{Access, Journal};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub is_directory: bool,
    pub modified_ms: u64,
}

/// Ordered by name. Empty if the folder does not exist.
pub fn entries(root: &Path, path: &str) -> Result<Vec<Entry>> {
    let folder = inside(root, path)?;
    let listing = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.map_err(|error| failure(&folder, error))?,
    };
    let mut entries = Vec::new();
    for entry in listing {
        match entry.and_then(|entry| describe(&entry)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {} // removed since it was listed
            entry => entries.push(entry.map_err(|error| failure(&folder, error))?),
        }
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn describe(entry: &std::fs::DirEntry) -> io::Result<Entry> {
    let metadata = entry.metadata()?;
    Ok(Entry {
        name: entry.file_name().to_string_lossy().into_owned(),
        is_directory: metadata.is_dir(),
        modified_ms: metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
    })
}

/// Checking the name is enough, since plugins have no way to make a link in a store.
fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    if Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(root.join(path));
    }
    Err(Error::Denied(format!("{path:?} is outside the plugin's store; use a relative path without `..`")))
}

fn failure(path: &Path, error: io::Error) -> Error {
    let code = match error.kind() {
        io::ErrorKind::NotFound => "NOT_FOUND",
        io::ErrorKind::AlreadyExists => "ALREADY_EXISTS",
        io::ErrorKind::InvalidData => "CORRUPT",
        _ => "IO",
    };
    Error::failed(code, format!("{}: {error}", path.display()))
}
