//! The `web_fetch` and `web_search` tools.

mod charset;
mod download;
mod fetch;
mod markdown;
mod search;

use serde::Deserialize;
use tenon_common::calls::arguments;
use tenon_common::config::check_range;
use tenon_common::schemas::define;
use tenon_sdk::types::{Output, ToolCall};
use tenon_sdk::{Plugin, Result, Scope, State, exports, keep, plugins, tool_registry, web_search};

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
        check_range("max-bytes", config.max_bytes, Config::BYTES_RANGE)?;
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
    tool_registry::register(define::<Args>(name, description, true)).await.map(keep)
}

impl exports::tool::Guest for WebTools {
    async fn run(_: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        match call.name.as_str() {
            search::NAME => search::run(scope, arguments(&call)?).await,
            _ => fetch::run(scope, &call, arguments(&call)?).await,
        }
    }
}

/// `None` if the time runs out, which also ends all that `work` began under its scope.
async fn in_time<T>(
    scope: &Scope,
    limit_ms: u64,
    work: impl AsyncFnOnce(&Scope) -> Result<T>,
) -> Result<Option<T>> {
    let (scope, _canceller) = scope.cancellable();
    scope.within(limit_ms, work(&scope)).await?.transpose()
}
