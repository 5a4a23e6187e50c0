//! Runs one command in a session of its own, and minds that process group for as long as it lasts.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use super::Shared;
use crate::process::Ending;
use crate::sandbox::session;
use crate::sandbox::wire::{self, Ends, Launch, NotStarted, Order, Report, Started};

const CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(super) async fn run(sandbox: Arc<Shared>, ends: Ends<OwnedFd>) -> io::Result<()> {
    let [channel, stdin, stdout, stdout_writer, stderr, stderr_writer] = ends;
    let channel = std::os::unix::net::UnixStream::from(channel);
    channel.set_nonblocking(true)?;
    let mut host = BufReader::new(UnixStream::from_std(channel)?);
    let launch: Launch = wire::receive(&mut host).await?;
    let failure = format!("cannot run `{}` in {}", launch.program, launch.directory.display());
    let (in_terminal, streams) = (launch.in_terminal, [stdin, stdout_writer, stderr_writer]);
    let mut group = match Group::start(sandbox.command(launch), in_terminal, streams) {
        Ok(group) => group,
        Err(error) => {
            return wire::send(&mut host, &Started::Err(NotStarted(format!("{failure}: {error}")))).await;
        }
    };
    wire::send(&mut host, &Started::Ok(())).await?;
    let kept = sandbox.closed.run_until_cancelled(keep(&mut group, &mut host, [stdout, stderr])).await;
    group.kill().await;
    kept.unwrap_or(Ok(()))
}

/// Returns when the group is empty or is to be killed.
async fn keep(group: &mut Group, host: &mut BufReader<UnixStream>, pipes: [OwnedFd; 2]) -> io::Result<()> {
    let status = loop {
        tokio::select! {
            status = group.leader.wait() => break status?,
            order = host.read_u8() => match order.map(Order::from_byte) {
                Ok(Order::Signal(signal)) => session::signal(group.id, pipes.first(), signal),
                _ => return Ok(()),
            },
        }
    };
    let signal = || Ending::Signal(status.signal().unwrap_or(libc::SIGKILL));
    let ending = status.code().map_or_else(signal, Ending::Code);
    wire::send(host, &Report { ending, notices: String::new() }).await?;

    let obey = async {
        let mut pipes = Some(pipes);
        loop {
            let order = host.read_u8().await.map(Order::from_byte);
            match order {
                Ok(Order::Kill) => return,
                Ok(Order::Signal(_)) => continue,
                _ => pipes.take().into_iter().flatten().for_each(|pipe| _ = tokio::spawn(discard(pipe))),
            }
            if order.is_err() {
                std::future::pending().await
            }
        }
    };
    tokio::select! {
        () = obey => {}
        () = group.emptied() => {}
    }
    Ok(())
}

async fn discard(pipe: OwnedFd) -> io::Result<u64> {
    tokio::io::copy(&mut pipe::Receiver::from_owned_fd_unchecked(pipe)?, &mut tokio::io::sink()).await
}

struct Group {
    id: Pid,
    leader: Child,
    /// Kills the group when its input closes, which the kernel sees to however this process dies.
    watchdog: Child,
}

impl Group {
    fn start(
        mut command: Command,
        in_terminal: bool,
        [stdin, stdout, stderr]: [OwnedFd; 3],
    ) -> io::Result<Self> {
        // SAFETY: it allocates nothing and takes no lock.
        unsafe { command.pre_exec(move || session::begin(in_terminal)) };
        let leader = command.stdin(stdin).stdout(stdout).stderr(stderr).kill_on_drop(true).spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id as i32)).ok_or(io::ErrorKind::NotFound)?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", r#"read _; kill -s KILL -- "-$0""#, &id.as_raw_nonzero().to_string()])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { id, leader, watchdog })
    }

    async fn emptied(&self) {
        while test_kill_process_group(self.id).is_ok() {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }

    async fn kill(mut self) {
        // Each of these fails only if its process has gone already.
        let _ = kill_process_group(self.id, Signal::KILL);
        let _ = self.watchdog.kill().await;
        let _ = self.leader.wait().await;
    }
}
