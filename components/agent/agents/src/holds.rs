//! Work that is outstanding for an agent, beside its turns.

use std::cell::RefCell;
use std::rc::Rc;

use tenon_sdk::exports::inbox;
use tenon_sdk::futures::channel::oneshot;

const MAX_REASON_CHARS: usize = 200;

#[derive(Default)]
struct Shared {
    reasons: Vec<Rc<str>>,
    waiters: Vec<oneshot::Sender<()>>,
}

#[derive(Clone, Default)]
pub struct Holds(Rc<RefCell<Shared>>);

impl Holds {
    pub fn add(&self, reason: &str) -> Hold {
        let reason: Rc<str> = reason.chars().take(MAX_REASON_CHARS).collect::<String>().into();
        self.0.borrow_mut().reasons.push(reason.clone());
        Hold { holds: self.clone(), reason }
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().reasons.is_empty()
    }

    pub fn reasons(&self) -> Vec<String> {
        self.0.borrow().reasons.iter().map(|reason| reason.to_string()).collect()
    }

    /// Returns once there is none.
    pub async fn released(&self) {
        if !self.is_empty() {
            let (waiter, woken) = oneshot::channel();
            self.0.borrow_mut().waiters.push(waiter);
            woken.await.ok();
        }
    }

    pub fn clear(&self) {
        // A waiter wakes when its sender is dropped.
        self.0.take();
    }
}

pub struct Hold {
    holds: Holds,
    reason: Rc<str>,
}

impl inbox::GuestOutstanding for Hold {
    async fn dispose(_: inbox::Outstanding) {}
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.holds.0.borrow_mut().reasons.retain(|other| !Rc::ptr_eq(other, &self.reason));
        if self.holds.is_empty() {
            self.holds.clear();
        }
    }
}
