//! A store's limits on memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use wasmtime::{ResourceLimiter, Result, bail};

const MAX_TABLE_ELEMENTS: usize = 1 << 20;

/// A component may have several memories and tables, so the limits are on their sums.
pub struct Limits {
    memory_mb: u32,
    memory_bytes: Arc<AtomicUsize>,
    table_elements: usize,
}

impl Limits {
    pub fn new(memory_mb: u32) -> Self {
        Self { memory_mb, memory_bytes: Arc::default(), table_elements: 0 }
    }

    /// Keeps the size of the memories where it can be read without the store.
    pub fn counting_in(self, memory_bytes: Arc<AtomicUsize>) -> Self {
        Self { memory_bytes, ..self }
    }
}

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let total = self.memory_bytes.load(Relaxed).saturating_add(desired - current);
        self.memory_bytes.store(total, Relaxed);
        if total > (self.memory_mb as usize) << 20 {
            bail!("it needs more than {} MB of memory, which is its budget (`memory-mb`)", self.memory_mb);
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        Ok(self.table_elements <= MAX_TABLE_ELEMENTS)
    }
}
