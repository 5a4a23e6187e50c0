//! Scripts that outlive the call that starts them.

use std::cell::Cell;
use std::rc::Rc;

use tenon_sdk::exports::shell_processes::{GuestShellProcess, ShellProcess};
use tenon_sdk::process::{Child, Ending, Output, Signal};
use tenon_sdk::types::{Captured, ShellExit, ShellSignal};
use tenon_sdk::{Changes, Error, PerAgent, Result, Scope, spawn_local, timers, while_caller_lives};

use crate::capture::Capture;

/// A chunk of this size means that the script prints faster than it is read.
const FLOOD_BYTES: usize = 4 * 1024;
const FLOOD_PAUSE_MS: u64 = 2;
const KILLED: Ending = Ending::Signal(9);

pub static AGENTS: PerAgent<Rc<Scope>> = PerAgent::new();

/// The ceiling of `call`, for as long as its agent lasts.
pub fn scope_for(call: &Scope) -> Result<Scope> {
    if call.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let agent = AGENTS.get(call).ok_or_else(|| {
        Error::Unavailable(
            "the shell was loaded after this agent began; the user can resume the session".into(),
        )
    })?;
    call.lasting_as(&agent).ok_or_else(|| {
        Error::Denied(
            "an approval lasts for one call, so what it starts cannot go on in the background".into(),
        )
    })
}

/// Hands on all that `child` prints, so that it never waits for a reader.
pub async fn drain(child: &Child, scope: &Scope, mut on_output: impl AsyncFnMut(&[u8])) -> Ending {
    loop {
        match child.next().await {
            Ok(Output::Stdout(bytes) | Output::Stderr(bytes)) => {
                on_output(&bytes).await;
                // Endless output would otherwise keep a core busy for as long as the agent lasts.
                if bytes.len() >= FLOOD_BYTES {
                    timers::sleep(scope, FLOOD_PAUSE_MS).await.ok();
                }
            }
            Ok(Output::Ended(ending)) => return ending,
            Err(_) => return KILLED,
        }
    }
}

pub struct Process(Rc<Shared>);

struct Shared {
    child: Child,
    scope: Scope,
    output: Capture,
    ending: Cell<Option<Ending>>,
    changes: Changes,
}

impl Process {
    pub fn follow(child: Child, scope: Scope, output: Capture) -> ShellProcess {
        let shared =
            Rc::new(Shared { child, scope, output, ending: Cell::default(), changes: Changes::default() });
        let followed = shared.clone();
        spawn_local(async move {
            let Shared { child, scope, output, ending, changes } = &*followed;
            let keep = async |bytes: &[u8]| {
                output.push(bytes);
                changes.announce();
                // Saving the start frees the memory that it takes.
                if output.overflows() {
                    output.spill(scope, false).await;
                }
            };
            ending.set(Some(drain(child, scope, keep).await));
            changes.announce();
        });
        ShellProcess::new(Self(shared))
    }
}

impl GuestShellProcess for Process {
    async fn take(&self, wait: bool) -> Result<Option<Captured>> {
        let Shared { scope, output, ending, changes, .. } = &*self.0;
        if wait {
            while_caller_lives(changes.until(|| (output.has_news() || ending.get().is_some()).then_some(())))
                .await?;
        }
        let has_ended = ending.get().is_some();
        let taken = output.take(scope, has_ended).await;
        Ok((!has_ended || !taken.text.is_empty()).then_some(taken))
    }

    async fn ended(&self) -> Result<ShellExit> {
        Ok(match while_caller_lives(self.0.changes.until(|| self.0.ending.get())).await? {
            Ending::Code(code) => ShellExit::Code(code),
            Ending::Signal(signal) => ShellExit::Signal(signal),
        })
    }

    async fn write(&self, scope: &Scope, text: String) -> Result<()> {
        if self.0.scope.lasting_as(scope).is_none() {
            return Err(Error::Denied(
                "this terminal was opened with more permissions than you have now, so it takes no input; \
                 open another"
                    .into(),
            ));
        }
        if scope.is_cancelled() {
            return Err(Error::Cancelled);
        }
        scope.until_cancelled(self.0.child.write(text.into_bytes())).await?
    }

    async fn signal(&self, signal: ShellSignal) -> Result<()> {
        self.0.child.signal(match signal {
            ShellSignal::Interrupt => Signal::Interrupt,
            ShellSignal::Terminate => Signal::Terminate,
            ShellSignal::Kill => Signal::Kill,
            ShellSignal::Hangup => Signal::Hangup,
            ShellSignal::Suspend => Signal::Suspend,
        });
        Ok(())
    }

    async fn kill(&self) -> Result<()> {
        self.0.child.kill().await;
        Ok(())
    }

    async fn dispose(this: ShellProcess) {
        let Self(shared) = this.get();
        if shared.ending.get().is_none() {
            shared.child.kill().await;
        }
    }
}
