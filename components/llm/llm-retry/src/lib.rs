//! Tries a failed model request again, waiting longer each time.

use std::hash::{BuildHasher, RandomState};

use serde_json::json;
use tenon_llm_kit::failure;
use tenon_sdk::types::{Failure, Item};
use tenon_sdk::{Plugin, Result, Scope, State, exports, session_reader, session_writer, timers};

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Policy {
    max_retries: u32,
    /// Fewer, because a server that cannot be reached is more often a wrong URL than a passing fault.
    max_connect_retries: u32,
    initial_delay_ms: u64,
    max_delay_ms: u64,
    /// A server that asks for a longer wait is not tried again.
    max_retry_after_ms: u64,
}

impl Policy {
    const DEFAULT: Self = Self {
        max_retries: 5,
        max_connect_retries: 2,
        initial_delay_ms: 500,
        max_delay_ms: 10_000,
        max_retry_after_ms: 120_000,
    };

    fn retries_for(&self, failure: &Failure) -> u32 {
        match failure.code.as_str() {
            _ if !failure.retryable => 0,
            "UNREACHABLE" => self.max_connect_retries.min(self.max_retries),
            _ => self.max_retries,
        }
    }

    fn delay_ms(&self, failure: &Failure, retry: u32) -> Option<u64> {
        if let Some(asked) = failure.retry_after_ms {
            return (asked <= self.max_retry_after_ms).then_some(asked);
        }
        let doubled = self.initial_delay_ms.saturating_mul(2u64.saturating_pow(retry.saturating_sub(1)));
        let delay = doubled.min(self.max_delay_ms);
        // Up to a tenth less, so that agents that failed together do not return together.
        Some(delay - RandomState::new().hash_one(retry) % (delay / 10 + 1))
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static POLICY: State<Policy> = State::new(Policy::DEFAULT);

struct Retry;

impl Plugin for Retry {
    type Config = Policy;

    async fn activate(policy: Policy) -> Result<()> {
        POLICY.set(policy);
        Ok(())
    }
}

impl exports::request_error::Guest for Retry {
    async fn should_retry(
        scope: &Scope,
        provider: String,
        failure: Failure,
        attempt: u32,
    ) -> Result<Option<bool>> {
        let policy = POLICY.get();
        let max_retries = policy.retries_for(&failure);
        // Giving no answer leaves the failure to listeners that know another cure.
        let Some(delay_ms) = policy.delay_ms(&failure, attempt).filter(|_| attempt <= max_retries) else {
            return Ok(None);
        };
        let position = session_reader::current(scope).await?.position;
        let data = json!({
            "turn": position.turn,
            "step": position.step,
            "provider": provider,
            "retry": attempt,
            "maxRetries": max_retries,
            "delayMs": delay_ms,
            "failure": failure::to_json(&failure),
        });
        session_writer::append(scope, vec![Item::event("llm/retry", data)], false).await?;
        timers::sleep(scope, delay_ms).await?;
        Ok(Some(true))
    }
}

tenon_sdk::plugin!(Retry, exports: [request_error]);
