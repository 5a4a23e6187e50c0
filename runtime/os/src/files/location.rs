//! From a name to a descriptor, with no gap between the check and the use.
//!
//! Links are resolved first, and the ceiling judges the result. That path is then opened one part
//! at a time without following any link, so a link swapped in after the check fails the open
//! instead of redirecting it.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Stat};
use rustix::io::Errno;

use super::{FileKind, failure, not_regular};
use crate::{Ceiling, Error, Result, hard_links};

/// The same limit as the kernel's.
const MAX_LINKS: u32 = 40;

/// `NONBLOCK` and `NOCTTY` make it harmless if the file has just become a pipe or a terminal.
pub(crate) const CAUTIOUS: OFlags =
    OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

/// An absolute path, free of links and `..`, that the ceiling does not hide. It need not exist.
pub(crate) struct Location<'a> {
    ceiling: &'a Ceiling,
    path: PathBuf,
}

/// A folder that is resolved and opened once, for the sake of many files under it.
pub(super) struct Base<'a> {
    name: &'a Path,
    location: Location<'a>,
    folder: OwnedFd,
}

impl<'a> Base<'a> {
    pub(super) fn open(ceiling: &'a Ceiling, name: &'a Path) -> Result<Self> {
        let location = Location::resolve(ceiling, name)?;
        let folder = open_folder(location.folder(Missing::Fail)?, location.name());
        Ok(Self { name, folder: folder.map_err(|error| location.fail(error))?, location })
    }

    /// As [`Location::resolve`] and [`Location::open`], for a `name` that starts with the folder's.
    pub(super) fn open_file(&self, name: &Path) -> Result<(Location<'a>, File, Stat)> {
        let Location { ceiling, path } = &self.location;
        let mut location = Location { ceiling, path: path.clone() };
        location.follow(name.strip_prefix(self.name).expect("the name is under the base"), &mut 0)?;
        let folder = match location.path.parent().and_then(|folder| folder.strip_prefix(path).ok()) {
            Some(inner) => (self.folder.try_clone().map_err(|error| location.fail(error)))
                .and_then(|base| location.descend(base, inner.iter(), Missing::Fail))?,
            // A link leads elsewhere.
            None => location.folder(Missing::Fail)?,
        };
        let opened = location.open_in(&folder, OFlags::RDONLY)?;
        let (file, status) = opened.ok_or_else(|| location.fail(Errno::NOENT))?;
        Ok((location, file, status))
    }
}

impl<'a> Location<'a> {
    pub(crate) fn resolve(ceiling: &'a Ceiling, name: impl AsRef<Path>) -> Result<Self> {
        let name = ceiling.directory().join(name);
        ceiling.admit_read(&name)?;
        let mut location = Self { ceiling, path: PathBuf::from("/") };
        location.follow(&name, &mut 0)?;
        Ok(location)
    }

    /// As `resolve`, but a link at the end is itself the location.
    pub(super) fn entry(ceiling: &'a Ceiling, path: &Path) -> Result<Self> {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return Self::resolve(ceiling, path);
        };
        let path = Self::resolve(ceiling, folder)?.path.join(name);
        ceiling.admit_read(&path).map(|()| Self { ceiling, path })
    }

    /// Unlike `canonicalize`, this goes on through missing parts and dangling links, as it is
    /// where a write would land that matters.
    fn follow(&mut self, name: &Path, links: &mut u32) -> Result<()> {
        for part in name.components() {
            match part {
                Component::RootDir => self.path = PathBuf::from("/"),
                Component::ParentDir => _ = self.path.pop(),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(part) => {
                    self.path.push(part);
                    self.ceiling.admit_read(&self.path)?;
                    // Any other failure than "not a link" comes up again when the path is opened.
                    let Ok(target) = self.path.read_link() else { continue };
                    *links += 1;
                    if *links > MAX_LINKS {
                        return Err(failure(&self.path, Errno::LOOP));
                    }
                    self.path.pop();
                    self.follow(&target, links)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(OsStr::new("."))
    }

    pub(super) fn may_create_siblings(&self) -> bool {
        self.path.parent().is_some_and(|folder| self.ceiling.can_write(folder))
    }

    pub(super) fn may_change_in_place(&self, file: &File) -> Result<bool> {
        Ok(hard_links::has_only_writable_names(self.ceiling, &self.metadata(file)?))
    }

    fn metadata(&self, file: &File) -> Result<Metadata> {
        file.metadata().map_err(|error| self.fail(error))
    }

    pub(crate) fn status(&self) -> Result<Stat> {
        let folder = self.folder(Missing::Fail)?;
        rustix::fs::statat(folder, self.name(), AtFlags::SYMLINK_NOFOLLOW).map_err(|error| self.fail(error))
    }

    /// Opens a regular file for reading.
    pub(crate) fn open(&self) -> Result<(File, Stat)> {
        let folder = self.folder(Missing::Fail)?;
        self.open_in(&folder, OFlags::RDONLY)?.ok_or_else(|| self.fail(Errno::NOENT))
    }

    /// Opens a regular file in the result of [`Self::folder`], if it exists.
    pub(super) fn open_in(&self, folder: &OwnedFd, access: OFlags) -> Result<Option<(File, Stat)>> {
        // Merely opening a device can act on it, so look before as well as after.
        match rustix::fs::statat(folder, self.name(), AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(None),
            status => self.regular(status)?,
        };
        let file = match rustix::fs::openat(folder, self.name(), access | CAUTIOUS, Mode::empty()) {
            Err(Errno::ACCESS | Errno::PERM | Errno::ROFS) if access != OFlags::RDONLY => {
                return Err(self.read_only());
            }
            file => file.map_err(|error| self.fail(error))?,
        };
        let status = self.regular(rustix::fs::fstat(&file))?;
        #[cfg(target_os = "linux")]
        self.refuse_process_files(&file)?;
        let file = File::from(file);
        if status.st_nlink > 1 && hard_links::has_hidden_name(self.ceiling, &self.metadata(&file)?) {
            let path = self.path.display();
            return Err(Error::Denied(format!(
                "the sandbox hides {path}: it is a hard link to a hidden file"
            )));
        }
        Ok(Some((file, status)))
    }

    /// Opens the folder that holds this location.
    pub(super) fn folder(&self, missing: Missing) -> Result<OwnedFd> {
        if self.path.starts_with(&self.ceiling.temp) && self.ceiling.can_write(&self.ceiling.temp) {
            self.ceiling.create_temp().map_err(|error| self.fail(error))?;
        }
        let root = open_folder(CWD, OsStr::new("/")).map_err(|error| self.fail(error))?;
        self.descend(root, self.path.parent().into_iter().flatten().skip(1), missing)
    }

    fn descend<'p>(
        &self,
        mut folder: OwnedFd,
        parts: impl Iterator<Item = &'p OsStr>,
        missing: Missing,
    ) -> Result<OwnedFd> {
        for part in parts {
            let next = match open_folder(&folder, part) {
                Err(Errno::NOENT) if missing == Missing::Create => {
                    match rustix::fs::mkdirat(&folder, part, Mode::from_raw_mode(0o777)) {
                        Ok(()) | Err(Errno::EXIST) => open_folder(&folder, part),
                        Err(error) => Err(error),
                    }
                }
                next => next,
            };
            folder = next.map_err(|error| self.fail(error))?;
        }
        Ok(folder)
    }

    pub(super) fn fail(&self, error: impl Into<std::io::Error>) -> Error {
        failure(&self.path, error)
    }

    pub(super) fn read_only(&self) -> Error {
        let path = self.path.display();
        Error::failed("FS_READ_ONLY", format!("{path} is read-only; it was left as it is"))
    }

    fn regular(&self, status: rustix::io::Result<Stat>) -> Result<Stat> {
        let status = status.map_err(|error| self.fail(error))?;
        match FileKind::of(&status) {
            FileKind::File => Ok(status),
            kind => Err(not_regular(&self.path, kind)),
        }
    }

    /// These calls run in the host process, whose environment and memory hold the API keys. The
    /// test is on the file system's type, since it can be mounted anywhere.
    #[cfg(target_os = "linux")]
    fn refuse_process_files(&self, file: &OwnedFd) -> Result<()> {
        if rustix::fs::fstatfs(file).map_err(|error| self.fail(error))?.f_type == rustix::fs::PROC_SUPER_MAGIC
        {
            let path = self.path.display();
            return Err(Error::Denied(format!("the sandbox hides {path}: only commands can read /proc")));
        }
        Ok(())
    }
}

/// What to do about folders that do not exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Missing {
    Fail,
    /// For a location that may be written, which takes the folders that lead to it.
    Create,
}

fn open_folder(parent: impl AsFd, name: &OsStr) -> rustix::io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    let access = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    let access = OFlags::RDONLY;
    let flags = access | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(parent, name, flags, Mode::empty())
}
