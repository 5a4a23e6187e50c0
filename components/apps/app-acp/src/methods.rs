//! The editor's requests.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tenon_app::workspace::Workspace;
use tenon_log::summary::{self, Summary};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::types::{AgentOptions, History, Route};
use tenon_sdk::{Result, scopes, session_keeper};
use tenon_serve::{Answer, listing, params};

use crate::content::{Content, Prompt};
use crate::session::{self, Opening};
use crate::{CLIENT, Client};

const PROTOCOL_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Open {
    cwd: String,
    mcp_servers: Option<Vec<Server>>,
}

#[derive(Deserialize)]
struct Server {
    name: String,
    #[serde(default)]
    env: Vec<Pair>,
    #[serde(default)]
    headers: Vec<Pair>,
    /// `command` and `args`, or `type` and `url`, which `.mcp.json` spells alike.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct Prompted {
    prompt: Vec<Content>,
}

#[derive(Deserialize)]
struct List {
    cwd: Option<String>,
    cursor: Option<String>,
}

pub async fn handle(options: &AgentOptions, method: &str, given: Value) -> Result<Answer> {
    let text = |name| tenon_serve::text(&given, name);
    let session = || session::find(&text("sessionId")?);
    let done = |()| json!({});
    Ok(Answer::Now(match method {
        "initialize" => initialize(&given["clientCapabilities"]),
        "session/new" => return open(options.clone(), params(given)?, false).await,
        "session/load" | "session/resume" => {
            if let Ok(already) = session() {
                already.close().await?;
            }
            // A stored session keeps its own model and preset.
            let history = History::Resume(text("sessionId")?);
            let options = AgentOptions { history, preset: None, route: Route::default(), ..options.clone() };
            return open(options, params(given)?, method == "session/load").await;
        }
        "session/prompt" => return session()?.answer(Prompt::of(params::<Prompted>(given)?.prompt)?),
        "session/cancel" => session()?.cancel().await?,
        "session/close" => session()?.close().await.map(done)?,
        "session/set_mode" => session()?.set_mode(&text("modeId")?).await.map(done)?,
        "session/set_config_option" => {
            let session = session()?;
            session.set_option(&text("configId")?, &text("value")?).await?;
            json!({ "configOptions": session.config_options().await? })
        }
        "session/list" => list(params(given)?).await?,
        "session/set_title" => {
            let scope = session().map_or_else(|_| scopes::own(), |open| open.running().scope.share());
            session_keeper::rename(&scope, text("sessionId")?, text("title")?).await?;
            json!({ "title": summary::title(&text("title")?) })
        }
        "session/delete" => {
            if let Ok(open) = session() {
                open.close().await?;
            }
            match session_keeper::delete(&scopes::own(), text("sessionId")?).await {
                Err(error) if error.code() != "NOT_FOUND" => return Err(error),
                _ => json!({}),
            }
        }
        _ => return Err(tenon_serve::unknown_method(method)),
    }))
}

fn initialize(client: &Value) -> Value {
    CLIENT.set(Client {
        shows_notices: client["session"]["notices"].is_object(),
        shows_forms: client["elicitation"]["form"].is_object(),
    });
    json!({
        "protocolVersion": PROTOCOL_VERSION,
        "agentInfo": { "name": "tenon", "title": "Tenon", "version": env!("CARGO_PKG_VERSION") },
        "authMethods": [],
        "agentCapabilities": {
            "loadSession": true,
            "promptCapabilities": { "image": true, "audio": false, "embeddedContext": true },
            "mcpCapabilities": { "http": true, "sse": false },
            "sessionCapabilities": { "list": {}, "resume": {}, "close": {}, "delete": {}, "title": {} },
        },
    })
}

async fn open(options: AgentOptions, Open { cwd, mcp_servers }: Open, is_shown: bool) -> Result<Answer> {
    let is_new = options.history == History::Fresh;
    let servers: Map<_, _> = mcp_servers.into_iter().flatten().map(Server::into_entry).collect();
    let servers = (!servers.is_empty()).then(|| json!({ "mcpServers": servers }));
    let opening = Opening::start(&cwd, options, servers, is_shown).await?;
    let session = &opening.session;
    let mut result = json!({
        "modes": { "currentModeId": session.mode(), "availableModes": session.available_modes().await },
        "configOptions": session.config_options().await?,
    });
    if is_new {
        result["sessionId"] = session.id.as_str().into();
    }
    Ok(Answer::Then(result, opening.finish().boxed_local()))
}

impl Server {
    fn into_entry(self) -> (String, Value) {
        let Self { name, env, headers, mut rest } = self;
        rest.remove("_meta");
        for (key, pairs) in [("env", env), ("headers", headers)].into_iter().filter(|(_, it)| !it.is_empty())
        {
            rest.insert(key.into(), pairs.into_iter().map(|Pair { name, value }| (name, value)).collect());
        }
        (name, rest.into())
    }
}

async fn list(List { cwd, cursor }: List) -> Result<Value> {
    let workspace = match cwd {
        Some(folder) => Some(Workspace::open(&folder, None).await?.scope),
        None => None,
    };
    let (summaries, next) = listing::page(workspace.as_ref(), cursor.as_deref()).await?;
    // Editors open a session for each new tab, whether or not anything is typed there.
    let used = summaries.into_iter().filter(|it| it.turns > 0 || session::find(&it.id).is_ok());
    let info = |Summary { id, cwd, title, updated_at, .. }| {
        let time = format!("{}:{:02}Z", summary::date(updated_at).replace(' ', "T"), updated_at / 1000 % 60);
        json!({ "sessionId": id, "cwd": cwd, "title": (!title.is_empty()).then_some(title), "updatedAt": time })
    };
    Ok(json!({ "sessions": used.map(info).collect::<Vec<_>>(), "nextCursor": next }))
}
