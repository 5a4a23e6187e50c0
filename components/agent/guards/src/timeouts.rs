//! A limit on the time that one call may take.

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::{Output, ToolCall};
use tenon_sdk::{Error, Result, Scope, execute, timers};

use crate::CONFIG;

pub async fn run(scope: &Scope, call: ToolCall) -> Result<Output> {
    let name = call.name.clone();
    let limit = CONFIG.with(|config| *config.timeouts.get(&name).unwrap_or(&config.timeout_ms));
    let (scope, canceller) = scope.cancellable();
    match select(pin!(execute::wrap(&scope, call)), pin!(timers::sleep(&scope, limit))).await {
        Either::Left((output, _)) => output,
        Either::Right((slept, running)) => {
            canceller.cancel();
            // A call that finished at the last moment is reported as what it did.
            running.await.or_else(|_| {
                slept?;
                let message = format!(
                    "`{name}` was stopped after {limit} ms, and may have run in part; ask for less at a time"
                );
                Err(Error::failed("TOOL_TIMEOUT", message))
            })
        }
    }
}
