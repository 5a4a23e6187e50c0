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
use super::{
    Confinement, During, Plan, Ready, SetupError, connector, keeper, landlock, mounts, passing, seccomp,
};
use crate::sandbox::wire;

pub(super) fn run(plan: &Plan, warden: UnixStream) -> io::Result<()> {
    let connector = match confine(plan) {
        Ok(connector) => connector,
        Err(error) => return wire::send_blocking(&warden, &Ready::Err(error)),
    };
    wire::send_blocking(&warden, &Ready::Ok(()))?;
    let served = serve(warden, connector);
    tree::kill_descendants(&HashSet::new()).and(served)
}

/// Returns the connector, if there is one.
fn confine(plan: &Plan) -> Result<Option<Pid>, SetupError> {
    tree::adopt_orphans()?;
    if plan.confinement == Confinement::None {
        return Ok(None);
    }
    if plan.confinement == Confinement::Namespaces {
        mounts::replace_proc().map_err(SetupError::blocked)?;
    }
    // The connector keeps this one, to reach into commands. It holds only in our own namespace.
    let tracing = match plan.confinement {
        Confinement::Namespaces => CapabilitySet::SYS_PTRACE,
        _ => CapabilitySet::empty(),
    };
    drop_privileges(tracing).during("dropping privileges")?;
    landlock::restrict(plan).during("applying Landlock")?;
    let connector = connector::start(plan).during("starting the connector")?;
    drop_privileges(CapabilitySet::empty()).during("dropping privileges")?;
    seccomp::restrict(plan, connector.is_some()).during("applying the system call filter")?;
    Ok(connector)
}

fn drop_privileges(kept: CapabilitySet) -> rustix::io::Result<()> {
    // With this set, not even root regains capabilities by running a program.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: none })?;
    // Commands can then neither trace this process and its keepers nor open their descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)
}

fn serve(warden: UnixStream, connector: Option<Pid>) -> io::Result<()> {
    let signals = ChildSignals::new()?;
    // Each with its line to the warden, which must stay open until all that it kept is dead.
    let mut keepers = HashMap::new();
    loop {
        let [asked, signalled] = tree::wait_readable([Some(warden.as_fd()), Some(signals.as_fd())])?;
        if signalled {
            signals.clear();
            reap(&mut keepers, connector)?;
        }
        if asked {
            let [line, ends @ ..] = passing::receive::<7>(&warden)?;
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
fn reap(keepers: &mut HashMap<Pid, OwnedFd>, connector: Option<Pid>) -> io::Result<()> {
    while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
        if status.stopped() {
            kill_process(child, Signal::KILL)?;
        } else if connector == Some(child) {
            // Nothing here can connect any more, so the next command needs a new sandbox.
            return Err(io::ErrorKind::BrokenPipe.into());
        } else if let Some(_line) = keepers.remove(&child)
            && status.exit_status() != Some(0)
        {
            tree::kill_descendants(&keepers.keys().copied().chain(connector).collect())?;
        }
    }
    Ok(())
}
