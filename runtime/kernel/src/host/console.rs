//! Standard streams and signals.

mod pipes;
mod secrets;
mod terminal;

use std::io::{self, IsTerminal, Read, Write};
use std::sync::OnceLock;
use std::time::Duration;

use tenon_os::Error;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, broadcast};
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

pub use pipes::Pipes;
pub use terminal::Terminal;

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
    pub pipes: OnceLock<Pipes>,
}

impl Default for Console {
    fn default() -> Self {
        Self { signals: broadcast::Sender::new(8), writing: Mutex::default(), pipes: OnceLock::new() }
    }
}

impl Console {
    /// Passes signals to the plugins that wait for them, and returns an exit code when one is to
    /// end the process.
    pub async fn relay_signals(&self) -> tenon_os::Result<u8> {
        if let Some(pipes) = self.pipes.get() {
            let mut interrupts = pipes.interrupts.lock().await;
            let next =
                async || interrupts.recv().await.map_or(wit::Signal::Terminate, |()| wit::Signal::Interrupt);
            return Ok(self.relay(next).await);
        }
        let listen = |kind| signal(kind).map_err(io_error);
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let mut hangup = listen(SignalKind::hangup())?;
        let next = async || {
            tokio::select! {
                _ = interrupt.recv() => wit::Signal::Interrupt,
                _ = terminate.recv() => wit::Signal::Terminate,
                _ = hangup.recv() => wit::Signal::Hangup,
            }
        };
        Ok(self.relay(next).await)
    }

    async fn relay(&self, mut next: impl AsyncFnMut() -> wit::Signal) -> u8 {
        loop {
            let signal = next().await;
            let code = match signal {
                wit::Signal::Interrupt => 130,
                wit::Signal::Terminate => 143,
                wit::Signal::Hangup => 129,
            };
            if self.signals.send(signal).is_err() {
                return code;
            }
            if signal != wit::Signal::Interrupt {
                tokio::time::sleep(GRACE).await;
                return code;
            }
        }
    }

    pub fn close(&self) {
        self.pipes.get().into_iter().for_each(Pipes::close);
    }

    /// The terminal of a program that Tenon runs inside is that program's.
    fn is_the_processes(&self) -> bool {
        self.pipes.get().is_none()
    }

    fn write(&self, channel: wit::Channel, text: &str) -> io::Result<()> {
        match (channel, self.pipes.get()) {
            (wit::Channel::Stdin, _) => Err(io::Error::other("standard input cannot be written")),
            (wit::Channel::Stdout, Some(pipes)) => pipes.write(text),
            (wit::Channel::Stdout, None) => {
                io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())
            }
            (wit::Channel::Stderr, _) => io::stderr().write_all(text.as_bytes()),
        }
    }
}

fn require(fiber: &Fiber) -> tenon_os::Result<()> {
    fiber.require(fiber.row.grants.console, "use the console", "console: true")
}

fn require_terminal(guest: &Guest) -> tenon_os::Result<()> {
    require(&guest.fiber)?;
    let missing = || Error::Unavailable("inside another program, Tenon has no terminal".into());
    guest.core.console.is_the_processes().then_some(()).ok_or_else(missing)
}

fn io_error(error: io::Error) -> Error {
    Error::failed(if error.kind() == io::ErrorKind::BrokenPipe { "CLOSED" } else { "IO" }, error)
}

fn read_from(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; READ_BYTES];
    let count = input.read(&mut bytes)?;
    bytes.truncate(count);
    Ok(bytes)
}

impl wit::Host for Guest {
    fn take_terminal(&mut self) -> Answer<Resource<Terminal>> {
        match require_terminal(self).and_then(|()| tenon_os::tty::Tty::take()) {
            Ok(tty) => Ok(Ok(self.ledger.add(Terminal::new(tty))?)),
            Err(error) => answer(Err(error)),
        }
    }

    fn secrets(&mut self) -> Answer<Vec<wit::Secret>> {
        answer(require(&self.fiber).map(|()| secrets::list(&self.core)))
    }

    fn discard_input(&mut self) -> Answer<()> {
        let discard = || rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        answer(require_terminal(self).and_then(|()| discard().map_err(|error| io_error(error.into()))))
    }

    fn is_terminal(&mut self, channel: wit::Channel) -> Result<bool> {
        Ok(self.fiber.row.grants.console
            && self.core.console.is_the_processes()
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
            let core = core.clone();
            blocking(move || core.console.write(to, &text)).await.map_err(io_error)
        };
        answer(written.await)
    }

    async fn read(store: &Accessor<T, Self>) -> Answer<Vec<u8>> {
        let fiber = store.fiber();
        let pipe = store.core().console.pipes.get().map(|pipes| pipes.input.clone());
        let read = async {
            require(&fiber)?;
            blocking(move || pipe.map_or_else(|| read_from(io::stdin()), |pipe| read_from(&*pipe)))
                .await
                .map_err(io_error)
        };
        answer(read.await)
    }

    async fn store_secret(store: &Accessor<T, Self>, name: String, value: Option<String>) -> Answer<()> {
        let (core, fiber) = (store.core(), store.fiber());
        let stored = async {
            require(&fiber)?;
            secrets::admit(&core, &fiber, &name)?;
            secrets::put(&core, &name, value).await
        };
        answer(stored.await)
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
