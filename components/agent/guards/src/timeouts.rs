//! A limit on the time that one call may take.

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::{Output, ToolCall};
use tenon_sdk::{Error, Result, Scope, TOOLS_THAT_ASK, execute, timers};

use crate::CONFIG;

pub async fn run(scope: &Scope, call: ToolCall) -> Result<Output> {
    let name = call.name.clone();
    let limit = CONFIG.with(|config| {
        let general = (!TOOLS_THAT_ASK.contains(&name.as_str())).then_some(config.timeout_ms);
        config.timeouts.get(&name).copied().or(general)
    });
    let Some(limit) = limit else { return execute::wrap(scope, call).await };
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
