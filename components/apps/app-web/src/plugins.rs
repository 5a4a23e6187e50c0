//! The plugins that serve one preset in one workspace, and the switches of rows.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_common::plugins::state_name;
use tenon_sdk::inspection::{self, Fiber};
use tenon_sdk::{Result, switches};

use crate::changes;
use crate::live::Choices;

fn describe(fiber: Fiber) -> Value {
    let needs = fiber
        .needs
        .iter()
        .map(|it| json!({ "service": it.service, "provider": it.provider, "optional": it.optional }));
    let denials = (fiber.denials.iter())
        .map(|it| json!({ "tried": it.tried, "remedy": it.remedy, "count": it.count, "timeMs": it.time_ms }));
    json!({
        "key": fiber.key,
        "id": fiber.status.id,
        "state": state_name(fiber.status.state),
        "detail": fiber.status.detail,
        "source": fiber.source,
        "preset": fiber.preset,
        "provides": fiber.provides,
        "listens": fiber.listens,
        "emits": fiber.emits,
        "needs": needs.collect::<Vec<_>>(),
        "grants": serde_json::from_str::<Value>(&fiber.grants).unwrap_or_default(),
        "powers": fiber.powers,
        "memoryBytes": fiber.memory_bytes,
        "memoryLimitBytes": fiber.memory_limit_bytes,
        "denials": denials.collect::<Vec<_>>(),
    })
}

/// Those mounted around the preset, in it, and in its agents.
pub async fn survey(choices: Choices) -> Result<Value> {
    let lineage = choices.scope(None).await?.lineage();
    let serves = |fiber: &Fiber| fiber.lineage.ends_with(&lineage) || lineage.ends_with(&fiber.lineage);
    let fibers: Vec<_> = inspection::fibers().await?.into_iter().filter(serves).map(describe).collect();
    let row = |row: switches::Row| json!({ "id": row.id, "presets": row.presets, "enabled": row.enabled, "fixed": row.fixed });
    Ok(json!({ "fibers": fibers, "rows": switches::rows().await?.into_iter().map(row).collect::<Vec<_>>() }))
}

#[derive(Deserialize)]
pub struct Switch {
    id: String,
    enabled: bool,
}

pub async fn switch(Switch { id, enabled }: Switch) -> Result<()> {
    switches::switch(id, enabled).await?;
    changes::announce_to_list();
    Ok(())
}
