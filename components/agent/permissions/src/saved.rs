//! The calls that a person allowed for always. The journal is read each time it matters, so what one
//! process forgets, the others do too.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tenon_sdk::store::{self, Access};
use tenon_sdk::{Error, Result, Scope};

const JOURNAL: &str = "approvals.jsonl.zstd";

#[derive(Serialize, Deserialize)]
struct Change {
    workspace: String,
    call: String,
    allowed: bool,
}

pub async fn list(scope: &Scope) -> Result<Vec<String>> {
    let journal = match store::open_journal(JOURNAL.into(), Access::Read).await {
        Err(error) if error.code() == "NOT_FOUND" => return Ok(Vec::new()),
        opened => opened?,
    };
    let (workspace, mut calls) = (scope.ceiling().workspace, Vec::new());
    while let Some(lines) = journal.read().await? {
        for line in lines.lines() {
            let change: Change = serde_json::from_str(line).map_err(|error| {
                Error::failed("CORRUPT", format!("{JOURNAL} is damaged ({error}); remove it"))
            })?;
            if change.workspace == workspace {
                calls.retain(|call| *call != change.call);
                calls.extend(change.allowed.then_some(change.call));
            }
        }
    }
    Ok(calls)
}

pub async fn add(scope: &Scope, call: String) -> Result<()> {
    record(scope, call, true).await
}

pub async fn forget(scope: &Scope, call: String) -> Result<()> {
    if !list(scope).await?.contains(&call) {
        return Err(Error::failed("NOT_FOUND", "no such approval is saved for this workspace"));
    }
    record(scope, call, false).await
}

async fn record(scope: &Scope, call: String, allowed: bool) -> Result<()> {
    let journal = match store::open_journal(JOURNAL.into(), Access::Create).await {
        Err(error) if error.code() == "ALREADY_EXISTS" => {
            store::open_journal(JOURNAL.into(), Access::Append).await?
        }
        created => created?,
    };
    let change = Change { workspace: scope.ceiling().workspace, call, allowed };
    journal.append(format!("{}\n", json!(change))).await
}
