//! Runs the calls of one reply in waves, and logs them.

use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::stream::FuturesOrdered;
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Item, Output, ToolCall};
use tenon_sdk::{Error, Result, Scope, session_writer};

use crate::catalog::{self, Catalog};
use crate::{CONFIG, pipeline, result};

pub const MAX_AT_ONCE: usize = 10;

/// After a cancel, the calls that have not started are left for the session to close.
pub async fn run(scope: &Scope, mut calls: &[ToolCall]) -> Result<Vec<Output>> {
    let mut outputs = Vec::with_capacity(calls.len());
    while !calls.is_empty() {
        let catalog = catalog::settled(scope).await?;
        if scope.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let concurrent = calls.iter().take(MAX_AT_ONCE).take_while(|call| catalog.is_concurrent(&call.name));
        let (wave, rest) = calls.split_at(concurrent.count().max(1));
        outputs.extend(run_wave(scope, &catalog, wave).await?);
        calls = rest;
    }
    Ok(outputs)
}

async fn run_wave(scope: &Scope, catalog: &Catalog, calls: &[ToolCall]) -> Result<Vec<Output>> {
    session_writer::append(scope, calls.iter().map(call_item).collect(), true).await?;

    let mut running: FuturesOrdered<_> = calls.iter().map(|call| answer(scope, catalog, call)).collect();
    let mut outputs = Vec::with_capacity(calls.len());
    while let Some((call, output)) = running.next().await {
        session_writer::append(scope, vec![result::item(&call.id, &output)], false).await?;
        outputs.push(output);
    }
    Ok(outputs)
}

pub async fn answer<'a>(scope: &Scope, catalog: &Catalog, call: &'a ToolCall) -> (&'a ToolCall, Output) {
    let output = pipeline::run(scope, catalog, call.clone()).await.unwrap_or_else(result::of_error);
    (call, result::fit_for_model(output, CONFIG.get().max_result_bytes))
}

fn call_item(call: &ToolCall) -> Item {
    Item::event("tool/call", json!({ "callId": call.id, "name": call.name, "arguments": call.arguments }))
}
