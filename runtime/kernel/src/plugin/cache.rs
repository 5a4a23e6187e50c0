//! Keeps the folder of compiled code within its limit, dropping what has gone unused the longest.

use std::cmp::Reverse;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

const MAX_BYTES: u64 = 1 << 30;

pub fn mark_used(entry: &Path) {
    // In a read-only home nothing is dropped either.
    let _ = fs::File::open(entry).and_then(|file| file.set_modified(SystemTime::now()));
}

/// A process that has a dropped entry mapped is unaffected.
pub fn trim(folder: &Path) -> io::Result<()> {
    let entry = |entry: fs::DirEntry| {
        let found = entry.metadata().ok().filter(|found| found.is_file())?;
        Some((Reverse(found.modified().ok()?), found.len(), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(entry).collect();
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > MAX_BYTES {
            // Another process may have been first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
