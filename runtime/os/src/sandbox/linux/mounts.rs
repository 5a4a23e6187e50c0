//! The file system that commands see: the host's, read-only, with a few parts replaced. Under a
//! sealed ceiling it is an empty one, with a few parts of the host's added.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::mount::{
    MountFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_remount, move_mount, open_tree,
    unmount,
};
use rustix::process::{chdir, pivot_root};

use super::{During, checked, guards};
use crate::Ceiling;

/// Folders that programs expect to write to, each replaced by an empty one in memory.
pub(super) const SCRATCH: [&str; 2] = ["/tmp", "/dev/shm"];
pub(super) const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
/// What programs need to start. Not all of `/usr`, since containers keep projects and homes there.
pub(super) const SYSTEM: [&str; 10] = [
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

pub(super) fn arrange(ceiling: &Ceiling) -> io::Result<()> {
    let root = Path::new("/");
    // A copy keeps the rights that its original had when it was taken.
    let writable = copy_all(writable_roots(ceiling).filter(|path| *path != root))?;
    let devices = copy_all(DEVICES.map(Path::new))?;
    // A host's device stays writable through a read-only mount, but its mode and owner do not.
    devices.iter().try_for_each(|(_, device)| device.make_read_only())?;
    if !ceiling.can_write(root) {
        set_attributes(&open(root)?, libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV)
            .during("making the file system read-only, which needs Linux 5.12")?;
    }
    let kept = match &ceiling.visible {
        None => copy_all(kept_in_scratch(ceiling).iter().map(PathBuf::as_path))?,
        Some(visible) => leave_host(visible).during("leaving the host's file system")?,
    };

    replace_dev(devices)?;
    for folder in SCRATCH {
        mount_in_memory(folder, c"mode=1777")?;
    }
    kept.into_iter().chain(writable).try_for_each(|(path, copy)| copy.place(&path))?;
    if ceiling.visible.is_some() {
        mount_remount(root, MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV, "")?;
    }
    Ok(())
}

/// Changes to an empty root, and returns the parts of the old one that belong in it.
fn leave_host(visible: &[PathBuf]) -> io::Result<Vec<(PathBuf, Tree)>> {
    let system = SYSTEM.map(Path::new);
    let links: Vec<_> = system.iter().filter_map(|path| Some((path, path.read_link().ok()?))).collect();
    let real: Vec<_> = system.iter().filter_map(|path| path.canonicalize().ok()).collect();
    // The kernel mounts a new /proc only where an old one is in full view.
    let kept = copy_all(real.iter().chain(visible).map(PathBuf::as_path).chain([Path::new("/proc")]))?;

    mount_in_memory("/tmp", c"mode=755")?;
    chdir("/tmp")?;
    pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    chdir("/")?;
    for (link, target) in links {
        create_parent(link).and_then(|()| symlink(target, link))?;
    }
    Ok(kept)
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Must be called from inside the new process namespace. It is read-only because the host's root,
/// even with no capabilities, could otherwise write to `/proc/sys`.
pub(super) fn replace_proc() -> io::Result<()> {
    let flags = MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount("proc", "/proc", "proc", flags, None).during("mounting /proc")
}

pub(super) fn writable_roots(ceiling: &Ceiling) -> impl Iterator<Item = &Path> {
    ceiling.writable.iter().map(PathBuf::as_path).filter(|root| ceiling.can_write(root))
}

/// The mounts that commands can write and no program of the host's uses.
pub(super) fn private_folders(ceiling: &Ceiling) -> impl Iterator<Item = &Path> {
    let is_the_hosts = |folder: &Path| {
        let named = ceiling.writable.iter().chain(ceiling.visible.iter().flatten());
        named.chain([&ceiling.workspace]).any(|path| folder.starts_with(path))
    };
    let temp = writable_roots(ceiling).filter(|root| *root == ceiling.temp);
    SCRATCH.map(Path::new).into_iter().filter(move |folder| !is_the_hosts(folder)).chain(temp)
}

/// The entries of the host's scratch folders that hold the work. All of an entry is kept, since a
/// workspace may be a subfolder of its repository.
fn kept_in_scratch(ceiling: &Ceiling) -> BTreeSet<PathBuf> {
    let entry_holding = |path: &PathBuf| {
        SCRATCH.iter().find_map(|scratch| {
            let inside = path.strip_prefix(scratch).ok()?;
            Some(Path::new(scratch).iter().chain(inside.iter().take(1)).collect())
        })
    };
    [&ceiling.workspace, &ceiling.temp]
        .into_iter()
        .chain(&ceiling.writable)
        .filter_map(entry_holding)
        .collect()
}

fn replace_dev(devices: Vec<(PathBuf, Tree)>) -> io::Result<()> {
    mount_in_memory("/dev", c"mode=755")?;
    devices.into_iter().try_for_each(|(path, device)| device.place(&path))?;
    DEVICE_LINKS.iter().try_for_each(|(link, target)| symlink(target, link))?;
    guards::make_masks()?;
    fs::create_dir("/dev/pts")?;
    let options = c"newinstance,ptmxmode=0666,mode=0620";
    mount("devpts", "/dev/pts", "devpts", MountFlags::NOSUID | MountFlags::NOEXEC, options)
        .during("mounting /dev/pts")
}

fn mount_in_memory(folder: &str, options: &CStr) -> io::Result<()> {
    fs::create_dir_all(folder)
        .and_then(|()| Ok(mount("tmpfs", folder, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, options)?))
        .during(format_args!("mounting {folder}"))
}

/// Copies those that exist, outer paths first.
fn copy_all<'a>(paths: impl IntoIterator<Item = &'a Path>) -> io::Result<Vec<(PathBuf, Tree)>> {
    let existing: BTreeSet<_> = paths.into_iter().filter(|path| path.exists()).collect();
    let copy = |path: &Path| open(path).and_then(|at| Tree::copy(&at)).during(path.display());
    existing.into_iter().map(|path| Ok((path.to_owned(), copy(path)?))).collect()
}

/// Follows no link, so a command that is already running cannot steer a mount elsewhere.
pub(super) fn open(path: &Path) -> io::Result<OwnedFd> {
    Ok(openat2(
        CWD,
        path,
        OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )?)
}

pub(super) fn is_folder(file: &OwnedFd) -> io::Result<bool> {
    Ok(FileType::from_raw_mode(fstat(file)?.st_mode).is_dir())
}

/// A copy of the mounts at and below a path, not yet attached anywhere.
pub(super) struct Tree(OwnedFd);

impl Tree {
    pub(super) fn copy(at: &OwnedFd) -> io::Result<Self> {
        let flags = OpenTreeFlags::OPEN_TREE_CLONE
            | OpenTreeFlags::OPEN_TREE_CLOEXEC
            | OpenTreeFlags::AT_RECURSIVE
            | OpenTreeFlags::AT_EMPTY_PATH;
        Ok(Self(open_tree(at, "", flags)?))
    }

    pub(super) fn make_read_only(&self) -> io::Result<()> {
        set_attributes(&self.0, libc::MOUNT_ATTR_RDONLY)
    }

    pub(super) fn attach(self, at: &OwnedFd) -> io::Result<()> {
        let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
        Ok(move_mount(&self.0, "", at, "", flags)?)
    }

    /// Attaches it at `path`, which is made if it lies in a folder that was just replaced.
    fn place(self, path: &Path) -> io::Result<()> {
        let made = match path.exists() {
            true => Ok(()),
            false if is_folder(&self.0)? => fs::create_dir_all(path),
            false => create_parent(path).and_then(|()| fs::write(path, "")),
        };
        made.and_then(|()| self.attach(&open(path)?)).during(format_args!("mounting {}", path.display()))
    }
}

fn set_attributes(mounts: &OwnedFd, attr_set: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    let (fd, size) = (mounts.as_raw_fd(), size_of_val(&change));
    // SAFETY: the path and the structure outlive the call, and the size is the structure's own.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), flags, &change, size) })
        .map(drop)
}
