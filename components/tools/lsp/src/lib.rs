//! Language servers: the tool `lsp`, and the errors that they find after each edit.

mod client;
mod diagnostics;
mod documents;
mod entry;
mod navigate;
mod places;
mod render;
mod servers;

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_sdk::types::{Block, Output, ToolCall};
use tenon_sdk::{Plugin, Result, Scope, State, exports, post_execute};

use crate::entry::Entry;
use crate::navigate::Navigate;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// As in a file.
    servers: Map<String, Value>,
    /// How long an edit waits for a server's verdict. 0 turns that off.
    diagnostics_ms: u64,
    /// For a server's start, and for each request.
    timeout_ms: u64,
    #[serde(skip)]
    entries: Vec<Rc<Entry>>,
}

impl Default for Config {
    fn default() -> Self {
        Self { servers: Map::new(), diagnostics_ms: 3_000, timeout_ms: 60_000, entries: Vec::new() }
    }
}

static CONFIG: State<Option<Config>> = State::new(None);

fn config<T>(read: impl FnOnce(&Config) -> T) -> T {
    CONFIG.with(|config| read(config.get_or_insert_default()))
}

struct Lsp;

tenon_sdk::plugin!(
    Lsp,
    tools: [Navigate],
    exports: [post_execute, agent_closing, agent_disposed],
    optional: [session_writer],
);

impl Plugin for Lsp {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        CONFIG.set(Some(Config { entries: entry::read_all(&config.servers), ..config }));
        Ok(())
    }
}

enum Touch {
    Read(String),
    Changed(String),
}

/// What a call of a file tool did.
fn touch(call: &ToolCall) -> Option<Touch> {
    let key = match call.name.as_str() {
        "read" | "write" | "edit" => "file_path",
        "str_replace_editor" => "path",
        _ => return None,
    };
    let arguments: Value = serde_json::from_str(&call.arguments).ok()?;
    let path = arguments[key].as_str()?.to_owned();
    Some(if call.name == "read" || arguments["command"] == "view" {
        Touch::Read(path)
    } else {
        Touch::Changed(path)
    })
}

impl exports::post_execute::Guest for Lsp {
    async fn review(scope: &Scope, call: ToolCall, mut output: Output) -> Result<Output> {
        // An error here would withhold the result of an edit that was made.
        match touch(&call).filter(|_| output.error_code.is_none()) {
            Some(Touch::Read(path)) => drop(servers::warm_up(scope, &path).await),
            Some(Touch::Changed(path)) => {
                output
                    .content
                    .extend(diagnostics::after_edit(scope, &path).await.ok().flatten().map(Block::Text));
            }
            None => {}
        }
        post_execute::review(scope, call, output).await
    }
}

impl exports::agent_closing::Guest for Lsp {
    async fn closing(scope: &Scope) -> Result<()> {
        servers::close(scope).await;
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Lsp {
    async fn disposed(scope: &Scope) -> Result<()> {
        servers::forget(scope);
        diagnostics::forget(scope);
        Ok(())
    }
}
