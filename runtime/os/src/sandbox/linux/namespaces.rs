//! Leaves the host's users, mounts, processes, IPC and network behind.

use std::os::fd::AsRawFd;
use std::{fs, io};

use rustix::mount::{MountPropagationFlags, mount_change};
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::{During, checked};

/// The next child of this process will be the first of the new process namespace.
pub(super) fn enter(share_network: bool) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let mut spaces =
        UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    spaces.set(UnshareFlags::NEWNET, !share_network);
    // SAFETY: only unsharing the descriptor table is unsafe, and it is not among these.
    unsafe { unshare_unsafe(spaces) }.during("creating them")?;

    fs::write("/proc/self/setgroups", "deny").during("fixing the groups")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1")).during("mapping the user")?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1")).during("mapping the group")?;
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .during("detaching the mounts")?;
    if !share_network {
        raise_loopback().during("starting the loopback")?;
    }
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: an `ifreq` is plain data, for which all zeroes are valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: this request reads one `ifreq`.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}
