//! The names in a subagent's `tools`. One that matches nothing would leave it without, and nobody told.

use tenon_common::calls::is_among;
use tenon_sdk::{Result, Scope, tools};

use crate::invalid;

const MCP_PREFIX: &str = "mcp__";
/// They reach MCP tools that are not listed, and only those that the limit allows.
pub const MCP_ON_DEMAND: [&str; 2] = ["search_mcp_tools", "call_mcp_tool"];
/// A subagent's report waits for its jobs, so one that can start them must be able to end them.
pub const FOR_JOBS: [&str; 3] = ["job_output", "job_list", "job_kill"];

pub fn is_mcp(name: &str) -> bool {
    name.starts_with(MCP_PREFIX)
}

/// Each name must be a tool of the scope. A pattern may be meant for a subagent further down, so it
/// is refused only if nothing else matches either.
pub async fn check(scope: &Scope, wanted: &[String]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let known: Vec<_> = tools::schemas(scope).await?.into_iter().map(|tool| tool.name).collect();
    let has_unlisted = known.iter().any(|tool| MCP_ON_DEMAND.contains(&tool.as_str()));
    let exists =
        |name: &&String| known.iter().any(|tool| is_among(tool, &[name])) || has_unlisted && is_mcp(name);
    let (found, mut missing): (Vec<_>, Vec<_>) = wanted.iter().partition(exists);
    missing.retain(|name| found.is_empty() || !name.ends_with('*'));
    if missing.is_empty() {
        return Ok(());
    }
    Err(invalid(format!(
        "the `tools` of the call or of the agent's definition name {missing:?}, which it would not have. \
         It can have: {}",
        known.join(", ")
    )))
}
