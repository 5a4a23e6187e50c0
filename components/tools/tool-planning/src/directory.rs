//! The `working_directory` tool. The host applies the directory to every scope of the agent.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::types::{FileKind, Item, Output};
use tenon_sdk::{Error, PerAgent, Result, Scope, Tool, fs, places, session_reader, session_writer};

const EVENT: &str = "working-directory/change";

/// A scope at each agent's very place, which a tool's may lie inside. `None` until its directory is restored.
static AGENTS: PerAgent<Rc<Mutex<Option<Scope>>>> = PerAgent::new();

#[derive(Serialize, Deserialize)]
struct Change {
    cwd: String,
    /// A copy of the session that works in another folder leaves `cwd` behind.
    workspace: String,
}

/// Takes a scope at the agent's very place. The first call restores its directory.
pub async fn follow(scope: &Scope) -> Result<()> {
    let is_subagent = AGENTS.get(scope).is_none() && AGENTS.nearest(scope).is_some();
    let kept = AGENTS.with(scope, |kept| kept.clone());
    let mut kept = kept.lock().await;
    if kept.is_none() {
        match logged(scope).await? {
            Some(cwd) => places::set_directory(scope, &cwd)?,
            // It stays where it began when its parent moves on.
            None if is_subagent => places::set_directory(scope, &places::directory(scope))?,
            None => {}
        }
    }
    if kept.as_ref().is_none_or(Scope::is_cancelled) {
        *kept = Some(scope.share());
    }
    Ok(())
}

pub fn forget(scope: &Scope) {
    AGENTS.remove(scope);
}

/// `None` also if that folder has gone since.
async fn logged(scope: &Scope) -> Result<Option<String>> {
    let event = session_reader::last_event(scope, EVENT.into()).await?;
    let change = event.and_then(|event| serde_json::from_str::<Change>(&event.data).ok());
    match change.filter(|change| change.workspace == scope.ceiling().workspace) {
        Some(Change { cwd, .. }) => Ok(folder(scope, cwd).await.ok()),
        None => Ok(None),
    }
}

async fn folder(scope: &Scope, path: String) -> Result<String> {
    let found = fs::stat(scope, path).await?;
    if found.kind != FileKind::Directory {
        return Err(Error::failed("FS_NOT_DIRECTORY", format!("{} is not a folder", found.path)));
    }
    Ok(found.path)
}

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    cd: Option<String>,
}

pub struct WorkingDirectory;

impl Tool for WorkingDirectory {
    const NAME: &str = "working_directory";
    const DESCRIPTION: &str = "Shows or moves the folder that all tools work in.";
    type Args = Args;

    async fn run(scope: &Scope, Args { cd }: Args) -> Result<Output> {
        let Some(path) = cd.filter(|path| !path.is_empty()) else {
            return Ok(Output::text(places::directory(scope)));
        };
        let change = Change { cwd: folder(scope, path).await?, workspace: scope.ceiling().workspace };
        let restarted = || Error::Unavailable("this plugin has just restarted; make the call again".into());
        let agent = AGENTS.nearest(scope).ok_or_else(restarted)?;
        let agent = agent.lock().await;
        let agent = agent.as_ref().ok_or_else(restarted)?;
        session_writer::append(scope, vec![Item::event(EVENT, json!(change))], false).await?;
        places::set_directory(agent, &change.cwd)?;
        Ok(Output::text(change.cwd))
    }
}
