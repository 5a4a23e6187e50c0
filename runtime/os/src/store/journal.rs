//! Opening, locking and appending to a journal.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::frames::{FrameReader, FrameWriter};
use super::{below, failure, make_folder_for};
use crate::{Error, Result};

/// How much of a frame's end, where its checksum is, goes into a mark.
const MARK_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Takes no lock and changes nothing.
    Read,
    /// Locks out other writers until the journal is dropped.
    Append,
    /// As `Append`, for a journal that must not exist yet. It appears with its first frame.
    Create,
    /// As `Create`, but the first frame takes the place of any journal that was there.
    Replace,
}

/// A new journal under a passing name, so that a crash leaves no empty one.
struct Draft {
    name: TempPath,
    replaces: bool,
    new_folders: usize,
}

/// An append-only file of checksummed zstd frames, each holding text.
pub struct Journal {
    path: PathBuf,
    file: File,
    reader: FrameReader,
    /// Present while the lock is held.
    writer: Option<FrameWriter>,
    /// Where the next frame goes, once the file is known to be sound and to end there.
    end: Option<u64>,
    draft: Option<Draft>,
}

impl Journal {
    pub fn open(root: &Path, path: &str, access: Access) -> Result<Self> {
        let path = below(root, path)?;
        let (file, draft) = open_file(&path, access).map_err(|error| failure(&path, error))?;
        let writer = (access != Access::Read).then(|| lock(&file, &path)).transpose()?;
        Ok(Self { path, file, reader: FrameReader::default(), writer, end: None, draft })
    }

    /// The text of the first frame, then of about a megabyte of frames at a time; `None` at the end.
    /// A torn last frame counts as the end. All that precedes other damage is returned before `CORRUPT` is.
    pub fn read(&mut self) -> Result<Option<String>> {
        self.reader.read(&self.file).map_err(|error| failure(&self.path, error))
    }

    /// Adds one frame and syncs it, after cutting off a torn tail. A failure adds nothing.
    pub fn append(&mut self, text: &str) -> Result<()> {
        let Some(writer) = &mut self.writer else {
            let path = self.path.display();
            return Err(Error::Denied(format!("{path} is open for reading; open it for appending")));
        };
        let end = match self.end.take() {
            Some(end) => Ok(end),
            None => cut_torn_tail(&self.file, self.reader.position()),
        };
        let end = end.and_then(|end| append_frame(&self.file, end, writer.encode(text)?));
        self.end = Some(end.map_err(|error| failure(&self.path, error))?);
        if let Some(Err(error)) = self.draft.take().map(|draft| draft.publish(&self.path)) {
            // Whatever followed would go to a file that has no name.
            self.writer = None;
            return Err(failure(&self.path, error));
        }
        Ok(())
    }

    /// Names the end of the last frame that was read or appended.
    pub fn mark(&self) -> Result<String> {
        self.mark_at(self.end.unwrap_or(self.reader.position())).map_err(|error| failure(&self.path, error))
    }

    /// Reads on from a mark, unless the file no longer has that frame there.
    pub fn skip_to(&mut self, mark: &str) -> bool {
        let position = mark.split_once(':').and_then(|(position, _)| position.parse().ok());
        let position = position.filter(|&position| self.mark_at(position).is_ok_and(|found| found == mark));
        position.map(|position| self.reader = FrameReader::starting_at(position)).is_some()
    }

    /// How many bytes follow what was read.
    pub fn unread(&self) -> Result<u64> {
        let length = self.file.metadata().map_err(|error| failure(&self.path, error))?.len();
        Ok(length.saturating_sub(self.reader.position()))
    }

    fn mark_at(&self, position: u64) -> io::Result<String> {
        let mut end = [0; MARK_BYTES];
        let start = position.saturating_sub(MARK_BYTES as u64);
        self.file.read_exact_at(&mut end[..(position - start) as usize], start)?;
        Ok(format!("{position}:{:x}", u64::from_be_bytes(end)))
    }
}

impl Draft {
    fn publish(self, path: &Path) -> io::Result<()> {
        if self.replaces { self.name.persist(path) } else { self.name.persist_noclobber(path) }?;
        // A new name lasts only once the folder that lists it is synced, and so for each new folder.
        let mut folders = path.ancestors().skip(1).take(self.new_folders + 1);
        folders.try_for_each(|folder| File::open(Path::new(".").join(folder))?.sync_all())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the descriptor, and the lock.
        if self.writer.is_some() {
            _ = self.file.unlock();
        }
    }
}

fn open_file(path: &Path, access: Access) -> io::Result<(File, Option<Draft>)> {
    if matches!(access, Access::Read | Access::Append) {
        let mut options = File::options();
        options.read(true).write(access == Access::Append).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        return Ok((options.open(path)?, None));
    }
    let replaces = access == Access::Replace;
    if !replaces && path.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let new_folders = make_folder_for(path)?;
    let (file, name) = NamedTempFile::new_in(path.parent().unwrap_or(path))?.into_parts();
    Ok((file, Some(Draft { name, replaces, new_folders })))
}

fn lock(file: &File, path: &Path) -> Result<FrameWriter> {
    match file.try_lock() {
        // Whoever held the lock a moment ago has removed it.
        Ok(()) if file.metadata().is_ok_and(|file| file.nlink() == 0) => {
            Err(failure(path, io::ErrorKind::NotFound.into()))
        }
        Ok(()) => FrameWriter::new().map_err(|error| failure(path, error)),
        Err(TryLockError::Error(error)) => Err(failure(path, error)),
        Err(TryLockError::WouldBlock) => {
            Err(Error::failed("LOCKED", format!("{} is in use by another writer", path.display())))
        }
    }
}

/// Verifies the frames after `verified` and returns where they end.
fn cut_torn_tail(file: &File, verified: u64) -> io::Result<u64> {
    let length = file.metadata()?.len();
    if length == verified {
        return Ok(length);
    }
    let mut reader = FrameReader::starting_at(verified);
    while reader.read(file)?.is_some() {}
    if reader.position() < length {
        file.set_len(reader.position())?;
    }
    Ok(reader.position())
}

fn append_frame(file: &File, end: u64, frame: &[u8]) -> io::Result<u64> {
    if let Err(error) = file.write_all_at(frame, end).and_then(|()| file.sync_data()) {
        // Should this fail too, the next append looks for a torn tail again.
        _ = file.set_len(end);
        return Err(error);
    }
    Ok(end + frame.len() as u64)
}
