//! The warden's work once the sandbox stands: it hands on commands, and guards paths around them.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::watch::Watch;
use super::{Confinement, Plan, Remains, guards, passing};
use crate::sandbox::wire::{self, Ends, NotStarted, Started};

/// How long a path that a running command created can last. Every command's end checks too.
const SWEEP_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

pub(super) struct Relay<'a> {
    plan: &'a Plan,
    watch: Watch,
    /// A line to each keeper that still has a process to keep.
    keepers: Vec<UnixStream>,
}

impl<'a> Relay<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, watch: Watch::default(), keepers: Vec::new() }
    }

    /// Returns when the host or the supervisor goes.
    pub fn run(&mut self, host: &UnixStream, supervisor: &UnixStream) -> io::Result<()> {
        loop {
            let sources = [host, supervisor].into_iter().chain(&self.keepers);
            let mut polled: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
            let patience = (!self.keepers.is_empty()).then_some(&SWEEP_INTERVAL);
            rustix::io::retry_on_intr(|| poll(&mut polled, patience))?;
            let ready: Vec<_> = polled.iter().map(|source| !source.revents().is_empty()).collect();

            self.sweep();
            let mut spoke = ready[2..].iter();
            self.keepers.retain(|keeper| spoke.next() != Some(&true) || answer(keeper, &mut self.watch));
            if ready[1] {
                return Ok(());
            }
            if ready[0] {
                self.hand_on(passing::receive(host)?, supervisor)?;
            }
        }
    }

    pub fn sweep(&mut self) {
        if !self.keepers.is_empty() {
            self.watch.sweep();
        }
    }

    fn hand_on(&mut self, ends: Ends<OwnedFd>, supervisor: &UnixStream) -> io::Result<()> {
        match self.guard().and_then(|()| UnixStream::pair()) {
            Ok((ours, theirs)) => {
                self.keepers.push(ours);
                let ends = ends.each_ref().map(AsFd::as_fd);
                passing::send(supervisor, &[&[theirs.as_fd()], &ends[..]].concat())
            }
            Err(error) => {
                let [channel, ..] = ends;
                let refusal = Started::Err(NotStarted(format!("the command was not run: {error}")));
                // The host may have given up on this command, which is no reason to end the others.
                let _ = wire::send_blocking(UnixStream::from(channel), &refusal);
                Ok(())
            }
        }
    }

    fn guard(&mut self) -> io::Result<()> {
        if self.plan.confinement != Confinement::Namespaces {
            return Ok(());
        }
        if self.keepers.is_empty() {
            self.watch.survey(&self.plan.ceiling);
        }
        guards::renew(&self.watch.present, &self.plan.ceiling.hidden)
    }
}

/// Says whether the keeper has anything left to keep.
fn answer(mut keeper: &UnixStream, watch: &mut Watch) -> bool {
    let mut remains = [0];
    if keeper.read_exact(&mut remains).is_err() {
        return false;
    }
    // A keeper that cannot hear this was killed, and its line closes once its processes are dead.
    let _ = wire::send_blocking(keeper, &watch.take_notices());
    remains[0] == Remains::Background as u8
}
