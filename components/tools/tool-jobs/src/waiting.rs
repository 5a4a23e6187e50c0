//! A subagent closes once it has nothing to do, and its jobs with it. So it is held while they run.

use tenon_sdk::text::reminder;
use tenon_sdk::types::Message;
use tenon_sdk::{Result, Scope, agent_scopes, inbox, scopes, spawn_local};

use crate::job::Killer;
use crate::roster;

/// Or a server that a subagent leaves running would keep its report back for ever.
const PATIENCE_MS: u64 = 30 * 60_000;

/// The message that keeps the turn going, the first time that it would end with a job running.
pub async fn stopping(scope: &Scope) -> Result<Option<Message>> {
    let mut running = roster::all(scope);
    running.retain(|job| job.is_running());
    if running.is_empty() || !is_subagent(scope).await {
        return Ok(None);
    }
    running.retain(|job| !job.is_awaited.replace(true));
    for job in running.iter().cloned() {
        let hold = inbox::hold(scope, format!("job {}", job.id)).await?;
        spawn_local(async move {
            if let Ok(None) = scopes::own().within(PATIENCE_MS, job.settled()).await {
                job.kill(Killer::Patience, None).await.ok();
            }
            drop(hold);
        });
    }
    let jobs: Vec<_> = running.iter().map(ToString::to_string).collect();
    let text = format!(
        "Your report is held back while these jobs run, for {} minutes at most:\n{}\nTo wait for them, just end \
         your turn. Stop any that you do not need with `job_kill`. Only your last message is reported.",
        PATIENCE_MS / 60_000,
        jobs.join("\n")
    );
    Ok((!jobs.is_empty()).then(|| Message::user("job", reminder(&text))))
}

async fn is_subagent(scope: &Scope) -> bool {
    agent_scopes::topmost(scope).await.is_ok_and(|topmost| topmost.place() != scope.place())
}
