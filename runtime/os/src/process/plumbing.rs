//! The pipes or the terminal between the host and one command.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{grantpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::Input;
use crate::sandbox::Sandbox;

pub(super) struct Plumbing {
    /// The command's input, output and errors.
    pub theirs: [OwnedFd; 3],
    pub stdin: Option<OwnedFd>,
    pub stdout: OwnedFd,
    pub stderr: OwnedFd,
}

impl Plumbing {
    pub fn new(input: Input, sandbox: &Sandbox) -> io::Result<Self> {
        let (stderr, stderr_writer) = pipe()?;
        let (their_stdin, stdin) = match input {
            Input::Closed => (File::open("/dev/null")?.into(), None),
            Input::Pipe => pipe().map(|(reader, writer)| (reader, Some(writer)))?,
            Input::Terminal { columns, rows } => {
                let (ours, theirs) = terminal(&sandbox.terminal_source())?;
                tcsetwinsize(&theirs, Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 })?;
                let theirs = [theirs.try_clone()?, theirs.try_clone()?, theirs];
                return Ok(Self { theirs, stdin: Some(ours.try_clone()?), stdout: ours, stderr });
            }
        };
        let (stdout, stdout_writer) = pipe()?;
        Ok(Self { theirs: [their_stdin, stdout_writer, stderr_writer], stdin, stdout, stderr })
    }
}

fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

const TERMINAL: OFlags = OFlags::RDWR.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

fn terminal(source: &Path) -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = rustix::fs::open(source, TERMINAL, Mode::empty())?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    // Its name is one in the sandbox, where the host cannot look it up.
    #[cfg(target_os = "linux")]
    let theirs =
        rustix::pty::ioctl_tiocgptpeer(&ours, rustix::pty::OpenptFlags::from_bits_retain(TERMINAL.bits()))?;
    #[cfg(not(target_os = "linux"))]
    let theirs = rustix::fs::open(rustix::pty::ptsname(&ours, Vec::new())?, TERMINAL, Mode::empty())?;
    Ok((ours, theirs))
}
