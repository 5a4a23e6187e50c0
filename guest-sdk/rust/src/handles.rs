//! Conveniences on the kernel's handles.

use std::pin::pin;

use futures::future::{Either, select};

use crate::{Blob, Error, Result, Scope};

/// Holds a handle for as long as the plugin lives. The kernel disposes of it when the plugin goes.
pub fn keep<T>(handle: T) {
    std::mem::forget(handle);
}

/// Runs `work` until it ends or the calling plugin is gone. A method that waits needs it, or the resource
/// would outlive its holder. Call it before the first await.
pub fn while_caller_lives<T>(work: impl Future<Output = T>) -> impl Future<Output = Result<T>> {
    let caller = crate::plugins::caller();
    async move {
        let Some(caller) = caller else { return Ok(work.await) };
        match select(pin!(work), pin!(caller.gone())).await {
            Either::Left((value, _)) => Ok(value),
            Either::Right(_) => Err(Error::Cancelled),
        }
    }
}

impl Scope {
    /// The id of the nearest place. For a scope that was lent for an agent, it names that agent.
    pub fn place(&self) -> u64 {
        self.lineage()[0]
    }

    /// Runs `work` until it ends or this scope is cancelled, which drops it.
    pub async fn until_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        match select(pin!(work), pin!(self.cancelled())).await {
            Either::Left((value, _)) => Ok(value),
            Either::Right(_) => Err(Error::Cancelled),
        }
    }

    /// As `until_cancelled`, but `None` once `milliseconds` have passed.
    pub async fn within<T>(&self, milliseconds: u64, work: impl Future<Output = T>) -> Result<Option<T>> {
        match select(pin!(work), pin!(crate::timers::sleep(self, milliseconds))).await {
            Either::Left((value, _)) => Ok(Some(value)),
            Either::Right((slept, _)) => slept.map(|()| None),
        }
    }
}

impl crate::plugins::Plugin {
    /// Mounted by another plugin, so perhaps a model's work.
    pub fn is_child(&self) -> bool {
        self.id().contains('/')
    }
}

impl Blob {
    /// Fails if the plugin's budget has no room for the bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let blob = Self::new();
        blob.append(bytes)?;
        Ok(blob)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.read(0, self.size())
    }
}
