//! The stored sessions that a person is offered.

use tenon_log::summary::Summary;
use tenon_sdk::session_query::{self, Reach};
use tenon_sdk::{Result, Scope};

const PAGE: u32 = 200;

/// The last written first, without those of subagents, which count towards no `limit`.
pub async fn latest(scope: &Scope, reach: Reach, limit: usize) -> Result<Vec<Summary>> {
    let mut own = Vec::new();
    for offset in (0..).step_by(PAGE as usize) {
        let page = session_query::summaries(scope, reach.clone(), offset, PAGE).await?;
        let summaries = page.iter().filter_map(|text| serde_json::from_str::<Summary>(text).ok());
        own.extend(summaries.filter(|summary| !summary.is_subagent));
        if own.len() >= limit || page.len() < PAGE as usize {
            break;
        }
    }
    own.truncate(limit);
    Ok(own)
}
