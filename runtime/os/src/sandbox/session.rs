//! What the keepers of every system do with a command's session and process groups.

use std::io;
use std::os::fd::AsFd;

use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process_group, setsid};
use rustix::termios::tcgetpgrp;

/// Starts a session, which takes standard input as its terminal if asked to. It only makes system
/// calls, so it may run between `fork` and `exec`.
pub(super) fn begin(in_terminal: bool) -> io::Result<()> {
    setsid()?;
    if in_terminal {
        ioctl_tiocsctty(rustix::stdio::stdin())?;
    }
    Ok(())
}

/// Signals the foreground of `output` if that is a terminal, or else the command's own group.
pub(super) fn signal(command: Pid, output: Option<impl AsFd>, signal: Signal) {
    let foreground = output.and_then(|output| tcgetpgrp(output).ok());
    // The group may have just ended.
    let _ = kill_process_group(foreground.unwrap_or(command), signal);
}
