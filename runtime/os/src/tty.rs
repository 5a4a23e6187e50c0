//! The process's own terminal, taken over for drawing and always given back.

mod remarks;
mod secret;

use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, OptionalActions, Termios};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{Mutex, watch};

pub use remarks::Remarks;

use crate::{Error, Result};

/// Bracketed paste, and the first level of kitty's keyboard protocol, which tells Shift-Enter from Enter.
const MODES_ON: &str = "\x1b[?2004h\x1b[>1u";
const MODES_OFF: &str = "\x1b[<u\x1b[?2004l";
/// What a frame that was cut short may have left: held updates, no wrapping, a hidden cursor.
const MEND: &str = "\x1b[?2026l\x1b[?7h\x1b[?25h";
const PLAIN_PEN: &str = "\x1b[0m";
const CLEAR_BELOW: &str = "\r\n\x1b[J";
const ALTERNATE_ON: &str = "\x1b[?1049h";
const ALTERNATE_OFF: &str = "\x1b[?1049l";
const READ_BYTES: usize = 64 << 10;
/// For a terminal that reports no size, as a serial line does.
const USUAL_SIZE: Size = Size { columns: 80, rows: 24 };

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

pub enum Event {
    Input(Vec<u8>),
    Resized(Size),
    Resumed,
    Remark(String),
}

pub struct Tty {
    keyboard: AsyncFd<OwnedFd>,
    original: Termios,
    is_alternate: AtomicBool,
    /// While it is true, what is typed is a secret, and no event.
    is_private: watch::Sender<bool>,
    signals: Mutex<Signals>,
    /// Dropped after the terminal is restored, so that what it still holds is printed legibly.
    remarks: remarks::Diversion,
}

struct Signals {
    resized: Signal,
    continued: Signal,
}

pub fn can_be_drawn_on() -> bool {
    let is_capable = std::env::var_os("TERM").is_some_and(|name| !name.is_empty() && name != "dumb");
    is_capable && io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn has_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn size() -> Size {
    match termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => Size { columns: size.ws_col, rows: size.ws_row },
        _ => USUAL_SIZE,
    }
}

impl Tty {
    pub fn take() -> Result<Self> {
        if !can_be_drawn_on() {
            let message = "standard input and output are not a terminal that can move its cursor";
            return Err(Error::failed("NOT_A_TERMINAL", message));
        }
        if IS_TAKEN.swap(true, SeqCst) {
            return Err(Error::Denied("another plugin already has the terminal".into()));
        }
        let tty = Self::open().inspect_err(|_| IS_TAKEN.store(false, SeqCst)).map_err(failed)?;
        tty.enter().map_err(failed)?;
        Ok(tty)
    }

    fn open() -> io::Result<Self> {
        let keyboard = io::stdin().as_fd().try_clone_to_owned()?;
        let signals = Signals {
            resized: signal(SignalKind::window_change())?,
            continued: signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))?,
        };
        Ok(Self {
            // SAFETY: an owned descriptor stays open, and the same, for as long as it is held.
            keyboard: unsafe { AsyncFd::register_with_interest(keyboard, Interest::READABLE) }?,
            original: termios::tcgetattr(io::stdin())?,
            is_alternate: AtomicBool::new(false),
            is_private: watch::Sender::new(false),
            signals: Mutex::new(signals),
            remarks: remarks::Diversion::start(),
        })
    }

    /// Nothing is lost if the future is dropped.
    pub async fn next(&self) -> Result<Event> {
        let mut signals = self.signals.lock().await;
        let Signals { resized, continued } = &mut *signals;
        let mut is_private = self.is_private.subscribe();
        loop {
            is_private.wait_for(|is_private| !is_private).await.ok();
            return tokio::select! {
                biased;
                _ = is_private.changed() => continue,
                // The shell has put its own settings back, whoever stopped the process.
                _ = continued.recv() => self.make_raw().map(|()| Event::Resumed).map_err(failed),
                _ = resized.recv() => Ok(Event::Resized(size())),
                bytes = self.read() => bytes.map(Event::Input),
                text = self.remarks.next() => Ok(Event::Remark(text)),
            };
        }
    }

    pub fn use_alternate_screen(&self, wanted: bool) -> Result<()> {
        if self.is_alternate.swap(wanted, SeqCst) == wanted {
            return Ok(());
        }
        print(if wanted { ALTERNATE_ON } else { ALTERNATE_OFF }).map_err(failed)
    }

    /// With no shell to continue the process, the system ignores the signal, and this returns at once.
    pub fn suspend(&self) -> Result<()> {
        let stop = || Ok(rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?);
        self.leave().and_then(|()| stop()).and_then(|()| self.enter()).map_err(failed)
    }

    /// The descriptor is shared with the shell, so it stays blocking, and is read only once it has input.
    async fn read(&self) -> Result<Vec<u8>> {
        let read_what_waits = |keyboard: &OwnedFd| {
            if poll(&mut [PollFd::new(keyboard, PollFlags::IN)], Some(&Timespec::default()))? == 0 {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            let mut bytes = Vec::with_capacity(READ_BYTES);
            rustix::io::read(keyboard, rustix::buffer::spare_capacity(&mut bytes))?;
            Ok(bytes)
        };
        loop {
            match self.keyboard.async_io(Interest::READABLE, read_what_waits).await {
                Ok(bytes) if !bytes.is_empty() => return Ok(bytes),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return Err(Error::failed("CLOSED", "the terminal has gone")),
            }
        }
    }

    fn make_raw(&self) -> io::Result<()> {
        let mut raw = self.original.clone();
        raw.make_raw();
        raw.output_modes = self.original.output_modes;
        Ok(termios::tcsetattr(&self.keyboard, OptionalActions::Now, &raw)?)
    }

    fn enter(&self) -> io::Result<()> {
        self.make_raw()?;
        print(MODES_ON)
    }

    fn leave(&self) -> io::Result<()> {
        let screen = if self.is_alternate.swap(false, SeqCst) { ALTERNATE_OFF } else { "" };
        let pen = if has_colour() { PLAIN_PEN } else { "" };
        let printed = print(&[screen, pen, MEND, MODES_OFF, CLEAR_BELOW].concat());
        termios::tcsetattr(&self.keyboard, OptionalActions::Now, &self.original)?;
        printed
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        // It fails only if the terminal has gone.
        self.leave().ok();
        IS_TAKEN.store(false, SeqCst);
    }
}

fn print(text: &str) -> io::Result<()> {
    let mut screen = io::stdout().lock();
    screen.write_all(text.as_bytes())?;
    screen.flush()
}

fn failed(error: io::Error) -> Error {
    Error::failed("IO", format!("cannot use the terminal: {error}"))
}
