//! The handles that a fiber holds. They are the kernel's to drop, so clean-up never depends on the
//! plugin's own code.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use wasmtime::component::Resource;
use wasmtime::{Result, bail, format_err};

use crate::broker::Remote;
use crate::census::Counted;
use crate::host::Child;

/// How long one slow `dispose` may hold up the next.
const DISPOSAL_PATIENCE: Duration = Duration::from_secs(5);

type Held = Box<dyn Any + Send>;

#[derive(Default)]
pub struct Ledger {
    /// Each with its serial number, whose low bits are the key.
    entries: FxHashMap<u32, (u64, Held, Counted)>,
    counted: Counted,
    serial: u64,
    lent: usize,
    limit: usize,
}

impl Ledger {
    pub fn new(limit: usize, counted: Counted) -> Self {
        Self { entries: FxHashMap::default(), counted, serial: 0, lent: 0, limit }
    }

    pub fn has_room_for(&self, count: usize) -> bool {
        self.entries.len() - self.lent + count <= self.limit
    }

    pub fn add<T: Any + Send>(&mut self, value: T) -> Result<Resource<T>> {
        if !self.has_room_for(1) {
            bail!("it holds {} handles, which is its budget (`handles`)", self.limit);
        }
        Ok(self.insert(value))
    }

    /// Holds a caller's handle for one call, outside this fiber's budget.
    pub fn lend<T: Any + Send>(&mut self, value: T) -> Resource<T> {
        self.lent += 1;
        self.insert(value)
    }

    pub fn end_loan(&mut self, rep: u32) {
        self.lent -= usize::from(self.entries.remove(&rep).is_some());
    }

    fn insert<T: Any + Send>(&mut self, value: T) -> Resource<T> {
        self.serial += 1;
        while self.entries.contains_key(&(self.serial as u32)) {
            self.serial += 1;
        }
        self.entries.insert(self.serial as u32, (self.serial, Box::new(value), self.counted.clone()));
        Resource::new_own(self.serial as u32)
    }

    pub fn get<T: Any>(&self, handle: &Resource<T>) -> Result<&T> {
        let held = self.entries.get(&handle.rep()).and_then(|(_, held, _)| held.downcast_ref());
        held.ok_or_else(|| format_err!("unknown handle"))
    }

    pub fn remove<T: Any>(&mut self, handle: Resource<T>) -> Result<()> {
        self.entries.remove(&handle.rep()).map(drop).ok_or_else(|| format_err!("unknown handle"))
    }

    /// Drops every handle, newest first, waiting for each effect to be undone.
    pub async fn release(mut self) {
        for held in self.newest_first() {
            let gone = (held.downcast_ref::<Arc<Remote>>().map(|remote| remote.gone()))
                .or_else(|| held.downcast_ref::<Child>().map(Child::gone));
            drop(held);
            if let Some(gone) = gone
                && tokio::time::timeout(DISPOSAL_PATIENCE, gone.cancelled()).await.is_err()
            {
                tracing::debug!("a handle is still in use, and will be disposed of when that ends");
            }
        }
    }

    fn newest_first(&mut self) -> impl Iterator<Item = Held> + use<> {
        let mut entries: Vec<_> = self.entries.drain().map(|(_, entry)| entry).collect();
        entries.sort_unstable_by_key(|(serial, ..)| *serial);
        entries.into_iter().rev().map(|(_, held, _)| held)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.newest_first().for_each(drop);
    }
}
