//! Runs one command and stays the ancestor of all it starts, for as long as any of that lives.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, wait};

use super::tree::{self, ChildSignals};
use super::{During, Remains};
use crate::process::Ending;
use crate::sandbox::session;
use crate::sandbox::wire::{self, Ends, Launch, NotStarted, Order, Report, Started};

pub(super) fn run(ends: Ends<OwnedFd>, warden: UnixStream) -> io::Result<()> {
    let [channel, stdin, stdout, stdout_writer, stderr, stderr_writer] = ends;
    let channel = UnixStream::from(channel);
    tree::adopt_orphans()?;
    let command = match start(wire::receive_blocking(&channel)?, [stdin, stdout_writer, stderr_writer]) {
        Ok(command) => command,
        Err(error) => return wire::send_blocking(&channel, &Started::Err(NotStarted(error.to_string()))),
    };
    // Not before now, as the command would inherit the blocked signals.
    let signals = ChildSignals::new()?;
    wire::send_blocking(&channel, &Started::Ok(()))?;
    let pipes = [Some(stdout), Some(stderr)];
    Keeper { running: Some(command), host: Some(channel), warden, pipes, discarding: false }.keep(&signals)
}

fn start(launch: Launch, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Pid> {
    let Launch { program, arguments, directory, environment, withheld, in_terminal } = launch;
    std::env::set_current_dir(&directory).during(format_args!("cannot work in {}", directory.display()))?;
    let mut command = Command::new(&program);
    for name in withheld {
        command.env_remove(name);
    }
    command.args(arguments).env("PWD", directory).envs(environment);
    if in_terminal {
        // SAFETY: it allocates nothing and takes no lock.
        unsafe { command.pre_exec(|| session::begin(true)) };
    } else {
        command.process_group(0);
    }
    let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn();
    Ok(Pid::from_child(&child.during(format_args!("cannot run `{program}`"))?))
}

struct Keeper {
    /// The command, until it ends.
    running: Option<Pid>,
    host: Option<UnixStream>,
    warden: UnixStream,
    /// Held open so that nothing in the background dies of writing to them.
    pipes: [Option<OwnedFd>; 2],
    discarding: bool,
}

impl Keeper {
    fn keep(mut self, signals: &ChildSignals) -> io::Result<()> {
        while self.reap()? {
            let [stdout, stderr] =
                self.pipes.each_ref().map(|pipe| pipe.as_ref().filter(|_| self.discarding).map(AsFd::as_fd));
            let host = self.host.as_ref().map(AsFd::as_fd);
            let [_, ordered, printed @ ..] =
                tree::wait_readable([Some(signals.as_fd()), host, stdout, stderr])?;
            signals.clear();
            for (pipe, printed) in self.pipes.iter_mut().zip(printed) {
                pipe.take_if(|pipe| printed && matches!(discard(pipe), Ok(0) | Err(Errno::IO)));
            }
            if ordered {
                match self.next_order() {
                    Order::Kill => return self.kill(),
                    Order::Release => self.discarding = true,
                    Order::Signal(signal) => {
                        if let Some(command) = self.running {
                            session::signal(command, self.pipes[0].as_ref(), signal);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Says whether any descendant is left.
    fn reap(&mut self) -> io::Result<bool> {
        let mut ending = None;
        let remains = loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((child, status))) if self.running == Some(child) => {
                    self.running = None;
                    let signal = || Ending::Signal(status.terminating_signal().unwrap_or(libc::SIGKILL));
                    ending = Some(status.exit_status().map_or_else(signal, Ending::Code));
                }
                Ok(Some(_)) => {}
                Ok(None) => break Remains::Background,
                Err(Errno::CHILD) => break Remains::Nothing,
                Err(error) => return Err(error.into()),
            }
        };
        if let Some(ending) = ending {
            self.report(ending, remains)?;
        }
        Ok(matches!(remains, Remains::Background))
    }

    fn next_order(&mut self) -> Order {
        let mut byte = [0];
        if self.host.as_ref().is_some_and(|mut host| host.read_exact(&mut byte).is_ok()) {
            return Order::from_byte(byte[0]);
        }
        self.host = None;
        if self.running.is_some() { Order::Kill } else { Order::Release }
    }

    /// Reports no ending: the host reads the silence as a kill.
    fn kill(&self) -> io::Result<()> {
        if let Some(command) = self.running {
            // Most of the tree goes at one stroke. The command may have left its group, though.
            let _ = kill_process_group(command, Signal::KILL);
        }
        tree::kill_descendants(&HashSet::new())
    }

    /// The warden hears first, so that the host never sees what it is about to undo.
    fn report(&mut self, ending: Ending, remains: Remains) -> io::Result<()> {
        self.warden.write_all(&[remains as u8])?;
        let notices = wire::receive_blocking(&self.warden)?;
        if let Some(host) = &self.host {
            // If the host has stopped listening, the next poll says so.
            let _ = wire::send_blocking(host, &Report { ending, notices });
        }
        Ok(())
    }
}

fn discard(pipe: &OwnedFd) -> rustix::io::Result<usize> {
    rustix::io::read(pipe, &mut [0; 16 * 1024])
}
