//! Which tools the model is shown, and which one a call means.

use std::rc::Rc;

use tenon_common::calls::arguments;
use tenon_sdk::types::{Definition, Output, ToolCall, ToolSchema};
use tenon_sdk::{Result, Scope};

use crate::client::Client;
use crate::server::{Server, Status};
use crate::tool::Tool;
use crate::{config, names, on_demand, resources, sessions};

/// Some providers take 128 tools in all.
const MAX_LISTED_TOOLS: usize = 80;

/// The same servers give the same list, in whatever order they connected.
pub async fn listed(scope: &Scope) -> Result<Vec<ToolSchema>> {
    let servers = sessions::settled(scope).await?;
    sessions::report(scope, &servers).await;
    let mut bytes_left = config(|config| config.max_listed_bytes);
    let mut known: Vec<_> = servers.iter().filter_map(|server| Some((server, server.known()?))).collect();
    let size = |client: &Client| {
        client.tools().iter().filter(|it| it.can_be_listed).map(|it| it.bytes()).sum::<usize>()
    };
    known.sort_by_cached_key(|(_, client)| size(client));
    let mut schemas = Vec::new();
    for (server, client) in &known {
        let own = schemas_of(client);
        let fits = size(client) <= bytes_left && schemas.len() + own.len() <= MAX_LISTED_TOOLS;
        if !fits || own.len() < client.tools().len() {
            server.is_searched.set(true);
        }
        if fits {
            bytes_left -= size(client);
            schemas.extend(own);
        }
    }
    for late in servers.iter().filter(|it| matches!(it.status(), Status::Starting) && it.known().is_none()) {
        late.is_searched.set(true);
    }
    schemas.extend(on_demand::schemas(&servers, &schemas));
    if known.iter().any(|(_, client)| client.offers("resources")) {
        schemas.extend(resources::schemas());
    }
    Ok(schemas)
}

/// The server's instructions go with its first tool, where they outlast a compaction.
fn schemas_of(client: &Client) -> Vec<ToolSchema> {
    let mut schemas: Vec<_> =
        client.tools().iter().filter(|it| it.can_be_listed).map(|it| it.schema.clone()).collect();
    if let (Some(first), Some(instructions)) = (schemas.first_mut(), &client.agreement.instructions) {
        first.description += &format!("\n\nThe server says of all its tools:\n{instructions}");
    }
    schemas
}

/// Waits for a server that is still starting.
pub async fn tool_named(scope: &Scope, name: &str) -> Result<Option<(Rc<Server>, Rc<Tool>)>> {
    let Some(label) = names::label_in(name) else { return Ok(None) };
    let Some(server) = sessions::servers(scope).await?.into_iter().find(|it| it.label == label) else {
        return Ok(None);
    };
    let tool = server.ready(scope).await?.tools().iter().find(|tool| tool.schema.name == name).cloned();
    Ok(tool.map(|tool| (server, tool)))
}

pub async fn find(scope: &Scope, name: &str) -> Result<Option<Definition>> {
    if let Some((_, tool)) = tool_named(scope, name).await? {
        return Ok(Some(Definition {
            schema: tool.schema.clone(),
            concurrent: tool.is_read_only == Some(true),
        }));
    }
    let is_own = on_demand::NAMES.contains(&name) || resources::NAMES.contains(&name);
    let schema = ToolSchema { name: name.to_owned(), description: String::new(), parameters: String::new() };
    Ok(is_own.then(|| Definition { schema, concurrent: name != on_demand::CALL }))
}

pub async fn run(scope: &Scope, call: ToolCall) -> Result<Output> {
    match call.name.as_str() {
        on_demand::SEARCH => on_demand::search(scope, arguments(&call)?).await,
        on_demand::CALL => on_demand::call(scope, &call.id, arguments(&call)?).await,
        resources::LIST => resources::list(scope, arguments(&call)?, &resources::FIXED).await,
        resources::LIST_TEMPLATES => resources::list(scope, arguments(&call)?, &resources::TEMPLATES).await,
        resources::READ => resources::read(scope, arguments(&call)?).await,
        name => {
            let (server, tool) = tool_named(scope, name).await?.ok_or_else(|| on_demand::unknown(name))?;
            server.call(scope, &tool, arguments(&call)?).await
        }
    }
}
