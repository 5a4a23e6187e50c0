//! Writing files that another process may be reading or writing too.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

/// A reader sees the old content or the new. A file that has this content already is not touched.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let write = || -> io::Result<()> {
        let as_umask_allows = Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().permissions(as_umask_allows).tempfile_in(made_parent(path)?)?;
        file.write_all(content)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Waits for the lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let lock = || -> io::Result<File> {
        made_parent(path)?;
        let file = File::create(path)?;
        file.lock()?;
        Ok(file)
    };
    lock().with_context(|| format!("cannot lock {}", path.display()))
}

fn made_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(parent)?;
    Ok(parent)
}
