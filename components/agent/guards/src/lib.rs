//! Ends tool calls that take too long, and turns that repeat themselves.

mod repeats;
mod timeouts;

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_sdk::types::{Message, Output, Position, ToolCall};
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, pre_step};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    timeout_ms: u64,
    /// By tool, in place of `timeout_ms`.
    timeouts: BTreeMap<String, u64>,
    remind_after: u32,
    stop_after: u32,
    /// For calls whose results keep changing, as when the model waits for something.
    stop_polling_after: u32,
}

impl Config {
    /// The time-out is longer than the longest that `bash` takes, whose own keeps the output.
    const DEFAULT: Self = Self {
        timeout_ms: 900_000,
        timeouts: BTreeMap::new(),
        remind_after: 4,
        stop_after: 10,
        stop_polling_after: 100,
    };
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);

struct Guards;

// After `permissions`, so that the wait for a person is not counted against a tool.
tenon_sdk::plugin!(Guards, exports: [execute, pre_step, agent_disposed], optional: [session_reader], priority: -50);

impl Plugin for Guards {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        let invalid = |message| Err(Error::failed("INVALID_CONFIG", message));
        if config.timeouts.values().chain([&config.timeout_ms]).any(|&limit| limit == 0) {
            return invalid("a time-out is at least 1 ms");
        }
        if !(2..config.stop_after).contains(&config.remind_after)
            || config.stop_polling_after < config.stop_after
        {
            return invalid("the counts must keep 2 <= remind-after < stop-after <= stop-polling-after");
        }
        CONFIG.set(config);
        Ok(())
    }
}

impl exports::execute::Guest for Guards {
    async fn wrap(scope: &Scope, call: ToolCall) -> Result<Output> {
        timeouts::run(scope, call).await
    }
}

impl exports::pre_step::Guest for Guards {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        if position.step == 1 || messages.iter().any(|message| message.source_kind() == "user") {
            repeats::reset(scope);
        } else {
            messages.extend(repeats::review(scope).await?);
        }
        pre_step::admit(scope, position, messages).await
    }
}

impl exports::agent_disposed::Guest for Guards {
    async fn disposed(scope: &Scope) -> Result<()> {
        repeats::reset(scope);
        Ok(())
    }
}
