//! Builds the sandbox and minds it from outside, where commands cannot reach.

use std::collections::HashSet;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{fs, io};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, setsid, waitpid};

use super::{Confinement, Plan, Ready, SetupError, guards, mounts, namespaces, passing, supervisor, tree};
use crate::sandbox::wire::{self, NotStarted, Started};

pub(super) fn run() -> io::Result<()> {
    disinherit()?;
    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(fs::File::open("/dev/null")?)?;
    let plan: Plan = wire::receive_blocking(&host)?;
    if let Err(error) = build(&plan) {
        return wire::send_blocking(&host, &Ready::Err(error));
    }

    let (link, supervisor_link) = UnixStream::pair()?;
    let Some(supervisor) = tree::fork()? else {
        drop((host, link));
        tree::exit(supervisor::run(&plan, supervisor_link));
    };
    drop(supervisor_link);
    let relayed = relay(&plan, &host, &link);
    // The host takes the closing of its socket to mean that everything is dead.
    demolish(&plan, supervisor).and(relayed)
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

fn build(plan: &Plan) -> Ready {
    if plan.confinement == Confinement::Namespaces {
        namespaces::enter(plan.ceiling.network).map_err(SetupError::blocked)?;
        mounts::arrange(&plan.ceiling)?;
    }
    Ok(tree::adopt_orphans()?)
}

/// Hands commands to the supervisor until it or the host goes.
fn relay(plan: &Plan, host: &UnixStream, supervisor: &UnixStream) -> io::Result<()> {
    wire::send_blocking(host, &wire::receive_blocking::<Ready>(supervisor)?)?;
    while let [_, false] = tree::wait_readable([Some(host.as_fd()), Some(supervisor.as_fd())])? {
        let ends = passing::receive(host)?;
        if plan.confinement == Confinement::Namespaces
            && let Err(error) = guards::renew(&plan.ceiling)
        {
            let [channel, ..] = ends;
            let refusal = Started::Err(NotStarted(format!("the command was not run: {error}")));
            // The host may have given up on this command, which is no reason to end the others.
            let _ = wire::send_blocking(UnixStream::from(channel), &refusal);
            continue;
        }
        passing::send(supervisor, ends.each_ref().map(AsFd::as_fd))?;
    }
    Ok(())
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
