//! Gives a new agent its place, its model and its session.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use tenon_sdk::scopes::{self, Canceller, Scope};
use tenon_sdk::sessions::Session;
use tenon_sdk::types::{AgentOptions, Header, History, Item, Route};
use tenon_sdk::{Error, Result, consent, llm, session_reader, sessions, workspaces};
use uuid::Uuid;

use crate::agent::{Agent, Settings};
use crate::inbox::{self, Inbox};
use crate::loops;

pub async fn start(workspace: Option<&Scope>, options: AgentOptions, id: Option<String>) -> Result<Agent> {
    let AgentOptions { history, preset, route, max_steps } = options;
    let cwd = workspace.unwrap_or(&scopes::own()).ceiling().workspace;
    let earlier = earlier_session(history, &cwd).await?;

    let preset = preset.or_else(|| earlier.as_ref().map(|header| header.preset.clone()));
    let (preset, preset_scope) = match workspace {
        Some(workspace) => workspaces::open_preset(workspace, preset).await?,
        None => scopes::open_preset(preset).await?,
    };
    let (scope, place) = preset_scope.nest();
    scope.settled().await;
    loops::chosen(&scope)?;

    let (header, session, route) = match earlier {
        Some(header) => {
            let session = sessions::open(&scope, header.id.clone()).await?;
            (header, session, llm::resolve(&scope, or_last_model(&scope, route).await?).await?)
        }
        None => {
            // The model comes first, so that a missing key leaves no empty session behind.
            let route = llm::resolve(&scope, route).await?;
            let mut header = new_header(cwd, preset.clone());
            if let Some(id) = id {
                header.id = unused(id).await?;
            }
            (header.clone(), sessions::create(&scope, header).await?, route)
        }
    };
    let Header { id, delegation_depth: depth, .. } = header;
    let settings = Settings { id, scope, route: route.into(), max_steps, preset, depth, delegation: None };
    assemble(settings, session, place).await
}

pub fn new_header(cwd: String, preset: String) -> Header {
    Header {
        id: format!("session-{}", Uuid::new_v4()),
        created_at_ms: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
        cwd,
        preset,
        parent: None,
        delegation_depth: 0,
        imported: false,
    }
}

/// Takes up where the open session left off.
pub async fn assemble(settings: Settings, session: Session, place: Canceller) -> Result<Agent> {
    let scope = &settings.scope;
    let inbox = match session_reader::last_event(scope, inbox::SPLICED.into()).await? {
        Some(splice) => Inbox::restore(&splice.data)?,
        None => Inbox::default(),
    };
    let turns = session_reader::current(scope).await?.position.turn;
    // A record, never read back: the ceiling comes from the launch or from a person.
    let permission = Item::event("permission/preset", json!({ "preset": consent::level_of(scope) }));
    let agent = Agent::new(settings, session, place, inbox, turns);
    agent.log(vec![permission], false).await?;
    Ok(agent)
}

/// An id names one session, in whichever folder.
async fn unused(id: String) -> Result<String> {
    match sessions::describe(id.clone()).await {
        Err(error) if error.code() == "NOT_FOUND" => Ok(id),
        Err(error) => Err(error),
        Ok(_) => {
            Err(Error::failed("ALREADY_EXISTS", format!("session `{id}` exists already; resume it first")))
        }
    }
}

async fn earlier_session(history: History, cwd: &str) -> Result<Option<Header>> {
    let id = match history {
        History::Fresh => return Ok(None),
        History::Resume(id) => id,
        History::Latest => sessions::latest(cwd.into()).await?.ok_or_else(|| {
            Error::failed("NOT_FOUND", format!("{cwd} has no session to continue; start a new one"))
        })?,
    };
    let header = sessions::describe(id.clone()).await?;
    if header.cwd != cwd && !header.imported {
        let message = format!(
            "session `{id}` belongs to {}, not to {cwd}; resume it from there, or fork it with --here",
            header.cwd
        );
        return Err(Error::failed("WRONG_FOLDER", message));
    }
    Ok(Some(Header { id, ..header }))
}

/// A route that names no model takes that of the session's last request, and its effort.
async fn or_last_model(scope: &Scope, route: Route) -> Result<Route> {
    if route.provider.is_some() || route.model.is_some() {
        return Ok(route);
    }
    let request = session_reader::last_event(scope, "request/header".into()).await?;
    let request: Value = request.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
    let setting = |name| request["header"]["config"][name].as_str().map(String::from);
    let reasoning_effort = route.reasoning_effort.or_else(|| setting("reasoningEffort"));
    Ok(Route { provider: setting("provider"), model: setting("model"), reasoning_effort, ..route })
}
