//! The `web_fetch` and `web_search` tools.

mod charset;
mod download;
mod fetch;
mod markdown;
mod search;

use std::pin::pin;

use serde::Deserialize;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::{Definition, Output, ToolCall, ToolSchema};
use tenon_sdk::{
    Error, Plugin, Result, Scope, State, exports, keep, plugins, schema_of, serde_json, timers,
    tool_registry, web_search,
};

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// Of one response. The rest is not downloaded.
    max_bytes: usize,
    /// For a fetch with its redirects, without the wait for a person's answer.
    fetch_timeout_ms: u64,
    search_timeout_ms: u64,
}

impl Config {
    const DEFAULT: Self = Self { max_bytes: 5 << 20, fetch_timeout_ms: 30_000, search_timeout_ms: 60_000 };
    const BYTES_RANGE: std::ops::RangeInclusive<usize> = 1024..=5 << 20;
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);

struct WebTools;

tenon_sdk::plugin!(WebTools, exports: [tool], optional: [web_search, origin_approval]);

impl Plugin for WebTools {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        if !Config::BYTES_RANGE.contains(&config.max_bytes) {
            let (least, most) = Config::BYTES_RANGE.into_inner();
            return Err(Error::failed(
                "INVALID_CONFIG",
                format!("`max-bytes` must be from {least} to {most}"),
            ));
        }
        CONFIG.set(config);
        offer::<fetch::Args>(fetch::NAME, fetch::DESCRIPTION).await?;
        match web_search::ready().await {
            Ok(()) => offer::<search::Args>(search::NAME, search::DESCRIPTION).await?,
            Err(error) => tenon_sdk::info!("`{}` is not offered: {error}", search::NAME),
        }
        Ok(())
    }
}

async fn offer<Args: schemars::JsonSchema>(name: &str, description: &str) -> Result<()> {
    let schema =
        ToolSchema { name: name.into(), description: description.into(), parameters: schema_of::<Args>() };
    tool_registry::register(Definition { schema, concurrent: true }).await.map(keep)
}

impl exports::tool::Guest for WebTools {
    async fn run(_: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        let invalid = |error: serde_json::Error| Error::failed("INVALID_ARGS", error.to_string());
        match call.name.as_str() {
            search::NAME => search::run(scope, serde_json::from_str(&call.arguments).map_err(invalid)?).await,
            _ => fetch::run(scope, &call, serde_json::from_str(&call.arguments).map_err(invalid)?).await,
        }
    }
}

/// `None` if the time runs out, which also ends all that `work` began under its scope.
async fn within<T>(
    scope: &Scope,
    limit_ms: u64,
    work: impl AsyncFnOnce(&Scope) -> Result<T>,
) -> Result<Option<T>> {
    let (scope, _canceller) = scope.cancellable();
    match select(pin!(work(&scope)), pin!(timers::sleep(&scope, limit_ms))).await {
        Either::Left((done, _)) => done.map(Some),
        Either::Right((slept, _)) => slept.map(|()| None),
    }
}
