//! An MCP client: starts or reaches the servers that a person configured, and offers their tools.

mod adding;
mod client;
mod command;
mod content;
mod entry;
mod handshake;
mod http;
mod names;
mod offer;
mod on_demand;
mod resources;
mod server;
mod sessions;
mod tool;
mod wire;

use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_sdk::plugins::Plugin as Owner;
use tenon_sdk::types::{Definition, Output, ToolCall, ToolSchema};
use tenon_sdk::{Error, Plugin, Result, Scope, State, command_registry, exports, keep};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// As under `mcpServers` in a file.
    servers: Map<String, Value>,
    /// How long after its start a server may still hold a request to the model back.
    wait_ms: u64,
    startup_ms: u64,
    call_ms: u64,
    /// Servers whose definitions do not fit are loaded on demand.
    max_listed_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            servers: Map::new(),
            wait_ms: 5_000,
            startup_ms: 30_000,
            call_ms: 300_000,
            max_listed_bytes: 32 << 10,
        }
    }
}

static CONFIG: State<Option<Config>> = State::new(None);

fn config<T>(read: impl FnOnce(&Config) -> T) -> T {
    CONFIG.with(|config| read(config.get_or_insert_default()))
}

struct Mcp;

tenon_sdk::plugin!(
    Mcp,
    exports: [tool_source, tool, command, mcp_servers, agent_started, agent_closing, agent_disposed],
    optional: [session_writer, questions, fs, fs_writer],
);

impl Plugin for Mcp {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        let configured = entry::Configured::read(&config.servers);
        CONFIG.set(Some(config));
        sessions::configure(configured).await?;
        command_registry::register("mcp".into(), command::SUMMARY.into()).await.map(keep)
    }
}

impl exports::tool_source::Guest for Mcp {
    async fn listed(_: &Owner, scope: &Scope) -> Result<Vec<ToolSchema>> {
        offer::listed(scope).await
    }

    async fn find(_: &Owner, scope: &Scope, name: String) -> Result<Option<Definition>> {
        offer::find(scope, &name).await
    }
}

impl exports::tool::Guest for Mcp {
    async fn run(_: &Owner, scope: &Scope, call: ToolCall) -> Result<Output> {
        offer::run(scope, call).await
    }
}

impl exports::command::Guest for Mcp {
    async fn run(_: &Owner, scope: &Scope, _name: String, arguments: String) -> Result<String> {
        command::run(scope, &arguments).await
    }
}

impl exports::mcp_servers::Guest for Mcp {
    async fn add(scope: &Scope, config: String) -> Result<()> {
        let entries = entry::parse_all(&config, "what the front end sent", &[]);
        let checked = entries.and_then(|entries| {
            let flaw =
                entries.iter().find_map(|it| Some(format!("{:?} {}", it.name, it.setup.as_ref().err()?)));
            flaw.map_or(Ok(entries), Err)
        });
        let invalid = |why| Error::failed("INVALID_CONFIG", format!("no MCP server was added: {why}"));
        sessions::add(scope, checked.map_err(invalid)?).await
    }
}

impl exports::agent_started::Guest for Mcp {
    async fn started(scope: &Scope) -> Result<()> {
        sessions::servers(scope).await.map(drop)
    }
}

impl exports::agent_closing::Guest for Mcp {
    async fn closing(scope: &Scope) -> Result<()> {
        sessions::close(scope).await;
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Mcp {
    async fn disposed(scope: &Scope) -> Result<()> {
        sessions::forget(scope);
        Ok(())
    }
}
