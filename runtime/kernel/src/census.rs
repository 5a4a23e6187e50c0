//! What the kernel holds, for finding leaks.

use std::sync::Arc;

use crate::shared::Core;

/// Counts its own copies.
#[derive(Clone, Default)]
pub struct Counted(Arc<()>);

impl Counted {
    fn copies(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

/// `instances` includes plugins that have ended but are still referred to.
pub fn trace(core: &Core) {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return;
    }
    let (mut all_handles, mut all_memory) = (0, 0);
    for fiber in core.graph().survey().into_iter().filter_map(|surveyed| surveyed.fiber) {
        // One copy is the ledger's own.
        let (handles, memory) = (fiber.handles.copies().saturating_sub(1), fiber.memory_in_use());
        tracing::trace!(plugin = fiber.row.id, handles, memory, "holds");
        (all_handles, all_memory) = (all_handles + handles, all_memory + memory);
    }
    tracing::debug!(
        instances = core.instances.copies(),
        handles = all_handles,
        memory = all_memory,
        "census"
    );
}
