//! Two tools that stand for all those that are not listed, so that using one leaves the list as it is.

use std::cmp::Reverse;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tenon_sdk::futures::future::join_all;
use tenon_sdk::text::one_line;
use tenon_sdk::types::{Output, ToolSchema};
use tenon_sdk::{Error, Result, Scope, schema_of, tools};

use crate::server::{Server, Status};
use crate::tool::Tool;
use crate::{names, offer, sessions};

pub const SEARCH: &str = "search_mcp_tools";
pub const CALL: &str = "call_mcp_tool";
pub const NAMES: [&str; 2] = [SEARCH, CALL];

const MAX_SHOWN: usize = 5;
const MAX_NAMED: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Keywords, or a tool's name. Without it you get every name.
    query: Option<String>,
    server: Option<String>,
}

#[derive(Deserialize)]
pub struct Call {
    name: String,
    #[serde(default)]
    arguments: Value,
}

/// Empty while every tool is among those `listed`.
pub fn schemas(servers: &[Rc<Server>], listed: &[ToolSchema]) -> Vec<ToolSchema> {
    let searched = servers.iter().filter(|it| it.is_searched.get() && !matches!(it.status(), Status::Off));
    let lines: String =
        searched.map(|server| format!("\n- {}{}", server.label, contents(server, listed))).collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let search = ToolSchema {
        name: SEARCH.into(),
        description: format!(
            "Finds MCP tools that are not in your list, and shows their arguments. Run one with `{CALL}`. \
             Waits for a server that is still starting. The servers:{lines}"
        ),
        parameters: schema_of::<Search>(),
    };
    let call = ToolSchema {
        name: CALL.into(),
        description: format!("Runs a tool that `{SEARCH}` found, by its full name."),
        parameters: r#"{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}"#.into(),
    };
    vec![search, call]
}

/// Enough for the model to guess what a search would find.
fn contents(server: &Server, listed: &[ToolSchema]) -> String {
    let tools = server.known().map(|client| client.tools()).unwrap_or_default();
    let unlisted = tools.iter().filter(|tool| listed.iter().all(|other| other.name != tool.schema.name));
    match unlisted.map(|tool| tool.own_name.as_str()).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        names => format!(" ({}): {}", names.len(), one_line(&names.join(", "), 600)),
    }
}

pub async fn search(scope: &Scope, Search { query, server }: Search) -> Result<Output> {
    let mut servers = sessions::chosen(scope, server.as_deref()).await?;
    servers.retain(|server| !matches!(server.status(), Status::Off));
    let (mut clients, mut lines) = (Vec::new(), Vec::new());
    for outcome in join_all(servers.iter().map(|server| server.ready(scope))).await {
        match outcome {
            Ok(client) => clients.push(client),
            Err(error) => lines.push(error.to_string()),
        }
    }
    let query = query.unwrap_or_default().to_lowercase();
    let all = clients.iter().flat_map(|client| client.tools().to_vec());
    let mut found: Vec<_> =
        all.map(|tool| (score(&tool, &query), tool)).filter(|(score, _)| *score > 0).collect();
    found.sort_by_key(|(score, _)| Reverse(*score));

    let (shown, named) = found.split_at(if query.trim().is_empty() { 0 } else { found.len().min(MAX_SHOWN) });
    let is_shown = |tool: &Rc<Tool>| shown.iter().any(|(_, other)| Rc::ptr_eq(tool, other));
    for client in clients.iter().filter(|client| client.tools().iter().any(is_shown)) {
        lines.extend(
            client.agreement.instructions.iter().map(|text| format!("The server says of its tools:\n{text}")),
        );
    }
    lines.extend(shown.iter().map(|(_, tool)| {
        let ToolSchema { name, description, parameters } = &tool.schema;
        format!("## {name}\n{description}\nArguments: {parameters}")
    }));
    let names: Vec<_> = named.iter().take(MAX_NAMED).map(|(_, tool)| tool.schema.name.as_str()).collect();
    if !names.is_empty() {
        let rest = if named.len() > MAX_NAMED {
            format!(", and {} more", named.len() - MAX_NAMED)
        } else {
            String::new()
        };
        lines.push(format!(
            "Search for one of these by name to see its arguments: {}{rest}",
            names.join(", ")
        ));
    }
    if found.is_empty() {
        lines.push("No tool matches. Try other words, or no query to see every name.".to_owned());
    }
    Ok(Output::text(lines.join("\n\n")))
}

fn score(tool: &Tool, query: &str) -> usize {
    let (name, description) = (tool.schema.name.to_lowercase(), tool.schema.description.to_lowercase());
    match query.trim() {
        "" => 1,
        exact if exact == name || exact == tool.own_name.to_lowercase() => usize::MAX,
        _ => {
            let name = name.trim_start_matches(names::PREFIX);
            let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1);
            words
                .map(|word| 3 * usize::from(name.contains(word)) + usize::from(description.contains(word)))
                .sum()
        }
    }
}

/// It goes through `tools` again, so that rules and hooks see the tool's own name.
pub async fn call(scope: &Scope, id: &str, Call { name, arguments }: Call) -> Result<Output> {
    offer::tool_named(scope, &name).await?.ok_or_else(|| unknown(&name))?;
    let arguments = match arguments {
        Value::Null => String::new(),
        Value::String(json) => json,
        object => object.to_string(),
    };
    tools::run_nested(scope, Some(id.to_owned()), name, arguments).await
}

pub fn unknown(name: &str) -> Error {
    let message = format!("no MCP server has the tool `{name}`. `{SEARCH}` gives the full names.");
    Error::failed("UNKNOWN_TOOL", message)
}
