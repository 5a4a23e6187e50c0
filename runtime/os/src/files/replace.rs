//! Replacing a file's content, and nothing else about it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;

use rustix::fs::{AtFlags, Gid, Mode, OFlags, RawMode, Stat, Uid};

use super::location::{CAUTIOUS, Location, Missing};
use crate::Result;

pub(super) fn replace(location: &Location, content: &[u8]) -> Result<()> {
    let folder = location.folder(Missing::Create)?;
    let Some((file, status)) = location.open_in(&folder, OFlags::RDWR)? else {
        let draft = Draft::create(&folder, 0o666);
        return draft
            .and_then(|draft| draft.publish(location, content))
            .map_err(|error| location.fail(error));
    };
    // Root could open it regardless, but the mode says what its owner wants.
    if status.st_mode & 0o222 == 0 {
        return Err(location.read_only());
    }
    // Package managers link files from a shared store. This name gets a file of its own.
    if !location.may_change_in_place(&file)? {
        if !location.may_create_siblings() {
            return Err(location.read_only());
        }
        let draft = Draft::like(&folder, &status);
        return draft
            .and_then(|draft| draft.publish(location, content))
            .map_err(|error| location.fail(error));
    }
    // A rename survives even a crash, but it makes another file: one with no other names and no
    // ACL, and with the old owner only if we may give it away.
    let renamable = status.st_nlink == 1 && !has_attributes(&file) && location.may_create_siblings();
    let written = match renamable.then(|| Draft::like(&folder, &status)) {
        Some(Ok(draft)) => match draft.publish(location, content) {
            // The file is a mount point, as one shared with a container is.
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => overwrite(&file, content),
            published => published,
        },
        _ => overwrite(&file, content),
    };
    written.map_err(|error| location.fail(error))
}

fn has_attributes(file: &File) -> bool {
    rustix::fs::flistxattr(file, &mut [0u8; 0][..]).is_ok_and(|length| length > 0)
}

fn overwrite(file: &File, content: &[u8]) -> io::Result<()> {
    let mut old = Vec::new();
    file.take(content.len() as u64).read_to_end(&mut old)?;
    let old_length = file.metadata()?.len();
    // Cutting comes last, so that undoing a failure needs no more space than the file still has.
    if let Err(error) = file.write_all_at(content, 0).and_then(|()| file.sync_data()) {
        file.set_len(old_length)?;
        file.write_all_at(&old, 0)?;
        return Err(error);
    }
    file.set_len(content.len() as u64)
}

/// A file under a temporary name, which is removed unless it is published.
struct Draft<'a> {
    folder: &'a OwnedFd,
    name: String,
    file: File,
    published: bool,
}

impl<'a> Draft<'a> {
    fn create(folder: &'a OwnedFd, mode: RawMode) -> io::Result<Self> {
        let name = format!(".tenon-{:016x}", RandomState::new().hash_one(std::process::id()));
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | CAUTIOUS;
        let file = rustix::fs::openat(folder, &name, flags, Mode::from_raw_mode(mode))?.into();
        Ok(Self { folder, name, file, published: false })
    }

    fn like(folder: &'a OwnedFd, original: &Stat) -> io::Result<Self> {
        let draft = Self::create(folder, 0o600)?;
        let (owner, group) = (Uid::from_raw(original.st_uid), Gid::from_raw(original.st_gid));
        rustix::fs::fchown(&draft.file, Some(owner), Some(group))?;
        rustix::fs::fchmod(&draft.file, Mode::from_raw_mode(original.st_mode))?;
        Ok(draft)
    }

    fn publish(mut self, location: &Location, content: &[u8]) -> io::Result<()> {
        self.file.write_all(content)?;
        self.file.sync_data()?;
        rustix::fs::renameat(self.folder, &self.name, self.folder, location.name())?;
        self.published = true;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.published {
            _ = rustix::fs::unlinkat(self.folder, &self.name, AtFlags::empty());
        }
    }
}
