//! The host's side of one store.

use std::collections::HashMap;
use std::sync::Arc;

use wasmtime::component::{GuestTaskId, ResourceTable, ResourceType};
use wasmtime::{ResourceLimiter, Result, Store, bail};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::{Fiber, Ledger, Printed};
use crate::host::Loudness;
use crate::kernel::Core;

const MAX_TABLE_ELEMENTS: usize = 1 << 20;

pub struct Guest {
    pub core: Arc<Core>,
    pub fiber: Arc<Fiber>,
    pub ledger: Ledger,
    /// The resource types that this instance defines, with their qualified names.
    pub defined: Vec<(ResourceType, Arc<str>)>,
    /// Who made each call being served. Task ids are reused, so each entry has its call's number.
    pub callers: HashMap<GuestTaskId, (u64, Option<Arc<Fiber>>)>,
    pub printed: Printed,
    pub loudness: Loudness,
    wasi: WasiCtx,
    wasi_table: ResourceTable,
    memory_bytes: usize,
    table_elements: usize,
}

impl Guest {
    pub fn store(core: &Arc<Core>, fiber: &Arc<Fiber>) -> Store<Self> {
        let budget = fiber.row.budget;
        let printed = Printed::new(&fiber.row.id);
        let mut wasi_table = ResourceTable::new();
        wasi_table.set_max_capacity(budget.handles as usize);
        let guest = Self {
            core: core.clone(),
            fiber: fiber.clone(),
            ledger: Ledger::new(budget.handles as usize),
            defined: Vec::new(),
            callers: HashMap::new(),
            // Plain WASI gives a clock and randomness: no files, sockets, arguments or environment.
            wasi: WasiCtx::builder()
                .stdout(printed.clone())
                .stderr(printed.clone())
                .allow_tcp(false)
                .allow_udp(false)
                .build(),
            printed,
            loudness: Loudness::default(),
            wasi_table,
            memory_bytes: 0,
            table_elements: 0,
        };
        let mut store = Store::new(&core.engine, guest);
        store.limiter(|guest| guest);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| store.data().fiber.meter.tick(budget.cpu_ms));
        store
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.wasi_table }
    }
}

/// A component may have several memories and tables, so the limits are on their sums.
impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(desired - current);
        if self.memory_bytes > self.fiber.memory_limit() {
            bail!(
                "it needs more than {} MB of memory, which is its budget (`memory-mb`)",
                self.fiber.row.budget.memory_mb
            );
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        Ok(self.table_elements <= MAX_TABLE_ELEMENTS)
    }
}
