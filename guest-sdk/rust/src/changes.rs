//! Waiting for state that another call or task changes.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::{Poll, Waker};

/// Wakes those who wait for a condition, so that they look at it again.
#[derive(Default)]
pub struct Changes(RefCell<Vec<Waker>>);

impl Changes {
    pub fn announce(&self) {
        self.0.take().into_iter().for_each(Waker::wake);
    }

    /// Returns what `look` finds, now or after some `announce`.
    pub async fn until<T>(&self, mut look: impl FnMut() -> Option<T>) -> T {
        poll_fn(|context| {
            look().map(Poll::Ready).unwrap_or_else(|| {
                let mut waiting = self.0.borrow_mut();
                if !waiting.iter().any(|waker| waker.will_wake(context.waker())) {
                    waiting.push(context.waker().clone());
                }
                Poll::Pending
            })
        })
        .await
    }
}
