//! Standard streams and signals.

use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

use tenon_os::Error;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, broadcast};
use wasmtime::Result;
use wasmtime::component::Accessor;

use super::bindings::tenon::host::console as wit;
use super::{Answer, Calling, Host, answer, blocking};
use crate::fiber::{Fiber, Guest};

/// How long an app has to wind up after `terminate` or `hangup`.
const GRACE: Duration = Duration::from_secs(3);
const READ_BYTES: usize = 64 << 10;

pub struct Console {
    signals: broadcast::Sender<wit::Signal>,
    /// Fair, so text comes out in the order in which it was written.
    writing: Mutex<()>,
}

impl Default for Console {
    fn default() -> Self {
        Self { signals: broadcast::Sender::new(8), writing: Mutex::default() }
    }
}

impl Console {
    /// Passes signals to the plugins that wait for them, and returns an exit code when one is to
    /// end the process.
    pub async fn relay_signals(&self) -> tenon_os::Result<u8> {
        let listen = |kind| signal(kind).map_err(io_error);
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let mut hangup = listen(SignalKind::hangup())?;
        loop {
            let (signal, code) = tokio::select! {
                _ = interrupt.recv() => (wit::Signal::Interrupt, 130),
                _ = terminate.recv() => (wit::Signal::Terminate, 143),
                _ = hangup.recv() => (wit::Signal::Hangup, 129),
            };
            if self.signals.send(signal).is_err() {
                return Ok(code);
            }
            if signal != wit::Signal::Interrupt {
                tokio::time::sleep(GRACE).await;
                return Ok(code);
            }
        }
    }
}

fn require(fiber: &Fiber) -> tenon_os::Result<()> {
    fiber.require(fiber.row.grants.console, "use the console", "console: true")
}

fn io_error(error: io::Error) -> Error {
    Error::failed(if error.kind() == io::ErrorKind::BrokenPipe { "CLOSED" } else { "IO" }, error)
}

fn write_to(channel: wit::Channel, text: &str) -> io::Result<()> {
    match channel {
        wit::Channel::Stdin => Err(io::Error::other("standard input cannot be written")),
        wit::Channel::Stdout => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        wit::Channel::Stderr => io::stderr().write_all(text.as_bytes()),
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; READ_BYTES];
    let count = io::stdin().read(&mut bytes)?;
    bytes.truncate(count);
    Ok(bytes)
}

impl wit::Host for Guest {
    fn discard_input(&mut self) -> Answer<()> {
        let discard = || rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        answer(require(&self.fiber).and_then(|()| discard().map_err(|error| io_error(error.into()))))
    }

    fn is_terminal(&mut self, channel: wit::Channel) -> Result<bool> {
        Ok(self.fiber.row.grants.console
            && match channel {
                wit::Channel::Stdin => io::stdin().is_terminal(),
                wit::Channel::Stdout => io::stdout().is_terminal(),
                wit::Channel::Stderr => io::stderr().is_terminal(),
            })
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn write(store: &Accessor<T, Self>, to: wit::Channel, text: String) -> Answer<()> {
        let (core, fiber) = (store.core(), store.fiber());
        let written = async {
            require(&fiber)?;
            let _turn = core.console.writing.lock().await;
            blocking(move || write_to(to, &text)).await.map_err(io_error)
        };
        answer(written.await)
    }

    async fn read(store: &Accessor<T, Self>) -> Answer<Vec<u8>> {
        let fiber = store.fiber();
        let read = async {
            require(&fiber)?;
            blocking(read_stdin).await.map_err(io_error)
        };
        answer(read.await)
    }

    async fn next_signal(store: &Accessor<T, Self>) -> Answer<wit::Signal> {
        let (core, fiber) = (store.core(), store.fiber());
        let signalled = async {
            require(&fiber)?;
            core.console.signals.subscribe().recv().await.map_err(|_| Error::Cancelled)
        };
        answer(signalled.await)
    }
}
