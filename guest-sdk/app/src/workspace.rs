//! Agents in a folder and under a permission that a person has named. The app needs `scopes` and
//! `consent` and, for any folder but the launch's, a profile with `workspace: any`.

use tenon_sdk::agents::{self, Agent};
use tenon_sdk::types::{AgentOptions, History};
use tenon_sdk::{Result, Scope, scopes, timers, workspaces};

const RETRY_PAUSE_MS: u64 = 10;
const RETRIES: u32 = 500;

pub struct Workspace {
    /// For services that take a scope, such as `session-query`.
    pub scope: Scope,
    /// To show the person, such as that the project's patch is not trusted.
    pub notices: Vec<String>,
}

impl Workspace {
    /// `folder` is absolute, and `permission` is by default the launch's.
    pub async fn open(folder: &str, permission: Option<&str>) -> Result<Self> {
        let (scope, notices) = workspaces::open(folder.into(), permission.map(String::from)).await?;
        Ok(Self { scope, notices })
    }

    pub async fn start(&self, options: AgentOptions) -> Result<Agent> {
        agents::start_in(&self.scope, options, None).await
    }

    /// Resumes a session whose agent the caller has just dropped, as when the permission changes: an
    /// agent keeps the ceiling that it started with, and so does all that it left running.
    pub async fn take_over(&self, session: &str, options: AgentOptions) -> Result<Agent> {
        let options = AgentOptions { history: History::Resume(session.into()), ..options };
        once_unlocked(|| self.start(options.clone())).await
    }
}

/// Repeats an attempt on a session whose agent was just dropped, and lets go of the log in its own time.
pub async fn once_unlocked<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    let mut retries = 0..RETRIES;
    loop {
        match attempt().await {
            Err(error) if error.code() == "LOCKED" && retries.next().is_some() => {
                timers::sleep(&scopes::own(), RETRY_PAUSE_MS).await?;
            }
            outcome => return outcome,
        }
    }
}
