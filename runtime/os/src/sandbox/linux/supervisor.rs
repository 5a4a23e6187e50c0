//! The first process in the sandbox. It confines itself, then forks a keeper for each command.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, kill_process, set_dumpable_behavior, wait,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::tree::{self, ChildSignals};
use super::{Confinement, During, Plan, Ready, SetupError, keeper, landlock, mounts, passing, seccomp};
use crate::sandbox::wire;

pub(super) fn run(plan: &Plan, warden: UnixStream) -> io::Result<()> {
    let ready = confine(plan);
    wire::send_blocking(&warden, &ready)?;
    if ready.is_err() {
        return Ok(());
    }
    let served = serve(warden);
    tree::kill_descendants(&HashSet::new()).and(served)
}

fn confine(plan: &Plan) -> Ready {
    tree::adopt_orphans()?;
    if plan.confinement == Confinement::None {
        return Ok(());
    }
    if plan.confinement == Confinement::Namespaces {
        mounts::replace_proc().map_err(SetupError::blocked)?;
    }
    drop_privileges().during("dropping privileges")?;
    landlock::restrict(plan).during("applying Landlock")?;
    Ok(seccomp::restrict(plan).during("applying the system call filter")?)
}

fn drop_privileges() -> rustix::io::Result<()> {
    // With this set, not even root regains capabilities by running a program.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // Commands can then neither trace this process and its keepers nor open their descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)
}

fn serve(warden: UnixStream) -> io::Result<()> {
    let signals = ChildSignals::new()?;
    // Each with its line to the warden, which must stay open until all that it kept is dead.
    let mut keepers = HashMap::new();
    loop {
        let [asked, signalled] = tree::wait_readable([Some(warden.as_fd()), Some(signals.as_fd())])?;
        if signalled {
            signals.clear();
            reap(&mut keepers)?;
        }
        if asked {
            let [line, ends @ ..] = passing::receive::<6>(&warden)?;
            match tree::fork() {
                Ok(Some(keeper)) => _ = keepers.insert(keeper, line),
                Ok(None) => {
                    drop((warden, signals, keepers));
                    tree::exit(keeper::run(ends, line.into()));
                }
                // The host sees the channel close, and the commands already running carry on.
                Err(_) => {}
            }
        }
    }
}

/// A command that kills or stops its keeper does not get away: it dies too.
fn reap(keepers: &mut HashMap<Pid, OwnedFd>) -> io::Result<()> {
    while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
        if status.stopped() {
            kill_process(child, Signal::KILL)?;
        } else if let Some(_line) = keepers.remove(&child)
            && status.exit_status() != Some(0)
        {
            tree::kill_descendants(&keepers.keys().copied().collect())?;
        }
    }
    Ok(())
}
