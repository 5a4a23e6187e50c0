//! Lets commands use Unix sockets among themselves where Landlock cannot tell those from the host's.
//!
//! A filter cannot read an address, so every `connect` is handed to this process. It makes the call
//! itself, on copies of the socket and the address: a command could change either after a check.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::{fs, mem, thread};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, StatxFlags, statx};
use rustix::io::Errno;
use rustix::net::SocketAddrUnix;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::tree::{self, ChildSignals};
use super::{Confinement, Plan, checked, landlock, mounts, passing, seccomp};

/// Starts a connector, and hands it the calls of this process and all its later children. `None`
/// where none is needed, or none can work and Unix sockets must stay refused.
pub(super) fn start(plan: &Plan) -> io::Result<Option<Pid>> {
    let may_trace = || fs::read("/proc/sys/kernel/yama/ptrace_scope").map_or(true, |scope| scope != b"3\n");
    if plan.confinement != Confinement::Namespaces || landlock::guards_unix_sockets() || !may_trace() {
        return Ok(None);
    }
    let own_mounts = mounts::private_folders(&plan.ceiling).map(|folder| mount_of(mounts::open(folder)?));
    let rules = Rules {
        own_mounts: own_mounts.collect::<io::Result<_>>()?,
        // These names belong to a network, so with the host's they lead to the host's servers.
        abstract_names: !plan.ceiling.network,
    };
    let (ours, theirs) = UnixStream::pair()?;
    let Some(connector) = tree::fork()? else {
        drop(ours);
        tree::exit(passing::receive(theirs).and_then(|[calls]| Connector { calls, rules }.serve()));
    };
    // This needs Linux 5.19, and no such listener further out, as some containers have.
    let Ok(calls) = seccomp::divert(libc::SYS_connect) else { return Ok(None) };
    passing::send(ours, &[calls.as_fd()])?;
    Ok(Some(connector))
}

struct Connector {
    calls: OwnedFd,
    rules: Rules,
}

struct Rules {
    /// A socket on one of these was made in the sandbox. Links cannot cross mounts.
    own_mounts: Vec<u64>,
    abstract_names: bool,
}

impl Connector {
    fn serve(self) -> io::Result<()> {
        let _held_back = ChildSignals::new()?;
        let connector = Arc::new(self);
        loop {
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut call: libc::seccomp_notif = unsafe { mem::zeroed() };
            let calls = connector.calls.as_raw_fd();
            // SAFETY: this request writes one such structure.
            match checked(unsafe { libc::ioctl(calls, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }) {
                // The caller has died or was interrupted.
                Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => continue,
                received => received?,
            };
            // A connection may take minutes, or wait for another.
            let shared = connector.clone();
            let answer = move || shared.answer(&call, shared.rules.connect(&call));
            if let Err(error) = thread::Builder::new().spawn(answer) {
                connector.answer(&call, Err(error));
            }
        }
    }

    fn answer(&self, call: &libc::seccomp_notif, outcome: io::Result<()>) {
        let error = outcome.err().map_or(0, |error| -error.raw_os_error().unwrap_or(libc::EPERM));
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags: 0 };
        // SAFETY: this request reads one such structure. It fails only if the caller has died.
        unsafe { libc::ioctl(self.calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}

impl Rules {
    fn connect(&self, call: &libc::seccomp_notif) -> io::Result<()> {
        let [socket, address, length, ..] = call.data.args;
        let process = pidfd_open(process_of(call.pid)?, PidfdFlags::empty())?;
        let socket = pidfd_getfd(process, socket as i32, PidfdGetfdFlags::empty())?;
        let address = read_address(call.pid, address, length as u32)?;
        match address.strip_prefix(&(libc::AF_UNIX as libc::sa_family_t).to_ne_bytes()) {
            Some([0, ..]) if !self.abstract_names => Err(Errno::ACCESS.into()),
            Some(name @ [1..=u8::MAX, ..]) => {
                let name = OsStr::from_bytes(name.split(|&byte| byte == 0).next().unwrap_or(name));
                self.connect_to_file(&socket, &Path::new(&format!("/proc/{}/cwd", call.pid)).join(name))
            }
            _ => {
                let (start, length) = (address.as_ptr().cast(), address.len() as libc::socklen_t);
                // SAFETY: the kernel copies that many bytes, and judges them itself.
                checked(unsafe { libc::connect(socket.as_raw_fd(), start, length) }).map(drop)
            }
        }
    }

    fn connect_to_file(&self, socket: &OwnedFd, path: &Path) -> io::Result<()> {
        let file = rustix::fs::openat(CWD, path, OFlags::PATH, Mode::empty())?;
        if !self.own_mounts.contains(&mount_of(&file)?) {
            return Err(Errno::ACCESS.into());
        }
        Ok(rustix::net::connect(
            socket,
            &SocketAddrUnix::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?,
        )?)
    }
}

fn mount_of(file: impl AsFd) -> io::Result<u64> {
    Ok(statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID)?.stx_mnt_id)
}

fn process_of(thread: u32) -> io::Result<Pid> {
    let status = fs::read(format!("/proc/{thread}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
    Ok(id.and_then(Pid::from_raw).ok_or(Errno::SRCH)?)
}

fn read_address(thread: u32, start: u64, length: u32) -> io::Result<Vec<u8>> {
    let length = Some(length as usize).filter(|&length| length <= size_of::<libc::sockaddr_storage>());
    let mut address = vec![0_u8; length.ok_or(Errno::INVAL)?];
    let ours = libc::iovec { iov_base: address.as_mut_ptr().cast(), iov_len: address.len() };
    let theirs = libc::iovec { iov_base: start as *mut _, iov_len: address.len() };
    // SAFETY: only `address` is written, and no further than its length.
    let read = checked(unsafe { libc::process_vm_readv(thread as i32, &ours, 1, &theirs, 1, 0) } as i64)?;
    if read as usize == address.len() { Ok(address) } else { Err(Errno::FAULT.into()) }
}
