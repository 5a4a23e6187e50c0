//! Gets a person's consent to a call, given now or beforehand, and logs it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tenon_sdk::consent::{self, Answer, Permit};
use tenon_sdk::types::Item;
use tenon_sdk::{Error, PerAgent, Result, Scope, session_writer};

use crate::request::Request;
use crate::saved;

/// Kept in memory alone: what a log says was allowed confers nothing.
static FOR_SESSION: PerAgent<BTreeSet<String>> = PerAgent::new();

pub fn end_session(scope: &Scope) {
    FOR_SESSION.remove(scope);
}

pub async fn obtain(scope: &Scope, call_id: &str, request: &Request, by_rule: bool) -> Result<Permit> {
    if request.raise.is_some() && request.reason.is_none() {
        let message = "`sandbox_permissions` needs a `justification` that tells the user why";
        return Err(Error::failed("INVALID_ARGS", message));
    }
    let id = format!("approval-{call_id}");
    let asked = json!({
        "id": id,
        "toolName": request.tool,
        "callId": call_id,
        "reason": request.reason,
        "subject": request.subject(),
        "permission": request.raise,
    });
    log(scope, "approval/asked", asked).await?;
    let (outcome, permit) = decide(scope, request, by_rule).await;
    log(scope, "approval/decided", json!({ "id": id, "outcome": outcome })).await?;
    permit
}

/// The outcome for the log, and the permit or the refusal that the model reads.
async fn decide(scope: &Scope, request: &Request, by_rule: bool) -> (&'static str, Result<Permit>) {
    let (wish, description) = (request.wish(), request.description());
    let standing = if by_rule { Some("allowed-by-rule") } else { remembered(scope, &description).await };
    if let Some(outcome) = standing
        && let Ok(Some(permit)) = consent::assume(scope, &wish)
    {
        return (outcome, Ok(permit));
    }
    match consent::ask(scope, wish).await {
        Ok((Some(answer), Some(permit))) => (remember(scope, answer, description).await, Ok(permit)),
        Ok((Some(_), None)) => {
            let message = "the user refused this call. Do not try it another way; go on without it, or ask what they want";
            ("rejected", Err(Error::failed("APPROVAL_REJECTED", message)))
        }
        Ok((None, _)) => {
            let message = "this call needs the user's approval, and there is nobody to ask, so it was not run. \
                Go on without it, and say what is left: the user can allow it with a rule or --permission, or run `tenon` to be asked";
            ("unavailable", Err(Error::failed("APPROVAL_UNAVAILABLE", message)))
        }
        Err(Error::Cancelled) => ("cancelled", Err(Error::Cancelled)),
        Err(error) => ("unavailable", Err(error)),
    }
}

async fn remembered(scope: &Scope, description: &String) -> Option<&'static str> {
    if FOR_SESSION.with(scope, |allowed| allowed.contains(description)) {
        return Some("allowed-by-session");
    }
    let saved = saved::list(scope)
        .await
        .inspect_err(|error| tenon_sdk::warn!("saved approvals are ignored: {error}"));
    saved.ok()?.contains(description).then_some("allowed-by-saved")
}

async fn remember(scope: &Scope, answer: Answer, description: String) -> &'static str {
    if answer == Answer::Once {
        return "allowed-once";
    }
    if answer == Answer::Always {
        match saved::add(scope, description.clone()).await {
            Ok(()) => return "allowed-always",
            Err(error) => tenon_sdk::warn!("the approval was not saved, and lasts for this session: {error}"),
        }
    }
    FOR_SESSION.with(scope, |allowed| allowed.insert(description));
    "allowed-session"
}

/// Synced, so that no approved call runs without its record.
async fn log(scope: &Scope, kind: &str, data: Value) -> Result<()> {
    session_writer::append(scope, vec![Item::event(kind, data)], true).await
}
