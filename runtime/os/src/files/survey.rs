//! Looking through folders, and at the start of many files.

use std::io::Read;
use std::path::Path;

use rustix::fs::{Dir, FileType, Mode, OFlags};

use super::location::{Base, CAUTIOUS, Location, Missing};
use super::{FileInfo, FileKind, stat};
use crate::{Ceiling, Error, Result};

/// The most entries of one listing, and the most files of one [`read_each`].
pub const MAX_ENTRIES: usize = 10_000;

/// What a folder holds, sorted by name, without what is hidden or has a name that is not UTF-8. A link has
/// the kind of what it leads to, or else `Other`. Unless `only` is empty, just those names, in any case.
pub fn entries(ceiling: &Ceiling, path: &str, only: &[String]) -> Result<Vec<(String, FileKind)>> {
    let location = Location::resolve(ceiling, path)?;
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | CAUTIOUS;
    let folder = rustix::fs::openat(location.folder(Missing::Fail)?, location.name(), flags, Mode::empty());
    let mut entries = Vec::new();
    for entry in folder.and_then(Dir::new).map_err(|error| location.fail(error))? {
        let entry = entry.map_err(|error| location.fail(error))?;
        let Ok(name) = entry.file_name().to_str() else { continue };
        let is_wanted = only.is_empty() || only.iter().any(|wanted| wanted.eq_ignore_ascii_case(name));
        if !is_wanted || matches!(name, "." | "..") {
            continue;
        }
        let inner = location.path().join(name);
        if !ceiling.can_read(&inner) {
            continue;
        }
        if entries.len() == MAX_ENTRIES {
            return Err(Error::failed("FS_IO", format!("{path} has over {MAX_ENTRIES} entries")));
        }
        let kind = match entry.file_type() {
            FileType::RegularFile => FileKind::File,
            FileType::Directory => FileKind::Directory,
            _ => stat(ceiling, &inner.to_string_lossy()).map_or(FileKind::Other, |info| info.kind),
        };
        entries.push((name.to_owned(), kind));
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// Up to `length` bytes of each file, joined. A file's share of them is the lesser of `length` and its
/// size. It stops early once it has more than `room` bytes.
pub fn read_each(
    ceiling: &Ceiling,
    paths: &[String],
    length: u64,
    room: usize,
) -> Result<(Vec<u8>, Vec<Result<FileInfo>>)> {
    if paths.len() > MAX_ENTRIES {
        return Err(Error::failed("FS_IO", format!("one call reads {MAX_ENTRIES} files at most")));
    }
    // If their folder cannot be opened, each file finds the reason by itself.
    let base = shared_folder(paths).and_then(|name| Base::open(ceiling, name).ok());
    let (mut joined, mut files) = (Vec::new(), Vec::with_capacity(paths.len()));
    for path in paths {
        let Some(left) = room.checked_sub(joined.len()) else { break };
        files.push(read_start(ceiling, base.as_ref(), path, length.min(left as u64 + 1)).map(
            |(info, start)| {
                joined.extend(start);
                info
            },
        ));
    }
    Ok((joined, files))
}

/// The deepest one that all the paths name, if there are several.
fn shared_folder(paths: &[String]) -> Option<&Path> {
    let (first, others) = paths.split_first().filter(|(_, others)| !others.is_empty())?;
    let holds_all = |folder: &&Path| others.iter().all(|path| Path::new(path).starts_with(folder));
    Path::new(first).ancestors().skip(1).find(holds_all)
}

fn read_start(
    ceiling: &Ceiling,
    base: Option<&Base>,
    path: &str,
    length: u64,
) -> Result<(FileInfo, Vec<u8>)> {
    let (location, file, status) = match base {
        Some(base) => base.open_file(Path::new(path))?,
        None => {
            let location = Location::resolve(ceiling, path)?;
            let (file, status) = location.open()?;
            (location, file, status)
        }
    };
    let size = status.st_size as u64;
    let mut start = Vec::with_capacity(size.min(length) as usize);
    let read =
        file.take(size.min(length)).read_to_end(&mut start).map_err(|error| location.fail(error))? as u64;
    // The file may have shrunk meanwhile.
    let size = if read < length { read } else { size };
    Ok((FileInfo { path: location.path().to_string_lossy().into_owned(), kind: FileKind::File, size }, start))
}
