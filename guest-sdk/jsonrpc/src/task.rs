//! Work in the background.

use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::future::{AbortHandle, abortable};
use tenon_sdk::spawn_local;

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
