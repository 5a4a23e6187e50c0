//! Opening, locking and appending to a journal.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::frames::{FrameReader, FrameWriter};
use super::{failure, inside};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Takes no lock and changes nothing.
    Read,
    /// Locks out other writers until the journal is dropped.
    Append,
    /// As `Append`, for a journal that must not exist yet.
    Create,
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
}

impl Journal {
    pub fn open(root: &Path, path: &str, access: Access) -> Result<Self> {
        let path = inside(root, path)?;
        let file = open_file(&path, access).map_err(|error| failure(&path, error))?;
        let writer = (access != Access::Read).then(|| lock(&file, &path)).transpose()?;
        Ok(Self { path, file, reader: FrameReader::default(), writer, end: None })
    }

    /// The text of the next whole frames, about a megabyte at a time; `None` at the end. A torn
    /// last frame counts as the end. All that precedes other damage is returned before `CORRUPT` is.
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
        Ok(())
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

fn open_file(path: &Path, access: Access) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(access != Access::Read).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let (Access::Create, Some(folder)) = (access, path.parent()) else { return options.open(path) };

    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let file = options.create_new(true).mode(0o600).open(path)?;
    // A new name lasts only once the folder that lists it is synced, and so for each new folder.
    for folder in folder.ancestors().take(missing + 1) {
        File::open(Path::new(".").join(folder))?.sync_all()?;
    }
    Ok(file)
}

fn lock(file: &File, path: &Path) -> Result<FrameWriter> {
    match file.try_lock() {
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
