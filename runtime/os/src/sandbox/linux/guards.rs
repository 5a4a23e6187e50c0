//! Mounts that keep protected paths read-only and hidden ones out of sight.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, StatVfsMountFlags, StatxAttributes, StatxFlags, fstat, fstatvfs, statx};

use super::During;
use super::mounts::{Tree, is_folder, open};

const FOLDER_MASK: &str = "/dev/.hidden-folder";
const FILE_MASK: &str = "/dev/.hidden-file";

/// The masks deny access rather than look empty, so nothing mistakes them for the real content.
pub(super) fn make_masks() -> io::Result<()> {
    DirBuilder::new().mode(0o000).create(FOLDER_MASK)?;
    OpenOptions::new().write(true).create_new(true).mode(0o000).open(FILE_MASK)?;
    // Their owner could otherwise change their modes.
    [FOLDER_MASK, FILE_MASK].into_iter().try_for_each(|mask| {
        let mask = open(Path::new(mask))?;
        cover(&mask, &mask)
    })
}

/// Runs before every command. A guarded path may have appeared since the last, and the kernel
/// drops a mount when the host replaces the file under it, as `git config` does.
pub(super) fn renew(protected: &[PathBuf], hidden: &[PathBuf]) -> io::Result<()> {
    for path in protected {
        protect(path).during(format_args!("cannot protect {}", path.display()))?;
    }
    for path in hidden {
        hide(path).during(format_args!("cannot hide {}", path.display()))?;
    }
    Ok(())
}

fn protect(path: &Path) -> io::Result<()> {
    // A link is covered as well as what it leads to, or a command could put another in its place.
    if path.is_symlink()
        && let Some((folder, name)) = path.parent().zip(path.file_name())
        && let Some(folder) = resolve(folder)?
    {
        freeze(&folder.join(name))?;
    }
    resolve(path)?.map_or(Ok(()), |path| freeze(&path))
}

fn freeze(path: &Path) -> io::Result<()> {
    if is_read_only(&open(path)?)? {
        return Ok(());
    }
    pin_ancestors(path)?;
    let target = open(path)?;
    cover(&target, &target)
}

fn hide(path: &Path) -> io::Result<()> {
    let Some(path) = resolve(path)? else { return Ok(()) };
    let found = open(&path)?;
    let mask = Path::new(if is_folder(&found)? { FOLDER_MASK } else { FILE_MASK });
    let (found, masked) = (fstat(found)?, fs::metadata(mask)?);
    if (found.st_dev, found.st_ino) == (masked.dev(), masked.ino()) {
        return Ok(());
    }
    pin_ancestors(&path)?;
    cover(&open(&path)?, &open(mask)?)
}

/// `None` if there is nothing there that a command could reach.
fn resolve(path: &Path) -> io::Result<Option<PathBuf>> {
    const DEAD_ENDS: [i32; 4] = [libc::ENOENT, libc::ENOTDIR, libc::EACCES, libc::ELOOP];
    // Most guarded paths do not exist, which one call can tell.
    match path.metadata().and_then(|_| path.canonicalize()) {
        Ok(path) => Ok(Some(path)),
        Err(error) if error.raw_os_error().is_some_and(|code| DEAD_ENDS.contains(&code)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A mount point cannot be renamed. Without this, moving `.git` aside would free `.git/config`.
fn pin_ancestors(path: &Path) -> io::Result<()> {
    for ancestor in path.ancestors().skip(1) {
        let folder = open(ancestor)?;
        let attributes = statx(&folder, "", AtFlags::EMPTY_PATH, StatxFlags::empty())?.stx_attributes;
        if !is_read_only(&folder)? && !attributes.contains(StatxAttributes::MOUNT_ROOT) {
            Tree::copy(&folder)?.attach(&folder)?;
        }
    }
    Ok(())
}

fn cover(target: &OwnedFd, with: &OwnedFd) -> io::Result<()> {
    let copy = Tree::copy(with)?;
    copy.make_read_only()?;
    copy.attach(target)
}

fn is_read_only(file: &OwnedFd) -> io::Result<bool> {
    Ok(fstatvfs(file)?.f_flag.contains(StatVfsMountFlags::RDONLY))
}
