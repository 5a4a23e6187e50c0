//! Finding, reading and replacing the user's files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The files in `path`'s folder that have its name, in any case and with `.yaml` or `.yml`. Sorted.
pub(crate) fn spellings(path: &Path) -> Vec<PathBuf> {
    let name_of = |path: &Path| Some(path.file_name()?.to_str()?.to_lowercase().replace(".yaml", ".yml"));
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok());
    let siblings = siblings.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = siblings.filter(|sibling| name_of(sibling) == name_of(path)).collect();
    found.sort();
    found
}

/// `path`, however its name is spelt. Of two such files one would be ignored, which is an error.
pub(crate) fn as_saved(path: PathBuf) -> Result<PathBuf> {
    match &spellings(&path)[..] {
        [] => Ok(path),
        [only] => Ok(only.clone()),
        [one, other, ..] => {
            let both = format_args!("{} and {} go by one name", one.display(), other.display());
            Err(Error::new(both).fix("merge them, or rename one"))
        }
    }
}

/// A link may lead to a pipe or a device, which would block, never end, or eat the user's input.
pub(crate) fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let irregular = || io::Error::other("it is not a regular file");
    if !fs::metadata(path)?.is_file() {
        return Err(irregular());
    }
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(irregular());
    }
    let mut bytes = Vec::new();
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is over {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// The file has its old content or the new, even after a crash. A folder that it needs is made private.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}

/// For a file in the home directory.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    replace_file(path, content).map_err(|error| unwritable(path, error))
}

pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn forgive_absence(path: &Path, removed: io::Result<()>) -> Result<()> {
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unwritable(path, error)),
        _ => Ok(()),
    }
}

pub(crate) fn unwritable(path: &Path, error: io::Error) -> Error {
    Error::new(format_args!("cannot change {}: {error}", path.display()))
        .fix("check that TENON_HOME is writable and has room")
}
