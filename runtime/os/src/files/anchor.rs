//! For callers that do their own file operations, as WASI does.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::FileKind;
use super::location::{Location, Missing};
use crate::{Ceiling, Error, Result};

/// What is to be done at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Learn what is there, without opening it.
    Look,
    Read,
    Write,
    /// Make, remove or rename the name itself.
    Arrange,
}

/// An open folder and one name in it. An operation on that name stays within the ceiling as long
/// as it follows no link.
pub struct Anchor {
    pub folder: File,
    pub name: String,
    pub path: PathBuf,
}

/// Admits a path in the workspace, which need not exist. `follow` is about a link at its end.
pub fn anchor(ceiling: &Ceiling, path: &Path, follow: bool, purpose: Purpose) -> Result<Anchor> {
    let location = if follow { Location::resolve(ceiling, path)? } else { Location::entry(ceiling, path)? };
    let path = location.path().to_owned();
    let denied = |why: &str| Err(Error::Denied(format!("the sandbox denied {}: {why}", path.display())));
    if !path.starts_with(&ceiling.workspace) {
        return denied("it is outside the workspace");
    }
    if purpose.changes() {
        ceiling.admit_file_write(&path)?;
        // Renaming a folder moves all that is in it, which no check of one path would see.
        let guarded_inside = ceiling.hidden.iter().chain(&ceiling.git).any(|inner| inner.starts_with(&path));
        if guarded_inside || ceiling.within_git(&path).is_some() {
            return denied("it is git's own, or holds something hidden or protected");
        }
    }
    let Some(name) = location.name().to_str() else { return denied("its name is not UTF-8") };
    let folder = location.folder(Missing::Fail)?;
    if matches!(purpose, Purpose::Read | Purpose::Write)
        && !path.is_symlink()
        && location.status().is_ok_and(|status| FileKind::of(&status) != FileKind::Directory)
        && let Some((file, _)) = location.open_in(&folder, OFlags::RDONLY)?
        && purpose == Purpose::Write
        && !location.may_change_in_place(&file)?
    {
        return denied("it is a hard link to a file that may not change");
    }
    Ok(Anchor { folder: folder.into(), name: name.to_owned(), path })
}

impl Purpose {
    pub fn changes(self) -> bool {
        matches!(self, Self::Write | Self::Arrange)
    }
}

impl Anchor {
    pub fn rename(&self, to: &Self) -> io::Result<()> {
        Ok(rustix::fs::renameat(&self.folder, &self.name, &to.folder, &to.name)?)
    }
}
