//! What an agent has at work beside its turns.

use tenon_sdk::agents::Agent;
use tenon_sdk::{Error, Result};

use crate::view::Status;

/// Words for each running job of `status`.
pub fn jobs(status: &Status) -> Vec<String> {
    status.jobs.iter().filter(|job| job.running).map(|job| format!("job {}", job.id)).collect()
}

/// Fails while one of `jobs`, a subagent or the like may be writing to the files that a rewind restores.
pub async fn require_none(agent: &Agent, jobs: Vec<String>) -> Result<()> {
    let work = [jobs, agent.holds().await?].concat();
    if work.is_empty() {
        return Ok(());
    }
    let message = format!(
        "no file was restored, as work goes on that may write to them: {}. Wait for it, or stop it with \
         /jobs kill all, /agents stop all or /goal pause",
        work.join(", ")
    );
    Err(Error::failed("BUSY", message))
}
