//! The host's side of one store.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wasmtime::Store;
use wasmtime::component::{GuestTaskId, ResourceTable, ResourceType};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::{Fiber, Ledger, Limits, Printed};
use crate::host::Loudness;
use crate::shared::Core;

pub struct Guest {
    pub core: Arc<Core>,
    pub fiber: Arc<Fiber>,
    pub ledger: Ledger,
    /// The resource types that this instance defines, with their qualified names.
    pub defined: Vec<(ResourceType, Arc<str>)>,
    /// Who made each call being served. Task ids are reused, so each entry has its call's number.
    pub callers: FxHashMap<GuestTaskId, (u64, Option<Arc<Fiber>>)>,
    pub printed: Printed,
    pub loudness: Loudness,
    wasi: WasiCtx,
    wasi_table: ResourceTable,
    limits: Limits,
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
            ledger: Ledger::new(budget.handles as usize, fiber.handles.clone()),
            defined: Vec::new(),
            callers: FxHashMap::default(),
            wasi: printed.wasi().build(),
            printed,
            loudness: Loudness::default(),
            wasi_table,
            limits: Limits::new(budget.memory_mb).counting_in(fiber.linear_memory.clone()),
        };
        let mut store = Store::new(&core.engine, guest);
        store.limiter(|guest| &mut guest.limits);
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
