//! Commands in the sandbox.

use std::sync::Arc;

use tenon_os::Error;
use tenon_os::process::{Child, Command, Ending, Output};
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

impl<T> wit::HostWithStore<T> for Host {
    async fn spawn(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        command: wit::Command,
    ) -> Answer<Resource<Running>> {
        let (fiber, scope) = (store.fiber(), store.held(&scope)?);
        let secrets: Vec<_> = store.core().secret_names.lock().iter().cloned().collect();
        let wit::Command { program, arguments, directory, environment } = command;
        let spawned = scope.run(async {
            fiber.require(fiber.row.grants.process, "run commands", "process: true")?;
            if !scope.ceiling.can_read(&scope.ceiling.workspace) {
                return Err(Error::Denied(
                    "this scope has no workspace; use the scope that the call lent".into(),
                ));
            }
            let command = Command { program, arguments, directory, environment };
            scope.place.sandboxes.spawn(&scope.ceiling, command, &secrets).await
        });
        store.hand_over(spawned.await.map(|child| Running::watch(child, scope.clone())))
    }
}

impl wit::HostChild for Guest {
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

    async fn kill(store: &Accessor<T, Self>, running: Resource<Running>) -> Result<()> {
        store.held(&running)?.child.kill().await;
        Ok(())
    }
}
