//! The jobs of each agent.

use std::rc::Rc;

use tenon_sdk::futures::future::join_all;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::{Error, PerAgent, Result, Scope, session_reader, shell_processes};

use crate::job::{Job, Killer, REGISTERED};

const KIND: &str = "bash";
const MAX_RUNNING: usize = 10;
const MAX_ENDED: usize = 40;

#[derive(Default)]
struct Roster {
    /// The oldest first.
    jobs: Vec<Rc<Job>>,
    /// Held while one starts, so that no two get one number.
    starting: Rc<Mutex<()>>,
}

static ROSTERS: PerAgent<Roster> = PerAgent::new();

pub fn all(scope: &Scope) -> Vec<Rc<Job>> {
    ROSTERS.with(scope, |roster| roster.jobs.clone())
}

pub fn list(scope: &Scope) -> String {
    let lines: Vec<_> = all(scope).iter().map(Rc::to_string).collect();
    if lines.is_empty() { "There are no background jobs.".to_owned() } else { lines.join("\n") }
}

/// `id` may be just the number.
pub fn find(scope: &Scope, id: &str) -> Result<Rc<Job>> {
    let (jobs, id) = (all(scope), id.trim());
    let found = jobs.iter().find(|job| job.id == id || job.id == format!("{KIND}-{id}"));
    found.cloned().ok_or_else(|| {
        let ids: Vec<_> = jobs.iter().map(|job| job.id.as_str()).collect();
        let known = match ids.is_empty() {
            true => "none has started since the session was opened".to_owned(),
            false => format!("the jobs are {}", ids.join(", ")),
        };
        Error::failed("JOB_NOT_FOUND", format!("there is no job {id:?}; {known}"))
    })
}

pub async fn start(
    scope: &Scope,
    call_id: String,
    source: String,
    directory: Option<String>,
) -> Result<String> {
    let starting = ROSTERS.with(scope, |roster| roster.starting.clone());
    let _alone = starting.lock().await;
    if all(scope).iter().filter(|job| job.is_running()).count() >= MAX_RUNNING {
        let message =
            format!("{MAX_RUNNING} jobs are running already; wait for one, or stop one with `job_kill`");
        return Err(Error::failed("TOO_MANY_JOBS", message));
    }
    let id = format!("{KIND}-{}", last_number(scope).await? + 1);
    let owner = session_reader::current(scope).await?.session;
    let process = shell_processes::start(scope, source.clone(), directory).await?;
    let facts = json!({ "owner": owner, "kind": KIND, "toolCall": call_id });
    let job = Job::register(scope, id.clone(), &source, facts, process).await?;
    ROSTERS.with(scope, |Roster { jobs, .. }| {
        if jobs.len() >= MAX_RUNNING + MAX_ENDED
            && let Some(oldest) = jobs.iter().position(|job| !job.is_running())
        {
            jobs.remove(oldest);
        }
        jobs.push(job);
    });
    Ok(id)
}

/// From the log, so that an id means one job in a resumed session too.
async fn last_number(scope: &Scope) -> Result<u64> {
    let event = session_reader::last_event(scope, REGISTERED.into()).await?;
    let data: Value = event.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
    let number = data["jobId"].as_str().and_then(|id| id.rsplit_once('-')?.1.parse::<u32>().ok());
    Ok(number.unwrap_or_default().into())
}

pub async fn kill_all(scope: &Scope, killer: Killer) -> Result<()> {
    join_all(all(scope).iter().map(|job| job.kill(killer, None))).await.into_iter().collect()
}

pub fn forget(scope: &Scope) {
    ROSTERS.remove(scope);
}
