//! A plugin's own folder: append-only journals that survive a crash, and databases.

mod database;
mod frames;
mod journal;

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use rustix::fs::{AtFlags, statat};

pub use self::database::{Database, Statement, Value};
pub use self::frames::MAX_FRAME_TEXT_BYTES;
pub use self::journal::{Access, Journal};
use crate::{Error, Result};

const SURVEY_THREADS: usize = 4;
/// Fewer folders are not worth a thread.
const MIN_SURVEY_SHARE: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub is_directory: bool,
    pub modified_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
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

/// The folders in `path`, in no order, each with the stamp of its `file`. It costs one system call
/// for each, where listing each would cost six.
pub fn survey(root: &Path, path: &str, file: &str) -> Result<Vec<(String, Option<Stamp>)>> {
    let folder = inside(root, path)?;
    inside(root, file)?;
    let surveyed = File::open(&folder).and_then(|handle| {
        let mut found = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            if let (true, Ok(name)) = (entry.file_type()?.is_dir(), entry.file_name().into_string()) {
                found.push((name, None));
            }
        }
        let fill = |share: &mut [(String, Option<Stamp>)]| {
            share.iter_mut().for_each(|(name, found)| *found = stamp(&handle, &[name, "/", file].concat()));
        };
        let share = found.len().div_ceil(SURVEY_THREADS).max(MIN_SURVEY_SHARE);
        std::thread::scope(|threads| {
            let mut shares = found.chunks_mut(share);
            let own = shares.next();
            shares.for_each(|share| drop(threads.spawn(move || fill(share))));
            fill(own.unwrap_or_default());
        });
        Ok(found)
    });
    match surveyed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        surveyed => surveyed.map_err(|error| failure(&folder, error)),
    }
}

fn stamp(folder: &File, path: &str) -> Option<Stamp> {
    let stat = statat(folder, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    let modified_ms = i128::from(stat.st_mtime) * 1000 + i128::from(stat.st_mtime_nsec) / 1_000_000;
    Some(Stamp { size: stat.st_size as u64, modified_ms: modified_ms.try_into().unwrap_or_default() })
}

/// A file, or a folder with all that it holds. What is missing is no error.
pub fn remove(root: &Path, path: &str) -> Result<()> {
    let path = below(root, path)?;
    let removed = path
        .symlink_metadata()
        .and_then(|found| if found.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) });
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failure(&path, error)),
        _ => Ok(()),
    }
}

/// Makes the folder of `file`, and returns how many folders that took.
fn make_folder_for(file: &Path) -> io::Result<usize> {
    let folder = file.parent().unwrap_or(file);
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    Ok(missing)
}

/// As [`inside`], but not the store itself, whose neighbours belong to others.
fn below(root: &Path, path: &str) -> Result<PathBuf> {
    match inside(root, path)? {
        inner if inner == root => {
            Err(Error::Denied(format!("{path:?} is the store itself; name a file in it")))
        }
        inner => Ok(inner),
    }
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
