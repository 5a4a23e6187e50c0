//! The host's end of one command.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::Errno;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf, pipe};
use tokio::sync::{Mutex, watch};

use super::plumbing::Plumbing;
use super::{Ending, Input, Output, Signal};
use crate::sandbox::Sandbox;
use crate::sandbox::wire::{self, Launch, Order, Report, Started};
use crate::{Error, Result};

const CHUNK_BYTES: usize = 64 * 1024;
/// A terminal cannot say how much it holds, but it is less than this.
const TERMINAL_BYTES: usize = 256 * 1024;

/// Dropping it kills a command that is still running. What an ended command left in the
/// background lives until its sandbox closes.
pub struct Child {
    /// Dropping this half tells the command's keeper that nobody is listening.
    orders: OwnedWriteHalf,
    /// Closed once the command and all its descendants are gone.
    report: watch::Receiver<Option<Report>>,
    streams: Mutex<Streams>,
    input: Mutex<Option<pipe::Sender>>,
}

struct Streams {
    stdout: Stream,
    stderr: Stream,
    ending: Option<Ending>,
    notices: String,
    released: bool,
}

impl Child {
    pub(super) async fn start(sandbox: &Sandbox, launch: &Launch, input: Input) -> Result<Self> {
        let (channel, input, stdout, stderr) = connect(sandbox, input).await.map_err(lost)?;
        let (reports, mut orders) = channel.into_split();
        let mut reports = BufReader::new(reports);
        // A refusal can close the channel before the launch is sent; the answer says why.
        let sent = wire::send(&mut orders, launch).await;
        match wire::receive::<Started>(&mut reports).await {
            Ok(started) => started?,
            Err(error) => return Err(lost(sent.err().unwrap_or(error))),
        }
        let (publish, report) = watch::channel(None);
        tokio::spawn(follow(reports, publish));
        let streams =
            Mutex::new(Streams { stdout, stderr, ending: None, notices: String::new(), released: false });
        Ok(Self { orders, report, streams, input: Mutex::new(input) })
    }

    /// Cancel-safe. A command whose output is not read waits once its pipe is full.
    pub async fn next(&self) -> Result<Output> {
        let streams = &mut *self.streams.lock().await;
        let ending = loop {
            if let Some(ending) = streams.ending {
                break ending;
            }
            tokio::select! {
                chunk = streams.stdout.read() => return chunk.map(Output::Stdout).map_err(lost),
                chunk = streams.stderr.read() => return chunk.map(Output::Stderr).map_err(lost),
                Report { ending, notices } = self.ended() => {
                    streams.stdout.mark_end().map_err(lost)?;
                    streams.stderr.mark_end().map_err(lost)?;
                    (streams.ending, streams.notices) = (Some(ending), notices);
                }
            }
        };
        if let Some(chunk) = streams.stdout.take_rest().map_err(lost)? {
            return Ok(Output::Stdout(chunk));
        }
        if let Some(chunk) = streams.stderr.take_rest().map_err(lost)? {
            return Ok(Output::Stderr(chunk));
        }
        if !streams.notices.is_empty() {
            return Ok(Output::Stderr(std::mem::take(&mut streams.notices).into_bytes()));
        }
        if !std::mem::replace(&mut streams.released, true) {
            self.order(Order::Release);
        }
        Ok(Output::Ended(ending))
    }

    /// Waits while the command does not read.
    pub async fn write(&self, bytes: &[u8]) -> Result<()> {
        let closed = || Error::failed("INPUT_CLOSED", "the command takes no more input");
        let mut input = self.input.lock().await;
        let input = input.as_mut().ok_or_else(closed)?;
        tokio::select! {
            biased;
            _ = self.ended() => Err(closed()),
            written = input.write_all(bytes) => written.map_err(|_| closed()),
        }
    }

    pub async fn close_input(&self) {
        self.input.lock().await.take();
    }

    /// To the command's process group or, in a terminal, to the group in the foreground.
    pub fn signal(&self, signal: Signal) {
        self.order(Order::Signal(signal));
    }

    /// Returns once the command and all its descendants are dead.
    pub async fn kill(&self) {
        self.order(Order::Kill);
        let mut report = self.report.clone();
        while report.changed().await.is_ok() {}
    }

    async fn ended(&self) -> Report {
        let reported = self.report.clone().wait_for(Option::is_some).await.ok().and_then(|sent| sent.clone());
        // A keeper that goes without a word was killed, and its command with it.
        reported.unwrap_or(Report { ending: Ending::Signal(libc::SIGKILL), notices: String::new() })
    }

    fn order(&self, order: Order) {
        // This fails only when the keeper has gone, and then there is nothing left to order.
        let _ = rustix::io::write(self.orders.as_ref(), &[order.to_byte()]);
    }
}

async fn connect(
    sandbox: &Sandbox,
    input: Input,
) -> io::Result<(UnixStream, Option<pipe::Sender>, Stream, Stream)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let Plumbing { theirs: standard, stdin, stdout, stderr } = Plumbing::new(input, sandbox)?;
    let [reader, out_writer, err_writer] = standard.each_ref().map(AsFd::as_fd);
    sandbox.submit([theirs.as_fd(), reader, stdout.as_fd(), out_writer, stderr.as_fd(), err_writer]).await?;
    ours.set_nonblocking(true)?;
    let stdin = stdin.map(|end| pipe::Sender::from_owned_fd_unchecked(nonblocking(end)?)).transpose()?;
    Ok((UnixStream::from_std(ours)?, stdin, Stream::new(stdout)?, Stream::new(stderr)?))
}

/// Tokio does this itself only for a real pipe.
fn nonblocking(end: OwnedFd) -> io::Result<OwnedFd> {
    rustix::io::ioctl_fionbio(&end, true)?;
    Ok(end)
}

async fn follow(mut reports: BufReader<OwnedReadHalf>, publish: watch::Sender<Option<Report>>) {
    let keeper_gone = async {
        while let Ok(report) = wire::receive(&mut reports).await {
            publish.send_replace(Some(report));
        }
    };
    tokio::select! {
        () = keeper_gone => {}
        () = publish.closed() => {}
    }
}

fn lost(error: io::Error) -> Error {
    Error::Unavailable(format!("lost contact with the sandbox: {error}"))
}

struct Stream {
    pipe: pipe::Receiver,
    /// What was in the pipe when the command ended. Anything later is from the background.
    rest: usize,
}

impl Stream {
    fn new(pipe: OwnedFd) -> io::Result<Self> {
        Ok(Self { pipe: pipe::Receiver::from_owned_fd_unchecked(nonblocking(pipe)?)?, rest: 0 })
    }

    /// Never returns at the end of the stream: only the command's ending ends its output.
    async fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        match self.pipe.read_buf(&mut chunk).await {
            Ok(0) => std::future::pending().await,
            // This is how a terminal ends.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::IO) => std::future::pending().await,
            read => read.map(|_| chunk),
        }
    }

    fn mark_end(&mut self) -> io::Result<()> {
        self.rest = match rustix::termios::isatty(&self.pipe) {
            true => TERMINAL_BYTES,
            false => rustix::io::ioctl_fionread(&self.pipe)? as usize,
        };
        Ok(())
    }

    fn take_rest(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.rest == 0 {
            return Ok(None);
        }
        let mut chunk = vec![0; self.rest.min(CHUNK_BYTES)];
        let length = match rustix::io::read(&self.pipe, &mut chunk) {
            Err(Errno::AGAIN | Errno::IO) => 0,
            read => read?,
        };
        chunk.truncate(length);
        self.rest = if length == 0 { 0 } else { self.rest - length };
        Ok((length > 0).then_some(chunk))
    }
}
