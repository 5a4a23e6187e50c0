//! For callers that do their own file operations, as WASI does.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, FileType};

use super::location::{Location, Missing};
use super::{FileKind, not_regular};
use crate::{Ceiling, Error, Result};

/// An open folder and one name in it. An operation on that name stays within the ceiling as long
/// as it follows no link.
pub struct Anchor {
    pub folder: File,
    pub name: String,
    pub path: PathBuf,
}

/// Admits a path in the workspace, which need not exist. `follow` is about a link at its end.
pub fn anchor(ceiling: &Ceiling, path: &Path, follow: bool, write: bool) -> Result<Anchor> {
    let location = if follow { Location::resolve(ceiling, path)? } else { Location::entry(ceiling, path)? };
    let path = location.path().to_owned();
    let denied = |why: &str| Err(Error::Denied(format!("the sandbox denied {}: {why}", path.display())));
    if !path.starts_with(&ceiling.workspace) {
        return denied("it is outside the workspace");
    }
    if write {
        ceiling.admit_file_write(&path)?;
        // Renaming such a folder would bring that into view.
        if ceiling.hidden.iter().any(|hidden| hidden.starts_with(&path)) {
            return denied("it holds something hidden");
        }
    }
    let Some(name) = location.name().to_str() else { return denied("its name is not UTF-8") };
    let folder = location.folder(Missing::Fail)?;
    location.refuse_process_files(&folder)?;
    if let Ok(status) = rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)
        && FileKind::of(&status) == FileKind::Other
        && FileType::from_raw_mode(status.st_mode) != FileType::Symlink
    {
        return Err(not_regular(&path, FileKind::Other));
    }
    Ok(Anchor { folder: folder.into(), name: name.to_owned(), path })
}

impl Anchor {
    pub fn rename(&self, to: &Self) -> io::Result<()> {
        Ok(rustix::fs::renameat(&self.folder, &self.name, &to.folder, &to.name)?)
    }
}
