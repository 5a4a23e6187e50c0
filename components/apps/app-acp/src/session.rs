//! The sessions that the editor has open.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_app::commands;
use tenon_app::view::{Level, Part};
use tenon_app::workspace::Workspace;
use tenon_log::line::{self, Envelope};
use tenon_sdk::agents::Agent;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::join_all;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::{AgentOptions, Event, History};
use tenon_sdk::{Error, Result, Scope, State, consent, llm_models, mcp_servers, places, session_archive};

use crate::modes::Modes;
use crate::updates::Screen;

static OPEN: State<BTreeMap<String, Rc<Session>>> = State::new(BTreeMap::new());
/// While a session opens, the events of those that are not open.
static HELD: State<Option<Vec<Held>>> = State::new(None);

struct Held {
    /// The editor's session, and the one that logged them, which may be a subagent's.
    root: String,
    source: String,
    events: Vec<Event>,
}

pub struct Session {
    pub id: String,
    pub folder: String,
    options: AgentOptions,
    /// The editor's MCP servers, in the shape of `.mcp.json`.
    servers: Option<Value>,
    running: RefCell<Rc<Running>>,
    pub screen: RefCell<Screen>,
    pub modes: Modes,
    /// Dropping it cancels the prompt that is being answered.
    pub prompt: RefCell<Option<oneshot::Sender<()>>>,
    pub is_prompting: Cell<bool>,
    listed_commands: RefCell<Value>,
    /// Locked while the agent is replaced or closed.
    is_closed: Mutex<bool>,
}

/// A session has one agent after another, as its permission changes.
pub struct Running {
    pub agent: Agent,
    pub scope: Scope,
    pub permission: String,
}

/// A session that the editor does not know of yet.
pub struct Opening {
    pub session: Rc<Session>,
    notices: Vec<String>,
    next_seq: u64,
}

pub fn find(id: &str) -> Result<Rc<Session>> {
    OPEN.with(|open| open.get(id).cloned())
        .ok_or_else(|| tenon_serve::invalid(format!("session {id:?} is not open; load or resume it first")))
}

/// From a list such as `family::sessions` gives: the editor's session, and the id of the nearest.
pub fn of(sessions: &[String]) -> Option<(Rc<Session>, String)> {
    Some((find(sessions.last()?).ok()?, sessions.first()?.clone()))
}

pub fn appended(root: &str, source: &str, events: Vec<Event>) {
    match find(root) {
        Ok(session) => events.iter().for_each(|event| session.apply(source, event)),
        Err(_) => HELD.with(|held| {
            if let Some(held) = held {
                held.push(Held { root: root.into(), source: source.into(), events });
            }
        }),
    }
}

pub async fn close_all() {
    let all: Vec<_> = OPEN.with(|open| open.values().cloned().collect());
    join_all(all.iter().map(|session| session.close())).await;
}

impl Running {
    async fn new(agent: Agent, workspace: &Workspace, servers: Option<&Value>) -> Result<Self> {
        let scope = agent.scope().await?;
        if let Some(servers) = servers {
            // A URL that is none is reported when its server starts.
            let entries = servers["mcpServers"].as_object().into_iter().flat_map(|entries| entries.values());
            for url in entries.filter_map(|entry| entry["url"].as_str()) {
                places::add_origin(&scope, url).ok();
            }
            mcp_servers::add(&scope, servers.to_string()).await?;
        }
        Ok(Self { agent, scope, permission: consent::level_of(&workspace.scope).unwrap_or_default() })
    }
}

impl Opening {
    /// A stored session `is_shown` again, or only read for its status.
    pub async fn start(
        folder: &str,
        options: AgentOptions,
        servers: Option<Value>,
        is_shown: bool,
    ) -> Result<Self> {
        let workspace = Workspace::open(folder, None).await?;
        HELD.set(Some(Vec::new()));
        let agent = workspace.start(options.clone()).await?;
        let (id, folder) = (agent.id().await?, agent.workspace().await?);
        let running = Running::new(agent, &workspace, servers.as_ref()).await?;

        let (mut screen, mut next_seq) = (Screen::new(&id, &folder), 0);
        if options.history != History::Fresh {
            let (_, pages) = session_archive::read(&running.scope, id.clone(), 0).await?;
            while let Some(lines) = pages.next().await? {
                screen.replay(&lines, is_shown);
                let last =
                    line::split(&lines).last().and_then(|it| serde_json::from_str::<Envelope>(it).ok());
                next_seq = last.map_or(next_seq, |last| last.seq + 1);
                tenon_serve::keep_pace().await;
            }
        }
        let session = Session {
            modes: Modes::default(),
            id,
            folder,
            options,
            servers,
            running: RefCell::new(Rc::new(running)),
            screen: screen.into(),
            prompt: RefCell::default(),
            is_prompting: Cell::new(false),
            listed_commands: RefCell::default(),
            is_closed: Mutex::new(false),
        };
        session.note_model().await;
        Ok(Self { session: Rc::new(session), notices: workspace.notices, next_seq })
    }

    /// Call it once the editor has the answer to its request, as it drops what comes for a session
    /// that it does not know.
    pub async fn finish(self) {
        let Self { session, notices, next_seq } = self;
        OPEN.with(|open| open.insert(session.id.clone(), session.clone()));
        {
            let screen = &mut *session.screen.borrow_mut();
            let status = screen.status();
            let parts = [
                (Part::Title, !status.title.is_empty()),
                (Part::Todos, !status.todos.is_empty()),
                (Part::Usage, next_seq > 0),
            ];
            parts.into_iter().filter(|&(_, is_set)| is_set).for_each(|(part, _)| screen.show_status(part));
            notices.iter().for_each(|notice| screen.notice(Level::Warning, notice));
        }
        let held = HELD.with(Option::take).into_iter().flatten();
        for Held { source, events, .. } in held.filter(|held| held.root == session.id) {
            let unseen = events.iter().filter(|event| source != session.id || event.seq >= next_seq);
            unseen.for_each(|event| session.apply(&source, event));
        }
        session.list_commands().await;
    }
}

impl Session {
    pub fn running(&self) -> Rc<Running> {
        self.running.borrow().clone()
    }

    fn apply(self: &Rc<Self>, source: &str, event: &Event) {
        let changed = self.screen.borrow_mut().apply(source, event);
        if changed.contains(&Part::PlanMode) {
            self.tell_mode();
        }
    }

    /// Puts a new agent in the place of the old, which ends its subagents and commands.
    pub async fn restart(&self, permission: &str) -> Result<()> {
        let is_closed = self.is_closed.lock().await;
        if *is_closed {
            return Ok(());
        }
        let (workspace, old) = (Workspace::open(&self.folder, Some(permission)).await?, self.running());
        let options = AgentOptions { route: old.agent.model().await?, ..self.options.clone() };
        old.agent.close().await?;
        let started = async {
            let agent = workspace.take_over(&self.id, options).await?;
            Running::new(agent, &workspace, self.servers.as_ref()).await
        };
        let running = started.await.map_err(|error| {
            OPEN.with(|open| open.remove(&self.id));
            Error::failed(error.code(), format!("the session was closed, and did not open again: {error}"))
        })?;
        self.running.replace(Rc::new(running));
        Ok(())
    }

    pub async fn note_model(&self) {
        let model = llm_models::current(&self.running().scope).await;
        self.screen.borrow_mut().context_window = model.ok().and_then(|model| model.context_window);
    }

    /// Tells the editor, if they have changed, as they do when a plugin or a skill is added.
    pub async fn list_commands(&self) {
        let command = |it: commands::Command| {
            let hint = if it.arguments.is_empty() { "…" } else { &it.arguments };
            json!({ "name": it.name, "description": it.summary, "input": { "hint": hint } })
        };
        let commands: Value =
            commands::list(&self.running().agent, &[]).await.into_iter().map(command).collect();
        if self.listed_commands.replace(commands.clone()) != commands {
            self.screen
                .borrow_mut()
                .send("available_commands_update", json!({ "availableCommands": commands }));
        }
    }

    pub async fn close(&self) -> Result<()> {
        let mut is_closed = self.is_closed.lock().await;
        *is_closed = true;
        self.prompt.take();
        let closed = self.running().agent.close().await;
        OPEN.with(|open| open.remove(&self.id));
        closed
    }
}
