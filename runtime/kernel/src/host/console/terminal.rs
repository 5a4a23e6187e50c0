//! The terminal as a handle, so that the kernel gives it back however its holder ends.

use std::sync::Arc;

use tenon_os::tty::{self, Event, Size, Tty};
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::{secrets, wit};
use crate::fiber::Guest;
use crate::host::{Answer, Calling, Host, answer};

pub type Terminal = Arc<Tty>;

impl From<Size> for wit::Window {
    fn from(Size { columns, rows }: Size) -> Self {
        Self { columns, rows }
    }
}

impl wit::HostTerminal for Guest {
    fn size(&mut self, _: Resource<Terminal>) -> Result<wit::Window> {
        Ok(tty::size().into())
    }

    fn has_colour(&mut self, _: Resource<Terminal>) -> Result<bool> {
        Ok(tty::has_colour())
    }

    fn use_alternate_screen(&mut self, terminal: Resource<Terminal>, wanted: bool) -> Answer<()> {
        answer(self.ledger.get(&terminal)?.use_alternate_screen(wanted))
    }

    fn suspend(&mut self, terminal: Resource<Terminal>) -> Answer<()> {
        answer(self.ledger.get(&terminal)?.suspend())
    }

    fn drop(&mut self, terminal: Resource<Terminal>) -> Result<()> {
        self.ledger.remove(terminal)
    }
}

impl<T> wit::HostTerminalWithStore<T> for Host {
    async fn next(store: &Accessor<T, Self>, terminal: Resource<Terminal>) -> Answer<wit::TerminalEvent> {
        answer(store.held(&terminal)?.next().await.map(|event| match event {
            Event::Input(bytes) => wit::TerminalEvent::Input(bytes),
            Event::Resized(size) => wit::TerminalEvent::Resized(size.into()),
            Event::Resumed => wit::TerminalEvent::Resumed,
            Event::Remark(text) => wit::TerminalEvent::Remark(text),
        }))
    }

    async fn ask_for_secret(
        store: &Accessor<T, Self>,
        terminal: Resource<Terminal>,
        name: String,
    ) -> Answer<bool> {
        let (core, fiber, terminal) = (store.core(), store.fiber(), store.held(&terminal)?);
        answer(secrets::ask(&core, &fiber, &terminal, &name).await)
    }
}
