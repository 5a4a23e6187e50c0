//! What the host holds on a plugin's behalf.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
pub struct Account {
    used: AtomicUsize,
}

/// An amount taken from an [`Account`], and given back when this is dropped.
pub struct Charge {
    account: Arc<Account>,
    amount: usize,
}

impl Account {
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// `None` if the total would pass `limit`.
    pub fn charge(self: &Arc<Self>, amount: usize, limit: usize) -> Option<Charge> {
        let fits = |used: usize| used.checked_add(amount).filter(|total| *total <= limit);
        self.used.fetch_update(Relaxed, Relaxed, fits).ok()?;
        Some(Charge { account: self.clone(), amount })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.used.fetch_sub(self.amount, Relaxed);
    }
}

/// Calls in flight, by number and by size.
#[derive(Default)]
pub struct Traffic {
    pub calls: Arc<Account>,
    pub bytes: Arc<Account>,
}
