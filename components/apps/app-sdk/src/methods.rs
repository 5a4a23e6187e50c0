//! The client's requests.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::workspace::Workspace;
use tenon_sdk::futures::FutureExt;
use tenon_sdk::types::{AgentOptions, Block, Cut, Delivery, ForkOptions, History, Message, Role, Route};
use tenon_sdk::{Error, Result, agents, llm_models, scopes, session_keeper, session_reader, tools};
use tenon_serve::{Answer, invalid, listing, params, text};
use uuid::Uuid;

use crate::client;
use crate::session::{self, Session};

pub struct Server {
    flags: AgentOptions,
    setup: RefCell<Option<Rc<Setup>>>,
}

/// What `initialize` has chosen for the sessions that start after it.
struct Setup {
    workspace: Workspace,
    options: AgentOptions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Initialize {
    cwd: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    reasoning_effort: Option<String>,
    max_tokens: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt {
    session_id: String,
    content_blocks: Vec<Content>,
    #[serde(default)]
    steer: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Content {
    Text { text: String },
    Image { data: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fork {
    session_id: String,
    turn: Option<u32>,
}

#[derive(Deserialize)]
struct List {
    cursor: Option<String>,
}

impl Server {
    pub fn new(flags: AgentOptions) -> Self {
        Self { flags, setup: RefCell::default() }
    }

    pub async fn handle(&self, method: &str, given: Value) -> Result<Answer> {
        let done = |()| json!({});
        Ok(Answer::Now(match method {
            "initialize" => self.initialize(params(given)?).await?,
            "client/enable" => client::enable(params(given)?).await.map(done)?,
            "session/prompt" => self.prompt(params(given)?).await?,
            "session/resume" => self.resume(text(&given, "sessionId")?).await.map(done)?,
            "session/wait" => {
                let session = open(&given)?;
                return Ok(Answer::Later(
                    async move { session.agent.settled().await.map(|_| json!({})) }.boxed_local(),
                ));
            }
            "session/cancel" => open(&given)?.agent.cancel("stopped by the client".into()).await.map(done)?,
            "session/close" => open(&given)?.close().await.map(done)?,
            "session/command" => {
                let (line, session) =
                    (text(&given, "line")?, self.open_or_create(text(&given, "sessionId")?).await?);
                return Ok(Answer::Later(command(session, line).boxed_local()));
            }
            "session/working-directory/get" => {
                directory(&*self.open_or_create(text(&given, "sessionId")?).await?).await?
            }
            "session/working-directory/set" => {
                let (path, session) =
                    (text(&given, "path")?, self.open_or_create(text(&given, "sessionId")?).await?);
                return Ok(Answer::Later(enter(session, path).boxed_local()));
            }
            "session/fork" => self.fork(params(given)?).await?,
            "session/list" => {
                let List { cursor } = params(given)?;
                let (sessions, next) =
                    listing::page(Some(&self.setup()?.workspace.scope), cursor.as_deref()).await?;
                json!({ "sessions": sessions, "nextCursor": next })
            }
            "shutdown" => return Ok(Answer::Last(json!({}))),
            _ => return Err(tenon_serve::unknown_method(method)),
        }))
    }

    fn setup(&self) -> Result<Rc<Setup>> {
        self.setup.borrow().clone().ok_or_else(|| Error::failed("NOT_INITIALIZED", "call `initialize` first"))
    }

    async fn initialize(&self, given: Initialize) -> Result<Value> {
        let Initialize { cwd, provider, model, reasoning_effort, max_tokens } = given;
        let workspace =
            Workspace::open(&cwd.unwrap_or_else(|| scopes::own().ceiling().workspace), None).await?;
        for notice in &workspace.notices {
            tenon_sdk::warn!("{notice}");
        }
        let default = self.flags.route.clone();
        let (provider, model) = match (provider, model) {
            (None, None) => (default.provider, default.model),
            named => named,
        };
        if let Some(name) = &provider {
            let known = llm_models::providers(&workspace.scope).await?;
            if !known.iter().any(|known| known.name == *name || known.aliases.contains(name)) {
                let names: Vec<_> = known.into_iter().map(|known| known.name).collect();
                return Err(invalid(format!(
                    "there is no provider {name:?}; use one of: {}",
                    names.join(", ")
                )));
            }
        }
        let route = Route {
            provider,
            model,
            max_tokens,
            reasoning_effort: reasoning_effort.or(default.reasoning_effort),
        };
        let notices = workspace.notices.clone();
        self.setup.replace(Some(Rc::new(Setup {
            workspace,
            options: AgentOptions { route, ..self.flags.clone() },
        })));
        Ok(
            json!({ "serverInfo": { "name": "tenon", "version": env!("CARGO_PKG_VERSION") }, "notices": notices }),
        )
    }

    async fn open_or_create(&self, id: String) -> Result<Rc<Session>> {
        if let Some(session) = session::find(&id) {
            return Ok(session);
        }
        let Setup { workspace, options } = &*self.setup()?;
        let agent = agents::start_in(&workspace.scope, options.clone(), Some(id.clone())).await?;
        Ok(session::add(id, agent))
    }

    async fn resume(&self, id: String) -> Result<()> {
        if session::find(&id).is_none() {
            let Setup { workspace, options } = &*self.setup()?;
            let agent = workspace
                .start(AgentOptions { history: History::Resume(id.clone()), ..options.clone() })
                .await?;
            session::add(id, agent);
        }
        Ok(())
    }

    async fn prompt(&self, Prompt { session_id, content_blocks, steer }: Prompt) -> Result<Value> {
        let block = |content| match content {
            Content::Text { text } => Ok(Block::Text(text)),
            Content::Image { data } => tenon_serve::image(&data),
        };
        let mut blocks = content_blocks.into_iter().map(block).collect::<Result<Vec<_>>>()?;
        blocks.retain(|block| block.as_text().is_none_or(|text| !text.trim().is_empty()));
        if blocks.is_empty() {
            return Err(invalid("the prompt is empty"));
        }
        let id = Uuid::new_v4().to_string();
        let message = Message { id: id.clone(), ..Message::new(Role::User, "user", blocks) };
        let delivery = if steer { Delivery::Steer } else { Delivery::FollowUp };
        self.open_or_create(session_id).await?.send(message, delivery).await?;
        Ok(json!({ "messageId": id }))
    }

    async fn fork(&self, Fork { session_id, turn }: Fork) -> Result<Value> {
        let cut = turn.map_or(Cut::LastTurn, Cut::Turn);
        let options = ForkOptions { cut, moves_here: false, preset: None, delegation_depth: None };
        let copy = session_keeper::fork(&self.setup()?.workspace.scope, session_id, options).await?;
        self.resume(copy.id.clone()).await?;
        Ok(json!({ "sessionId": copy.id, "remarks": copy.remarks }))
    }
}

fn open(given: &Value) -> Result<Rc<Session>> {
    let id = text(given, "sessionId")?;
    session::find(&id).ok_or_else(|| {
        Error::failed("NOT_FOUND", format!("session {id:?} is not open; prompt or resume it first"))
    })
}

async fn command(session: Rc<Session>, line: String) -> Result<Value> {
    let Some(said) = session.agent.run_command(line).await? else {
        let names: Vec<_> =
            session.agent.commands().await?.into_iter().map(|(name, _)| format!("/{name}")).collect();
        return Err(invalid(format!("that is not one of the commands: {}", names.join(", "))));
    };
    Ok(json!({ "text": said }))
}

async fn directory(session: &Session) -> Result<Value> {
    let change =
        session_reader::last_event(&session.agent.scope().await?, "working-directory/change".into()).await?;
    let change: Value = change.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
    Ok(json!({ "cwd": change["cwd"].as_str().unwrap_or(&session.agent.workspace().await?) }))
}

async fn enter(session: Rc<Session>, path: String) -> Result<Value> {
    let (scope, arguments) = (session.agent.scope().await?, json!({ "cd": path }).to_string());
    let output = tools::run_nested(&scope, None, "working_directory".into(), arguments).await?;
    match &output.error_code {
        Some(code) => Err(Error::failed(code, output.to_text().trim_start_matches("Error: "))),
        None => Ok(json!({ "cwd": output.to_text() })),
    }
}
