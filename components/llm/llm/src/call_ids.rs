//! A result finds its call by id, yet some servers send none, or the same one every time.

use std::collections::BTreeSet;

use tenon_llm_kit::read_surface;
use tenon_sdk::types::{Block, Head};
use tenon_sdk::{PerAgent, Result, Scope};

/// The ids on the surface, and its revision.
static TAKEN: PerAgent<(u64, BTreeSet<String>)> = PerAgent::new();

pub async fn make_unique(scope: &Scope, head: &Head, content: &mut [Block]) -> Result<()> {
    if !content.iter().any(|block| matches!(block, Block::ToolCall(_))) {
        return Ok(());
    }
    let mut taken = match TAKEN.remove(scope) {
        Some((revision, taken)) if revision == head.surface.revision => taken,
        _ => on_surface(scope, head).await?,
    };
    for block in content {
        let Block::ToolCall(call) = block else { continue };
        let mut serial = taken.len();
        while call.id.trim().is_empty() || !taken.insert(call.id.clone()) {
            serial += 1;
            call.id = format!("call_{serial}");
        }
    }
    TAKEN.insert(scope, (head.surface.revision, taken));
    Ok(())
}

pub fn forget(scope: &Scope) {
    TAKEN.remove(scope);
}

async fn on_surface(scope: &Scope, head: &Head) -> Result<BTreeSet<String>> {
    let mut ids = BTreeSet::new();
    read_surface(scope, head.surface, 0, |page| {
        ids.extend(page.iter().flat_map(|(_, message)| message.tool_calls()).map(|call| call.id.clone()));
        Ok(())
    })
    .await?;
    Ok(ids)
}
