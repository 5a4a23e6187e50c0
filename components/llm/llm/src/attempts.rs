//! One attempt at a logged request, and whether another follows.

use std::rc::Rc;

use tenon_llm_kit::failure;
use tenon_sdk::types::{Dispatch, FailedAttempt, Outcome};
use tenon_sdk::{Error, Result, Scope, State, llm_adapter, llm_stream, request_error};

use crate::providers;

/// The dispatches that are logged and not yet sent, each with its agent's place.
static LOGGED: State<Vec<(u64, Rc<Dispatch>)>> = State::new(Vec::new());

/// Passes a logged dispatch through `llm-stream`, which ends in [`deliver`].
pub async fn send(scope: &Scope, dispatch: Dispatch) -> Outcome {
    let kept = Rc::new(dispatch.clone());
    LOGGED.with(|logged| logged.push((scope.place(), kept.clone())));
    let outcome = llm_stream::attempt(scope, dispatch).await;
    LOGGED.with(|logged| logged.retain(|(_, other)| !Rc::ptr_eq(other, &kept)));
    outcome.unwrap_or_else(|error| failure::outcome(failure::of_error(error)))
}

pub async fn deliver(scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
    if !claim(scope, &dispatch) {
        let message = "a listener of `llm-stream` changed or repeated the logged request; \
                       change it in `agent-request`, and repeat it from `request-error`";
        return Err(Error::failed("UNLOGGED_REQUEST", message));
    }
    let adapter = providers::named(scope, &dispatch.provider)?;
    llm_adapter::send(&adapter.owner, scope, dispatch).await
}

fn claim(scope: &Scope, dispatch: &Dispatch) -> bool {
    let place = scope.place();
    LOGGED.with(|logged| {
        let found = logged.iter().position(|(owner, logged)| *owner == place && **logged == *dispatch);
        found.map(|index| logged.swap_remove(index)).is_some()
    })
}

pub async fn should_retry(
    scope: &Scope,
    provider: &str,
    failed: &FailedAttempt,
    attempt: u32,
) -> Result<bool> {
    match request_error::should_retry(scope, provider.into(), failed.failure.clone(), attempt).await {
        Ok(verdict) => Ok(verdict == Some(true)),
        Err(Error::Cancelled) => Err(Error::Cancelled),
        Err(error) => {
            tenon_sdk::warn!("the request was not tried again: {error}");
            Ok(false)
        }
    }
}

pub fn give_up(provider: &str, mut failed: FailedAttempt, attempts: u32) -> Outcome {
    let tries = if attempts > 1 { format!(" (tried {attempts} times)") } else { String::new() };
    failed.failure.message = format!("{provider}: {}{tries}", failed.failure.message);
    Outcome::Failed(failed)
}
