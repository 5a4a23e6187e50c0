//! A store's limits on memory.

use wasmtime::{ResourceLimiter, Result, bail};

const MAX_TABLE_ELEMENTS: usize = 1 << 20;

/// A component may have several memories and tables, so the limits are on their sums.
pub struct Limits {
    memory_mb: u32,
    memory_bytes: usize,
    table_elements: usize,
}

impl Limits {
    pub fn new(memory_mb: u32) -> Self {
        Self { memory_mb, memory_bytes: 0, table_elements: 0 }
    }
}

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(desired - current);
        if self.memory_bytes > (self.memory_mb as usize) << 20 {
            bail!("it needs more than {} MB of memory, which is its budget (`memory-mb`)", self.memory_mb);
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        Ok(self.table_elements <= MAX_TABLE_ELEMENTS)
    }
}
