//! Commands in the sandbox.

mod widening;

use std::sync::Arc;

use tenon_os::Error;
use tenon_os::process::{Child, Command, Ending, Input, Output, Signal};
use tokio_util::sync::{CancellationToken, DropGuard};
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::process as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::Guest;
use crate::scope::Scope;

#[derive(Clone)]
pub struct Running {
    child: Arc<Child>,
    scope: Scope,
    /// Ends the task that watches the scope.
    _watching: Arc<DropGuard>,
}

impl Running {
    fn watch(child: Child, scope: Scope) -> Self {
        let (child, dropped) = (Arc::new(child), CancellationToken::new());
        let (watched, signal, done) = (Arc::downgrade(&child), scope.signal.clone(), dropped.clone());
        // The plugin may not be reading, and a cancel must not depend on it.
        tokio::spawn(async move {
            if done.run_until_cancelled(signal.cancelled()).await.is_some()
                && let Some(child) = watched.upgrade()
            {
                child.kill().await;
            }
        });
        Self { child, scope, _watching: Arc::new(dropped.drop_guard()) }
    }
}

impl wit::Host for Guest {}

async fn start<T>(
    store: &Accessor<T, Host>,
    scope: Resource<Scope>,
    command: wit::Command,
    input: Input,
    configured: Option<String>,
) -> Answer<Resource<Running>> {
    let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
    let secrets: Vec<_> = core.secret_names.lock().iter().cloned().collect();
    let wit::Command { program, arguments, directory, environment } = command;
    let spawned = scope.run(async {
        fiber.require(fiber.row.grants.process, "run commands", "process: true")?;
        if !scope.ceiling.can_read(&scope.ceiling.workspace) {
            return Err(Error::Denied(
                "this scope has no workspace; use the scope that the call lent".into(),
            ));
        }
        let mut command = Command { program, arguments, directory, environment, input, compartment: None };
        let ceiling = match configured {
            Some(configured) => Arc::new(widening::apply(&core, &fiber, &scope, &configured, &mut command)?),
            None => scope.ceiling.clone(),
        };
        core.places.note_command(&scope.place);
        scope.place.sandboxes.spawn(&ceiling, command, &secrets).await
    });
    store.hand_over(spawned.await.map(|child| Running::watch(child, scope.clone())))
}

impl<T> wit::HostWithStore<T> for Host {
    async fn spawn(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        command: wit::Command,
    ) -> Answer<Resource<Running>> {
        start(store, scope, command, Input::Closed, None).await
    }

    async fn spawn_piped(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        command: wit::Command,
        configured: Option<String>,
    ) -> Answer<Resource<Running>> {
        start(store, scope, command, Input::Pipe, configured).await
    }

    async fn spawn_terminal(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        command: wit::Command,
        columns: u16,
        rows: u16,
    ) -> Answer<Resource<Running>> {
        start(store, scope, command, Input::Terminal { columns, rows }, None).await
    }
}

impl wit::HostChild for Guest {
    fn signal(&mut self, running: Resource<Running>, signal: wit::Signal) -> Result<()> {
        self.ledger.get(&running)?.child.signal(match signal {
            wit::Signal::Interrupt => Signal::INT,
            wit::Signal::Terminate => Signal::TERM,
            wit::Signal::Kill => Signal::KILL,
            wit::Signal::Hangup => Signal::HUP,
            wit::Signal::Quit => Signal::QUIT,
            wit::Signal::Suspend => Signal::TSTP,
        });
        Ok(())
    }

    fn drop(&mut self, running: Resource<Running>) -> Result<()> {
        self.ledger.remove(running)
    }
}

impl<T> wit::HostChildWithStore<T> for Host {
    async fn next(store: &Accessor<T, Self>, running: Resource<Running>) -> Answer<wit::Output> {
        let Running { child, scope, .. } = store.held(&running)?;
        let output = scope.run(child.next()).await;
        if matches!(output, Err(Error::Cancelled)) {
            child.kill().await;
        }
        answer(output.map(|output| match output {
            Output::Stdout(bytes) => wit::Output::Stdout(bytes),
            Output::Stderr(bytes) => wit::Output::Stderr(bytes),
            Output::Ended(Ending::Code(code)) => wit::Output::Ended(wit::Ending::Code(code)),
            Output::Ended(Ending::Signal(signal)) => wit::Output::Ended(wit::Ending::Signal(signal)),
        }))
    }

    async fn write(store: &Accessor<T, Self>, running: Resource<Running>, bytes: Vec<u8>) -> Answer<()> {
        let (fiber, Running { child, scope, .. }) = (store.fiber(), store.held(&running)?);
        // The bytes wait in the host for as long as the command does not read.
        let Some(_charge) = fiber.blobs.charge(bytes.len(), fiber.memory_limit()) else {
            return answer(Err(fiber.over_budget("has too many bytes waiting for commands", "memory-mb")));
        };
        answer(scope.run(child.write(&bytes)).await)
    }

    async fn close_input(store: &Accessor<T, Self>, running: Resource<Running>) -> Result<()> {
        store.held(&running)?.child.close_input().await;
        Ok(())
    }

    async fn kill(store: &Accessor<T, Self>, running: Resource<Running>) -> Result<()> {
        store.held(&running)?.child.kill().await;
        Ok(())
    }
}
