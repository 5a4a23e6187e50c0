//! The agents that the person has started. They run on whether or not a page is open.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::workspace::Workspace;
use tenon_app::{background, commands, flags};
use tenon_sdk::agents::Agent;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::{AgentOptions, History, Route};
use tenon_sdk::{Error, Result, Scope, State, consent, llm_models, scopes, workspaces};

use crate::{activity, changes, keeping, settings, transcripts, usage};

/// Each holds its conversation in memory. Past this, the one that has rested longest is closed.
const MAX_AGENTS: usize = 24;

/// The last used is last.
static AGENTS: State<Vec<Rc<Live>>> = State::new(Vec::new());
/// What each session last ran with here. One that was read-only must not wake up able to write.
static PERMISSIONS: State<BTreeMap<String, String>> = State::new(BTreeMap::new());
/// So that two messages to a stored session start one agent.
static STARTING: Mutex<()> = Mutex::new(());

pub struct Live {
    pub id: String,
    pub agent: Agent,
    pub scope: Scope,
    pub commands_running: Cell<u32>,
    preset: String,
    route: RefCell<Route>,
    context_window: Cell<Option<u32>>,
}

/// What the person has picked. The rest is the session's own, or the launch's.
#[derive(Default, Deserialize)]
pub struct Choices {
    pub workspace: Option<String>,
    pub preset: Option<String>,
    pub permission: Option<String>,
    pub model: Option<String>,
    /// Empty for the provider's default.
    pub effort: Option<String>,
}

impl Choices {
    /// The effort is not carried over to another model, as they differ in the levels that they take.
    pub fn route(&self, otherwise: Route) -> Result<Route> {
        let mut route = self.model.as_deref().map_or(Ok(otherwise), flags::route).map_err(usage)?;
        if let Some(effort) = &self.effort {
            route.reasoning_effort = Some(effort.clone()).filter(|effort| !effort.is_empty());
        }
        Ok(route)
    }

    /// An imported session has no folder of its own here.
    pub async fn open_workspace(&self, session: Option<&str>) -> Result<Workspace> {
        let own = match session {
            Some(id) => Some(keeping::header(id).await?).filter(|it| !it.imported).map(|it| it.cwd),
            None => None,
        };
        let folder =
            own.or_else(|| self.workspace.clone()).unwrap_or_else(|| scopes::own().ceiling().workspace);
        let permission = self.permission.clone().or_else(|| last_permission(session?));
        Workspace::open(&folder, permission.as_deref()).await
    }

    /// The scope that the session's agent has, or that of the preset that it would start in.
    pub async fn scope(&self, session: Option<&str>) -> Result<Scope> {
        let preset = match session {
            Some(id) => match find(id) {
                Some(live) => return Ok(live.scope.share()),
                None => Some(keeping::header(id).await?.preset),
            },
            None => self.preset.clone().or(settings::defaults().preset),
        };
        Ok(workspaces::open_preset(&self.open_workspace(session).await?.scope, preset).await?.1)
    }
}

impl Live {
    pub fn is_busy(&self) -> bool {
        self.commands_running.get() > 0 || activity::is_in_turn(&self.id)
    }

    /// After anything that may have changed the model.
    pub async fn refresh(&self) -> Result<()> {
        self.route.replace(self.agent.model().await?);
        self.context_window
            .set(llm_models::current(&self.scope).await.ok().and_then(|model| model.context_window));
        changes::announce();
        Ok(())
    }

    /// Fails unless it does nothing, in a turn or beside one.
    pub async fn require_rest(&self) -> Result<()> {
        let jobs =
            transcripts::find(&self.id).map(|it| background::jobs(&it.transcript.borrow().view.status));
        background::require_none(&self.agent, jobs.unwrap_or_default()).await?;
        if self.is_busy() { Err(Error::failed("BUSY", "stop the agent before you rewind")) } else { Ok(()) }
    }
}

/// An agent's scope ends when a plugin that it rests on is switched off or replaced.
pub fn all() -> Vec<Rc<Live>> {
    AGENTS.with(|all| {
        all.retain(|live| !live.scope.is_cancelled());
        all.clone()
    })
}

pub fn find(id: &str) -> Option<Rc<Live>> {
    all().into_iter().find(|live| live.id == id)
}

/// A log confers nothing, so of what it says only the narrowest level counts.
pub fn last_permission(id: &str) -> Option<String> {
    let logged = || transcripts::find(id)?.transcript.borrow().view.status.permission.clone();
    let narrowest = || logged().filter(|level| consent::levels().first() == Some(level));
    PERMISSIONS.with(|all| all.get(id).cloned()).or_else(narrowest)
}

/// A fork or a rewind goes on as the original would have.
pub fn pass_on_permission(original: &str, copy: &str) {
    let level = last_permission(original);
    PERMISSIONS.with(|all| all.extend(level.map(|level| (copy.into(), level))));
}

pub fn describe_all() -> Vec<Value> {
    let describe = |live: &Rc<Live>| {
        let route = live.route.borrow();
        json!({
            "id": live.id,
            "isBusy": live.is_busy(),
            "preset": live.preset,
            "permission": consent::level_of(&live.scope),
            "model": commands::model_name(&route),
            "effort": route.reasoning_effort,
            "contextWindow": live.context_window.get(),
        })
    };
    all().iter().map(describe).collect()
}

/// Returns once its log is free.
pub async fn close(id: &str) {
    let Some(live) = find(id) else { return };
    AGENTS.with(|all| all.retain(|other| other.id != id));
    changes::announce();
    // It can only fail by having gone already.
    live.agent.close().await.ok();
}

async fn make_room() -> Result<()> {
    if all().len() < MAX_AGENTS {
        return Ok(());
    }
    for live in all() {
        if live.require_rest().await.is_ok() {
            close(&live.id).await;
            return Ok(());
        }
    }
    Err(Error::failed(
        "TOO_MANY_AGENTS",
        format!("{MAX_AGENTS} sessions are at work, which is the limit; stop one"),
    ))
}

/// The agent of a session, resumed if need be, or that of a new one.
pub async fn wake(session: Option<&str>, choices: &Choices) -> Result<Rc<Live>> {
    let _alone = STARTING.lock().await;
    let live = match session.and_then(find) {
        Some(live) => live,
        None => start(session, choices).await?,
    };
    AGENTS.with(|all| {
        all.retain(|other| other.id != live.id);
        all.push(live.clone());
    });
    changes::announce();
    Ok(live)
}

async fn start(session: Option<&str>, choices: &Choices) -> Result<Rc<Live>> {
    make_room().await?;
    if let Some(id) = session {
        // For its last permission.
        transcripts::open(id).await?;
    }
    let (workspace, defaults) = (choices.open_workspace(session).await?, settings::defaults());
    let agent = match session {
        Some(id) if keeping::header(id).await?.delegation_depth > 0 => {
            return Err(usage("a subagent takes its messages from its parent"));
        }
        Some(id) => {
            let options = AgentOptions { preset: None, route: choices.route(Route::default())?, ..defaults };
            workspace.take_over(id, options).await?
        }
        None => {
            let (preset, route) =
                (choices.preset.clone().or(defaults.preset), choices.route(defaults.route)?);
            workspace.start(AgentOptions { history: History::Fresh, preset, route, ..defaults }).await?
        }
    };
    let (id, scope) = (agent.id().await?, agent.scope().await?);
    PERMISSIONS.with(|all| all.extend(consent::level_of(&scope).map(|level| (id.clone(), level))));
    let opened = transcripts::open(&id).await?;
    for text in workspace.notices {
        opened.transcript.borrow_mut().remark(json!({ "type": "notice", "level": "warning", "text": text }));
    }
    let preset = opened.transcript.borrow().header.preset.clone();
    let (commands_running, route, context_window) = Default::default();
    let live = Live { id, agent, scope, commands_running, preset, route, context_window };
    live.refresh().await?;
    Ok(Rc::new(live))
}

/// An agent keeps the ceiling that it started with, so another takes its place.
pub async fn change_permission(live: Rc<Live>, permission: String) -> Result<()> {
    if live.is_busy() {
        return Err(Error::failed(
            "BUSY",
            "the permission changes between turns; wait for this one, or stop it",
        ));
    }
    consent::has_level(&live.scope, &permission)?;
    let (id, route) = (live.id.clone(), live.route.borrow().clone());
    let choices = Choices {
        workspace: Some(live.scope.ceiling().workspace),
        permission: Some(permission),
        model: Some(commands::model_name(&route)),
        effort: route.reasoning_effort,
        preset: None,
    };
    close(&id).await;
    wake(Some(&id), &choices).await.map(drop)
}
