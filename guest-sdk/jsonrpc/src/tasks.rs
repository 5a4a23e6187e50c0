//! Work in the background, and work with a limit on its time.

use std::pin::pin;

use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::future::{AbortHandle, Either, abortable, select};
use tenon_sdk::{Result, Scope, spawn_local, timers};

/// Dropping it ends the work.
pub struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        let (work, handle) = abortable(work);
        spawn_local(work.map(drop));
        Self(handle)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// `None` if the time ran out. That, or a cancel, drops the work.
pub async fn within<T>(scope: &Scope, milliseconds: u64, work: impl Future<Output = T>) -> Result<Option<T>> {
    match select(pin!(work), pin!(timers::sleep(scope, milliseconds))).await {
        Either::Left((value, _)) => Ok(Some(value)),
        Either::Right((slept, _)) => slept.map(|()| None),
    }
}
