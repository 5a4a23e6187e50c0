//! Passes on what a running script prints, in batches.

use std::cell::RefCell;
use std::pin::pin;

use tenon_sdk::exports::shell_progress::{self, GuestAttribution};
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::{Result, Scope, State, timers, tool_progress};

use crate::capture::Tail;

/// A script that ends sooner than this emits nothing.
const INTERVAL_MS: u64 = 100;
const BATCH_BYTES: usize = 8 * 1024;

/// The calls whose script has not started yet, each with its place.
static AWAITED: State<Vec<(u64, String)>> = State::new(Vec::new());

pub struct Attribution((u64, String));

impl Attribution {
    pub fn new(scope: &Scope, call_id: String) -> Self {
        let awaited = (scope.place(), call_id);
        AWAITED.with(|all| all.push(awaited.clone()));
        Self(awaited)
    }
}

impl GuestAttribution for Attribution {
    async fn dispose(_: shell_progress::Attribution) {}
}

impl Drop for Attribution {
    fn drop(&mut self) {
        AWAITED.with(|all| all.retain(|awaited| *awaited != self.0));
    }
}

pub struct Progress {
    call_id: Option<String>,
    batch: RefCell<Tail>,
}

impl Progress {
    /// For a script that is about to start in `scope`.
    pub fn claim(scope: &Scope) -> Self {
        let place = scope.place();
        let call_id = AWAITED.with(|all| Some(all.remove(all.iter().position(|(at, _)| *at == place)?).1));
        Self { call_id, batch: Tail::new(BATCH_BYTES).into() }
    }

    pub fn push(&self, bytes: &[u8]) {
        if self.call_id.is_some() {
            self.batch.borrow_mut().push(bytes);
        }
    }

    pub async fn during<T>(&self, scope: &Scope, work: impl Future<Output = T>) -> T {
        match select(pin!(work), pin!(self.report(scope))).await {
            Either::Left((value, _)) => value,
            // The display is not worth a script.
            Either::Right((_, work)) => work.await,
        }
    }

    async fn report(&self, scope: &Scope) -> Result<()> {
        let Some(call_id) = &self.call_id else { return Ok(()) };
        loop {
            timers::sleep(scope, INTERVAL_MS).await?;
            let batch = self.batch.borrow_mut().take(false);
            let text = match batch.omitted_bytes {
                0 if batch.text.is_empty() => continue,
                0 => batch.text,
                count => format!("\n[{count} bytes are not shown]\n{}", batch.text),
            };
            tool_progress::printed(scope, call_id.clone(), text).await?;
        }
    }
}
