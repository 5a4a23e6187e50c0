//! Stored sessions, a page at a time.

use tenon_log::summary::Summary;
use tenon_sdk::session_query::{self, Reach};
use tenon_sdk::{Result, Scope, scopes};

const PAGE: u32 = 100;

/// The last written first, without subagents, and the cursor of the next page. With no `workspace`,
/// those of every folder.
pub async fn page(workspace: Option<&Scope>, cursor: Option<&str>) -> Result<(Vec<Summary>, Option<String>)> {
    let offset =
        cursor.map_or(Ok(0), str::parse::<u32>).map_err(|_| crate::invalid("that is no cursor of a list"))?;
    let found = match workspace {
        Some(scope) => session_query::summaries(scope, Reach::Workspace, offset, PAGE).await?,
        None => session_query::summaries(&scopes::own(), Reach::Everywhere, offset, PAGE).await?,
    };
    let next = (found.len() == PAGE as usize).then(|| offset.saturating_add(PAGE).to_string());
    let summaries = found.iter().filter_map(|summary| serde_json::from_str::<Summary>(summary).ok());
    Ok((summaries.filter(|summary| !summary.is_subagent).collect(), next))
}
