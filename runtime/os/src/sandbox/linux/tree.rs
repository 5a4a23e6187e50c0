//! Forking, watching and killing, for the single-threaded processes that make up a sandbox.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{fs, io, ptr};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid};

use super::checked;

/// Returns the child's id in the parent, and `None` in the child.
pub(super) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: no process of a sandbox that forks starts a thread, so the child inherits no held lock.
    checked(unsafe { libc::fork() }).map(Pid::from_raw)
}

pub(super) fn exit(outcome: io::Result<()>) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(outcome.is_err().into()) }
}

/// Makes this process the parent of any descendant that loses its own, so none can slip away.
pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Kills and reaps every descendant, but for the `spared` children and theirs.
///
/// It goes a generation at a time, as each is adopted. The id of an unreaped child cannot be
/// reused, so no stranger is ever hit.
pub(super) fn kill_descendants(spared: &HashSet<Pid>) -> io::Result<()> {
    loop {
        let mut killed = children()?;
        killed.retain(|&child| !spared.contains(&child) && kill_process(child, Signal::KILL).is_ok());
        if killed.is_empty() {
            return Ok(());
        }
        // Waiting outright could hang: a traced child is not ours to reap until its tracer is dead.
        std::thread::sleep(Duration::from_micros(500));
        for child in killed {
            waitpid(Some(child), WaitOptions::NOHANG)?;
        }
    }
}

fn children() -> io::Result<Vec<Pid>> {
    let me = getpid();
    let processes =
        fs::read_dir("/proc")?.flatten().filter_map(|entry| parse_pid(entry.file_name().to_str()?));
    Ok(processes.filter(|&process| parent_of(process) == Some(me)).collect())
}

fn parent_of(process: Pid) -> Option<Pid> {
    let stat = fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    // The line is `id (name) state parent …`, and the name may hold anything.
    parse_pid(String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

/// Waits until one of the `sources` that are present can be read or has closed, and says which.
pub(super) fn wait_readable<const N: usize>(sources: [Option<BorrowedFd<'_>>; N]) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> = sources.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut polled, None))?;
    let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}

/// Readable when a child has changed state. While it lives, every signal that can be is held
/// back, so a careless `pkill` in one command does not disturb the others.
pub(super) struct ChildSignals(OwnedFd);

impl ChildSignals {
    pub(super) fn new() -> io::Result<Self> {
        set_signal_mask(libc::sigfillset);
        let mut wanted = MaybeUninit::uninit();
        // SAFETY: `sigemptyset` initialises the set, and nothing else owns the new descriptor.
        unsafe {
            libc::sigemptyset(wanted.as_mut_ptr());
            libc::sigaddset(wanted.as_mut_ptr(), libc::SIGCHLD);
            let fd = checked(libc::signalfd(-1, wanted.as_ptr(), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;
            Ok(Self(OwnedFd::from_raw_fd(fd)))
        }
    }

    pub(super) fn clear(&self) {
        // The only failure is that there was nothing to clear.
        let _ = rustix::io::read(&self.0, &mut [0; size_of::<libc::signalfd_siginfo>()]);
    }
}

impl AsFd for ChildSignals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Drop for ChildSignals {
    fn drop(&mut self) {
        set_signal_mask(libc::sigemptyset);
    }
}

fn set_signal_mask(initialise: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) {
    let mut mask = MaybeUninit::uninit();
    // SAFETY: both callers pass a function that initialises the whole set.
    unsafe {
        initialise(mask.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, mask.as_ptr(), ptr::null_mut());
    }
}
