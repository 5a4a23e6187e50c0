//! The event that says how a subagent was set up, so that it resumes the same.

use serde::{Deserialize, Serialize};
use tenon_sdk::types::{ChildOptions, Item, Route, ToolLimit};
use tenon_sdk::{Error, Result, Scope, session_reader};

const EVENT: &str = "subagent/descriptor";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    version: u32,
    mode: Mode,
    label: String,
    provider: Option<String>,
    agent_provider: Option<String>,
    agent_model: Option<String>,
    agent_reasoning_effort: Option<String>,
    agent_max_tokens: Option<u32>,
    tools: Option<Vec<String>>,
    withheld_tools: Vec<String>,
    lists_withheld: bool,
    read_only: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Fresh,
    Fork,
}

pub fn event(options: ChildOptions) -> Result<Item> {
    let ChildOptions { label, forked, provider, route, tools, read_only, preset: _ } = options;
    let descriptor = Descriptor {
        version: 1,
        mode: if forked { Mode::Fork } else { Mode::Fresh },
        label,
        provider,
        agent_provider: route.provider,
        agent_model: route.model,
        agent_reasoning_effort: route.reasoning_effort,
        agent_max_tokens: route.max_tokens,
        tools: tools.only,
        withheld_tools: tools.except,
        lists_withheld: tools.stays_listed,
        read_only,
    };
    Ok(Item::event(EVENT, serde_json::to_string(&descriptor).map_err(damaged)?))
}

/// The preset is in the log's header, and is left out here.
pub async fn read(child: &Scope) -> Result<ChildOptions> {
    let event = session_reader::last_event(child, EVENT.into()).await?;
    let it: Descriptor = serde_json::from_str(event.as_ref().map_or("", |it| &it.data)).map_err(damaged)?;
    Ok(ChildOptions {
        label: it.label,
        forked: it.mode == Mode::Fork,
        provider: it.provider,
        preset: None,
        route: Route {
            provider: it.agent_provider,
            model: it.agent_model,
            max_tokens: it.agent_max_tokens,
            reasoning_effort: it.agent_reasoning_effort,
        },
        tools: ToolLimit { only: it.tools, except: it.withheld_tools, stays_listed: it.lists_withheld },
        read_only: it.read_only,
    })
}

fn damaged(cause: serde_json::Error) -> Error {
    Error::failed(
        "CORRUPT",
        format!("the subagent's record of its setup is damaged ({cause}); start a new one"),
    )
}
