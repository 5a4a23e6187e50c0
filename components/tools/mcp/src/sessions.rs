//! Which servers a scope has. They belong to the topmost agent, so its subagents start none.

use std::rc::Rc;

use tenon_sdk::futures::future::{join_all, try_join_all};
use tenon_sdk::{Error, PerAgent, Result, Scope, State, agent_scopes, keep, notice, tool_source_registry};

use crate::entry::{Configured, Entry, MAX_SERVERS};
use crate::names;
use crate::server::Server;

/// Sorted by label.
type Servers = Vec<Rc<Server>>;

static CONFIGURED: State<Option<Configured>> = State::new(None);
static SESSIONS: PerAgent<Servers> = PerAgent::new();
/// The agents whose person knows of the files that cannot be used.
static TOLD: PerAgent<()> = PerAgent::new();
static IS_SOURCE: State<bool> = State::new(false);

pub async fn configure(configured: Configured) -> Result<()> {
    let has_any = !(configured.entries.is_empty() && configured.problems.is_empty());
    CONFIGURED.set(Some(configured));
    if has_any { become_source().await } else { Ok(()) }
}

pub fn configured() -> Configured {
    CONFIGURED.get().unwrap_or_default()
}

/// Until then, no step and no tool call comes this way.
async fn become_source() -> Result<()> {
    if !IS_SOURCE.with(|is_source| std::mem::replace(is_source, true)) {
        keep(tool_source_registry::register().await?);
    }
    Ok(())
}

/// Starts them the first time.
pub async fn servers(scope: &Scope) -> Result<Servers> {
    if let Some(servers) = SESSIONS.nearest(scope) {
        return Ok(servers);
    }
    let Configured { entries, problems, .. } = configured();
    if entries.is_empty() && problems.is_empty() {
        return Ok(Vec::new());
    }
    let home = agent_scopes::topmost(scope).await?;
    start(&home, Vec::new())
}

/// As `servers`, after the short wait for those that are starting.
pub async fn settled(scope: &Scope) -> Result<Servers> {
    let (servers, wait_ms) = (servers(scope).await?, crate::config(|config| config.wait_ms));
    try_join_all(servers.iter().map(|server| server.settle(scope, wait_ms))).await?;
    Ok(servers)
}

/// At a step, by when a front end shows the session.
pub async fn report(scope: &Scope, servers: &[Rc<Server>]) {
    if TOLD.nearest(scope).is_none() {
        TOLD.insert(scope, ());
        for problem in configured().problems {
            notice::warn(scope, problem).await;
        }
    }
    for server in servers {
        server.report().await;
    }
}

pub async fn add(scope: &Scope, entries: Vec<Entry>) -> Result<()> {
    if !entries.is_empty() {
        become_source().await?;
        start(&agent_scopes::topmost(scope).await?, entries)?;
    }
    Ok(())
}

fn start(home: &Scope, mut entries: Vec<Entry>) -> Result<Servers> {
    let known = SESSIONS.get(home);
    let configured = if known.is_none() { configured() } else { Configured::default() };
    let unshadowed: Vec<_> = configured
        .entries
        .into_iter()
        .filter(|it| entries.iter().all(|added| added.name != it.name))
        .collect();
    entries.extend(unshadowed);

    let mut servers = known.unwrap_or_default();
    servers.retain(|server| entries.iter().all(|entry| entry.name != server.entry.name));
    if servers.len() + entries.len() > 2 * MAX_SERVERS {
        return Err(Error::failed(
            "INVALID_CONFIG",
            format!("an agent may have {} MCP servers", 2 * MAX_SERVERS),
        ));
    }
    let taken: Vec<_> =
        servers.iter().map(|it| &it.entry).chain(&entries).map(|it| it.name.clone()).collect();
    for entry in entries {
        let label = names::label(&entry.name, taken.iter().map(String::as_str));
        servers.push(Rc::new(Server::new(home, entry, label)));
    }
    servers.sort_by(|a, b| a.label.cmp(&b.label));
    SESSIONS.insert(home, servers.clone());
    Ok(servers)
}

/// By its name or its label.
pub async fn named(scope: &Scope, name: &str) -> Result<Rc<Server>> {
    let servers = servers(scope).await?;
    let found =
        servers.iter().find(|it| it.entry.name == name).or(servers.iter().find(|it| it.label == name));
    found.cloned().ok_or_else(|| {
        let known: Vec<_> = servers.iter().map(|server| server.entry.name.as_str()).collect();
        Error::failed("NOT_FOUND", format!("there is no MCP server {name:?}; there are {known:?}"))
    })
}

/// That one, or else all.
pub async fn chosen(scope: &Scope, name: Option<&str>) -> Result<Servers> {
    match name.filter(|name| !name.is_empty()) {
        Some(name) => Ok(vec![named(scope, name).await?]),
        None => servers(scope).await,
    }
}

pub async fn close(scope: &Scope) {
    let servers = SESSIONS.get(scope).unwrap_or_default();
    join_all(servers.iter().map(|server| server.stop())).await;
}

pub fn forget(scope: &Scope) {
    SESSIONS.remove(scope);
    TOLD.remove(scope);
}
