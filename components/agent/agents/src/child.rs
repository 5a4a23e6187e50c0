//! Starts and resumes subagents. Each lives inside its parent's place, so the parent's ceiling,
//! cancellation, tool limits and plugins all hold for it, and its questions name the parent too.

use std::rc::Rc;

use serde_json::json;
use tenon_sdk::scopes::{self, Canceller, Scope};
use tenon_sdk::types::{ChildOptions, Header, Item, Route};
use tenon_sdk::{Error, Result, llm, sessions, tool_limits};

use crate::agent::{Agent, Delegation, Settings};
use crate::start::{assemble, new_header};
use crate::{descriptor, fork, loops, providers};

/// Well within the kernel's limit on nested places, whatever a plugin asks for.
const MAX_DEPTH: u32 = 16;

pub async fn start(parent: &Rc<Agent>, call: &Scope, options: ChildOptions) -> Result<Agent> {
    if parent.settings.depth >= MAX_DEPTH {
        return Err(Error::failed("TOO_DEEP", format!("subagents nest {MAX_DEPTH} deep at most")));
    }
    let preset = options.preset.clone().unwrap_or_else(|| parent.settings.preset.clone());
    let (scope, place) = nest(parent, call, &preset).await?;
    let header = Header {
        parent: Some(parent.settings.id.clone()),
        delegation_depth: parent.settings.depth + 1,
        ..new_header(scope.ceiling().workspace, preset)
    };
    let route = inherit(options.route.clone(), &parent.settings.route.borrow());
    // Whatever can be refused comes before the session, which then is never left empty.
    let settings = settings(parent, &scope, &header, ChildOptions { route, ..options.clone() }).await?;
    let session = sessions::create(&scope, header).await?;
    if options.forked {
        fork::copy_surface(&parent.settings.scope, &scope).await?;
    }
    let title =
        Item::event("session/title", json!({ "title": options.label, "source": { "kind": "subagent" } }));
    let described = descriptor::event(ChildOptions { route: settings.route.borrow().clone(), ..options })?;
    let agent = assemble(settings, session, place).await?;
    agent.log(vec![described, title], false).await?;
    Ok(agent)
}

pub async fn resume(parent: &Rc<Agent>, call: &Scope, id: String) -> Result<Agent> {
    let is_own = |header: &Header| {
        header.parent.as_ref() == Some(&parent.settings.id) && header.delegation_depth > parent.settings.depth
    };
    let header = match sessions::describe(id.clone()).await {
        Ok(header) if is_own(&header) => Header { id, ..header },
        Err(error) if !["NOT_FOUND", "INVALID_ID"].contains(&error.code()) => return Err(error),
        _ => return Err(Error::failed("NOT_FOUND", format!("this agent has no subagent {id:?}"))),
    };
    let (scope, place) = nest(parent, call, &header.preset).await?;
    let session = sessions::open(&scope, header.id.clone()).await?;
    let settings = settings(parent, &scope, &header, descriptor::read(&scope).await?).await?;
    assemble(settings, session, place).await
}

async fn nest(parent: &Agent, call: &Scope, preset: &str) -> Result<(Scope, Canceller)> {
    let outer = parent.lasting_scope(call)?;
    let (scope, place) = match preset == parent.settings.preset {
        true => outer.nest(),
        false => scopes::nest_in_preset(&outer, preset.into()).await?,
    };
    scope.settled().await;
    Ok((scope, place))
}

async fn settings(
    parent: &Rc<Agent>,
    scope: &Scope,
    header: &Header,
    options: ChildOptions,
) -> Result<Settings> {
    let ChildOptions { provider, route, tools, read_only, .. } = options;
    match &provider {
        Some(name) => providers::find(scope, name)?,
        None => loops::chosen(scope)?,
    };
    let ceiling = scope.ceiling();
    let scope = if read_only { scope.narrow(&[ceiling.temp], ceiling.network) } else { scope.share() };
    let _restriction = tool_limits::impose(&scope, tools).await?;
    Ok(Settings {
        id: header.id.clone(),
        route: llm::resolve(&scope, route).await?.into(),
        scope,
        max_steps: parent.settings.max_steps,
        preset: header.preset.clone(),
        depth: header.delegation_depth,
        delegation: Some(Delegation { parent: Rc::downgrade(parent), provider, _restriction }),
    })
}

/// Settings that were chosen for the parent's model may not suit another.
fn inherit(route: Route, parent: &Route) -> Route {
    match (&route.provider, &route.model) {
        (None, None) => Route {
            max_tokens: route.max_tokens.or(parent.max_tokens),
            reasoning_effort: route.reasoning_effort.or_else(|| parent.reasoning_effort.clone()),
            ..parent.clone()
        },
        (None, Some(_)) => Route { provider: parent.provider.clone(), ..route },
        _ => route,
    }
}
