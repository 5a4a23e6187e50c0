//! The session that `--continue` and `last` mean.

use std::cmp::Reverse;

use tenon_sdk::{Error, Result, persistence};

use crate::Reader;

/// The one that was written last in `cwd`, leaving out those of subagents.
pub async fn latest(cwd: String) -> Result<Option<String>> {
    let Some(latest) = persistence::latest(cwd.clone()).await? else { return Ok(None) };
    if !is_delegated(&latest).await {
        return Ok(Some(latest));
    }
    let mut logs: Vec<(String, u64, u64)> = serde_json::from_str(&persistence::catalog(Some(cwd)).await?)
        .map_err(|cause| Error::failed("CORRUPT", format!("the list of sessions is damaged: {cause}")))?;
    logs.sort_by_key(|(_, written_ms, _)| Reverse(*written_ms));
    for (id, ..) in logs {
        if !is_delegated(&id).await {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// A log that cannot be read is not passed over, so that opening it says what is wrong.
async fn is_delegated(id: &str) -> bool {
    Reader::peek(id).await.is_ok_and(|reader| reader.header.delegation_depth > 0)
}
