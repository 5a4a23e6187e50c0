//! Builds the sandbox and minds it from outside, where commands cannot reach.

use std::collections::HashSet;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{fs, io};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, setsid, waitpid};

use super::relay::Relay;
use super::{Confinement, Plan, Ready, SetupError, mounts, namespaces, supervisor, tree};
use crate::hard_links;
use crate::sandbox::wire;

pub(super) fn run() -> io::Result<()> {
    disinherit()?;
    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(fs::File::open("/dev/null")?)?;
    let mut plan: Plan = wire::receive_blocking(&host)?;
    if let Err(error) = build(&mut plan) {
        return wire::send_blocking(&host, &Ready::Err(error));
    }

    let (link, supervisor_link) = UnixStream::pair()?;
    let Some(supervisor) = tree::fork()? else {
        drop((host, link));
        tree::exit(supervisor::run(&plan, supervisor_link));
    };
    drop(supervisor_link);
    let mut relay = Relay::new(&plan);
    let relayed = wire::receive_blocking::<Ready>(&link)
        .and_then(|ready| wire::send_blocking(&host, &ready))
        .and_then(|()| relay.run(&host, &link));
    // The host takes the closing of its socket to mean that all this is done.
    let demolished = demolish(&plan, supervisor);
    relay.sweep();
    demolished.and(relayed)
}

/// Gives up the user's terminal and whatever else the host passed on without meaning to.
fn disinherit() -> io::Result<()> {
    setsid()?;
    rustix::thread::set_name(c"tenon-sandbox")?;
    let open: Vec<RawFd> = fs::read_dir("/proc/self/fd")?
        .flatten()
        .filter_map(|fd| fd.file_name().to_str()?.parse().ok())
        .collect();
    for fd in open.into_iter().filter(|&fd| fd > libc::STDERR_FILENO) {
        // SAFETY: this runs first in `main`, so nothing in this process owns these.
        unsafe { libc::close(fd) };
    }
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGCHLD] {
        // SAFETY: restoring the default action installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok(())
}

fn build(plan: &mut Plan) -> Ready {
    if plan.confinement == Confinement::Namespaces {
        plan.ceiling = hard_links::guard_other_names(&plan.ceiling);
        namespaces::enter(plan.ceiling.network).map_err(SetupError::blocked)?;
        mounts::arrange(&plan.ceiling)?;
    }
    Ok(tree::adopt_orphans()?)
}

fn demolish(plan: &Plan, supervisor: Pid) -> io::Result<()> {
    kill_process(supervisor, Signal::KILL)?;
    waitpid(Some(supervisor), WaitOptions::empty())?;
    match plan.confinement {
        // The kernel empties a namespace whose first process dies.
        Confinement::Namespaces => Ok(()),
        Confinement::LandlockOnly | Confinement::None => tree::kill_descendants(&HashSet::new()),
    }
}
