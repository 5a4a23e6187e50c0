//! Reading and writing single files within a [`Ceiling`].

mod anchor;
pub(crate) mod location;
mod replace;
mod survey;

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rustix::fs::{AtFlags, FileType};

pub use self::anchor::{Anchor, Purpose, anchor};
use self::location::{Location, Missing};
pub use self::survey::{entries, read_each};
use crate::{Ceiling, Error, Result};

/// The most that one [`read`] returns.
pub const MAX_READ_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    /// Absolute, with links resolved.
    pub path: String,
    pub kind: FileKind,
    pub size: u64,
}

/// Absolute, with `..` and links resolved. It need not exist.
pub fn resolve(ceiling: &Ceiling, path: &str) -> Result<String> {
    Ok(Location::resolve(ceiling, path)?.path().to_string_lossy().into_owned())
}

pub fn stat(ceiling: &Ceiling, path: &str) -> Result<FileInfo> {
    let location = Location::resolve(ceiling, path)?;
    let status = location.status()?;
    Ok(FileInfo {
        path: location.path().to_string_lossy().into_owned(),
        kind: FileKind::of(&status),
        size: status.st_size as u64,
    })
}

/// Shorter than `length` at the end of the file.
pub fn read(ceiling: &Ceiling, path: &str, offset: u64, length: u64) -> Result<Vec<u8>> {
    let location = Location::resolve(ceiling, path)?;
    let (mut file, status) = location.open()?;
    let expected = (status.st_size as u64).saturating_sub(offset).min(length);
    if expected > MAX_READ_BYTES {
        let message = format!("{path}: one read takes {MAX_READ_BYTES} bytes at most; read it in parts");
        return Err(Error::failed("FS_IO", message));
    }
    let mut bytes = Vec::with_capacity(expected as usize);
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.take(length.min(MAX_READ_BYTES)).read_to_end(&mut bytes))
        .map_err(|error| failure(location.path(), error))?;
    Ok(bytes)
}

/// Makes missing folders. Keeps the file's mode and links; a failure keeps its old content.
pub fn write(ceiling: &Ceiling, path: &str, content: &[u8]) -> Result<()> {
    if path.ends_with('/') {
        return Err(not_regular(Path::new(path), FileKind::Directory));
    }
    let location = Location::resolve(ceiling, path)?;
    ceiling.admit_file_write(location.path())?;
    replace::replace(&location, content)
}

pub fn remove(ceiling: &Ceiling, path: &str) -> Result<()> {
    let location = Location::resolve(ceiling, path)?;
    ceiling.admit_file_write(location.path())?;
    location.open()?;
    let folder = location.folder(Missing::Fail)?;
    rustix::fs::unlinkat(folder, location.name(), AtFlags::empty()).map_err(|error| location.fail(error))
}

impl FileKind {
    pub(crate) fn of(status: &rustix::fs::Stat) -> Self {
        match FileType::from_raw_mode(status.st_mode) {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Directory,
            _ => Self::Other,
        }
    }
}

pub(crate) fn failure(path: &Path, error: impl Into<io::Error>) -> Error {
    let (path, error) = (path.display(), error.into());
    match error.kind() {
        io::ErrorKind::NotFound => Error::failed("FS_NOT_FOUND", format!("{path} does not exist")),
        io::ErrorKind::NotADirectory => {
            Error::failed("FS_NOT_FOUND", format!("{path} cannot exist: a part of its path is not a folder"))
        }
        _ => Error::failed("FS_IO", format!("{path}: {error}")),
    }
}

pub(crate) fn not_regular(path: &Path, kind: FileKind) -> Error {
    let what = if kind == FileKind::Directory { "a folder" } else { "a device, pipe or socket" };
    Error::failed("FS_NOT_REGULAR_FILE", format!("{} is {what}, not a regular file", path.display()))
}
