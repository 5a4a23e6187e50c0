//! Runs the calls of one reply in waves, and logs them.

use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::stream::FuturesOrdered;
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Item, Output, ToolCall};
use tenon_sdk::{Result, Scope, session_writer};

use crate::catalog::{self, Found};
use crate::{CONFIG, pipeline, result};

pub const MAX_AT_ONCE: usize = 10;

/// After a cancel, the calls that have not started are left for the session to close.
pub async fn run(scope: &Scope, mut calls: &[ToolCall]) -> Result<Vec<Output>> {
    let mut outputs = Vec::with_capacity(calls.len());
    while !calls.is_empty() {
        let wave = next_wave(scope, calls).await?;
        calls = &calls[wave.len()..];
        outputs.extend(run_wave(scope, wave).await?);
    }
    Ok(outputs)
}

/// The first call, and those after it that may run beside it.
async fn next_wave<'a>(scope: &Scope, calls: &'a [ToolCall]) -> Result<Vec<(&'a ToolCall, Found)>> {
    let mut wave = Vec::new();
    for call in calls.iter().take(MAX_AT_ONCE) {
        let found = catalog::find(scope, &call.name).await?;
        let is_barrier = !found.is_concurrent();
        if !is_barrier || wave.is_empty() {
            wave.push((call, found));
        }
        if is_barrier {
            break;
        }
    }
    Ok(wave)
}

async fn run_wave(scope: &Scope, wave: Vec<(&ToolCall, Found)>) -> Result<Vec<Output>> {
    session_writer::append(scope, wave.iter().map(|(call, _)| call_item(call)).collect(), true).await?;

    let mut outputs = Vec::with_capacity(wave.len());
    let mut running: FuturesOrdered<_> =
        wave.into_iter().map(|(call, found)| answer(scope, found, call)).collect();
    while let Some((call, output)) = running.next().await {
        session_writer::append(scope, vec![result::item(&call.id, &output)], false).await?;
        outputs.push(output);
    }
    Ok(outputs)
}

pub async fn answer<'a>(scope: &Scope, found: Found, call: &'a ToolCall) -> (&'a ToolCall, Output) {
    let output = pipeline::run(scope, found, call.clone()).await.unwrap_or_else(result::of_error);
    (call, result::fit_for_model(output, CONFIG.get().max_result_bytes))
}

fn call_item(call: &ToolCall) -> Item {
    Item::event("tool/call", json!({ "callId": call.id, "name": call.name, "arguments": call.arguments }))
}
