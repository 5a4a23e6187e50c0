//! Decides whether a call runs, and with which permissions: by the user's rules, or by asking.

mod approval;
mod command;
mod origins;
mod request;
mod rules;
mod saved;

use std::rc::Rc;

use tenon_sdk::types::{Output, ToolCall};
use tenon_sdk::{Error, Plugin, Result, Scope, State, execute, exports};

use crate::request::{Request, Target};
use crate::rules::{Config, Rules};

static RULES: State<Option<Rc<Rules>>> = State::new(None);

struct Permissions;

tenon_sdk::plugin!(
    Permissions,
    exports: [tool_guard, execute, agent_disposed, approvals, origin_approval],
    optional: [origin_approval, session_writer],
    priority: -100,
);

impl Plugin for Permissions {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        RULES.set(Some(Rc::new(Rules::new(config)?)));
        Ok(())
    }
}

fn rules() -> Result<Rc<Rules>> {
    RULES.get().ok_or_else(|| Error::Unavailable("the permission rules are not loaded".into()))
}

fn denied_by(rule: impl std::fmt::Display) -> Error {
    let message = format!("the user's rules deny it ({rule}). Do not look for another way to do the same");
    Error::failed("RULE_DENIED", message)
}

impl exports::tool_guard::Guest for Permissions {
    async fn check(scope: &Scope, call: ToolCall) -> Result<()> {
        let rules = rules()?;
        if rules.deny.is_empty() {
            return Ok(());
        }
        let request = Request::of(scope, &call)?;
        match rules.deny.iter().find(|rule| rule.catches(scope, &request)) {
            Some(rule) => Err(denied_by(rule)),
            None => Ok(()),
        }
    }
}

impl exports::execute::Guest for Permissions {
    async fn wrap(scope: &Scope, call: ToolCall) -> Result<Output> {
        let rules = rules()?;
        // The pipeline has written the arguments out afresh, so no escape can disguise the name.
        if rules.ask.is_empty() && !call.arguments.contains(request::LEVEL_ARGUMENT) {
            return execute::wrap(scope, call).await;
        }
        let request = Request::of(scope, &call)?;
        let must_ask = rules.ask.iter().any(|rule| rule.catches(scope, &request));
        if !must_ask && request.raise.is_none() {
            return execute::wrap(scope, call).await;
        }
        let by_rule = !must_ask && rules.cover(&request);
        let (permitted, _canceller) = approval::obtain(scope, &call.id, &request, by_rule).await?;
        // A person takes a while to answer, and a command in the background can move a link meanwhile.
        if Request::of(scope, &call)? != request {
            return Err(Error::failed("APPROVAL_STALE", "the path changed while it was being approved"));
        }
        match (&request.target, &request.raise) {
            (Target::File { path, .. }, Some(level)) => {
                execute::wrap(&only(&permitted, path, level)?, call).await
            }
            _ => execute::wrap(&permitted, call).await,
        }
    }
}

/// The tool resolves the path once more, by when a link may have moved again.
fn only(permitted: &Scope, path: &String, level: &str) -> Result<Scope> {
    let scope = permitted.narrow(std::slice::from_ref(path), false);
    let roots = scope.ceiling().writable;
    if roots.is_empty() || roots.iter().any(|root| root != path) {
        return Err(Error::failed(
            "FS_SANDBOX_DENIED",
            format!("{path} cannot be written even with {level}"),
        ));
    }
    Ok(scope)
}

impl exports::agent_disposed::Guest for Permissions {
    async fn disposed(scope: &Scope) -> Result<()> {
        approval::end_session(scope);
        origins::end_session(scope);
        Ok(())
    }
}

impl exports::approvals::Guest for Permissions {
    async fn saved(scope: &Scope) -> Result<Vec<String>> {
        saved::list(scope).await
    }

    async fn forget(scope: &Scope, description: String) -> Result<()> {
        saved::forget(scope, description).await
    }
}
