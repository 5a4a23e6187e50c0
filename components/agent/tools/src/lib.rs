//! The tool registry, and the pipeline that every call goes through.

mod arguments;
mod batch;
mod catalog;
mod limits;
mod nested;
mod pipeline;
mod result;
mod sources;

use serde::Deserialize;
use tenon_sdk::exports::tool_registry::Registration;
use tenon_sdk::exports::{agent_tools, tool_source_registry};
use tenon_sdk::types::{Definition, Output, ToolCall, ToolSchema};
use tenon_sdk::{Error, Plugin, Registered, Result, Scope, State, exports};

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// The most text that one result may hold.
    max_result_bytes: usize,
}

impl Config {
    const DEFAULT: Self = Self { max_result_bytes: 256 * 1024 };
    const MIN_RESULT_BYTES: usize = 1024;
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);

struct Tools;

impl Plugin for Tools {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        if config.max_result_bytes < Config::MIN_RESULT_BYTES {
            let message = format!("`max-result-bytes` must be at least {}", Config::MIN_RESULT_BYTES);
            return Err(Error::failed("INVALID_CONFIG", message));
        }
        CONFIG.set(config);
        Ok(())
    }
}

impl exports::tool_registry::Guest for Tools {
    type Registration = Registered;

    async fn register(definition: Definition) -> Result<Registration> {
        catalog::register(None, definition).map(Registration::new)
    }
}

impl agent_tools::Guest for Tools {
    type Registration = Registered;

    async fn register(scope: &Scope, definition: Definition) -> Result<agent_tools::Registration> {
        catalog::register(Some(scope), definition).map(agent_tools::Registration::new)
    }
}

impl tool_source_registry::Guest for Tools {
    type Registration = Registered;

    async fn register() -> Result<tool_source_registry::Registration> {
        sources::register().map(tool_source_registry::Registration::new)
    }
}

impl exports::tools::Guest for Tools {
    async fn schemas(scope: &Scope) -> Result<Vec<ToolSchema>> {
        catalog::schemas(scope).await
    }

    async fn run(scope: &Scope, calls: Vec<ToolCall>) -> Result<Vec<Output>> {
        batch::run(scope, &calls).await
    }

    async fn run_nested(
        scope: &Scope,
        parent: Option<String>,
        name: String,
        arguments: String,
    ) -> Result<Output> {
        nested::run(scope, parent, name, arguments).await
    }
}

impl exports::execute::Guest for Tools {
    async fn wrap(scope: &Scope, call: ToolCall) -> Result<Output> {
        pipeline::dispatch(scope, call).await
    }
}

tenon_sdk::plugin!(
    Tools,
    exports: [tool_registry, agent_tools, tool_source_registry, tool_limits, tools, execute],
    optional: [agent_tools, tool_source_registry, tool_limits],
);
