//! The tools that list and read servers' resources.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tenon_jsonrpc::{Failure, Fault};
use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::{Output, ToolSchema};
use tenon_sdk::{Result, Scope, schema_of};

use crate::client::Client;
use crate::server::{Server, Status};
use crate::{content, sessions};

pub const LIST: &str = "list_mcp_resources";
pub const LIST_TEMPLATES: &str = "list_mcp_resource_templates";
pub const READ: &str = "read_mcp_resource";
pub const NAMES: [&str; 3] = [LIST, LIST_TEMPLATES, READ];

pub struct Listing {
    method: &'static str,
    key: &'static str,
    address: &'static str,
}

pub const FIXED: Listing = Listing { method: "resources/list", key: "resources", address: "uri" };
pub const TEMPLATES: Listing =
    Listing { method: "resources/templates/list", key: "resourceTemplates", address: "uriTemplate" };

#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// By default, all.
    server: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    server: String,
    uri: String,
}

pub fn schemas() -> [ToolSchema; 3] {
    [
        (LIST, "Lists the documents and data that MCP servers offer.", schema_of::<List>()),
        (
            LIST_TEMPLATES,
            "Lists the patterns of further URIs that MCP servers can read.",
            schema_of::<List>(),
        ),
        (READ, "Reads a resource of an MCP server.", schema_of::<Read>()),
    ]
    .map(|(name, description, parameters)| ToolSchema {
        name: name.into(),
        description: description.into(),
        parameters,
    })
}

pub async fn list(scope: &Scope, List { server }: List, listing: &Listing) -> Result<Output> {
    let mut servers = sessions::chosen(scope, server.as_deref()).await?;
    servers.retain(|it| server.is_some() || !matches!(it.status(), Status::Off | Status::Failed(_)));
    let sections = join_all(servers.iter().map(|server| section(scope, server, listing))).await;
    let sections = sections.into_iter().map(|section| section.unwrap_or_else(|error| error.to_string()));
    let text = sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n");
    Ok(Output::text(if text.is_empty() { "There are none." } else { &text }))
}

async fn section(scope: &Scope, server: &Server, listing: &Listing) -> Result<String> {
    if !server.ready(scope).await?.offers("resources") {
        return Ok(String::new());
    }
    let list = async |client: &Client| match client.list(listing.method, listing.key).await {
        Err(Failure::Refused(Fault { code: Fault::METHOD_NOT_FOUND, .. })) => Ok(Vec::new()),
        outcome => outcome,
    };
    let items = server.ask(scope, list).await?;
    let lines: String =
        items.iter().map(|item| format!("\n- {}", content::describe(item, listing.address))).collect();
    Ok(if lines.is_empty() { lines } else { format!("Server {}:{lines}", server.label) })
}

pub async fn read(scope: &Scope, Read { server, uri }: Read) -> Result<Output> {
    let server = sessions::named(scope, &server).await?;
    server.ready(scope).await?;
    let read =
        async |client: &Client| client.request("resources/read", json!({ "uri": uri }), Vec::new()).await;
    let result = server.ask(scope, read).await?;
    let content = content::items(&result["contents"]).iter().flat_map(content::of_resource).collect();
    Ok(Output { content, error_code: None, meta: None })
}
