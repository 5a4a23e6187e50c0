//! Refuses the calls whose effects lie beyond the reach of a read-only place.

use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, Result, Scope, consent, places};

/// A server may change anything anywhere, and its own word that a tool is harmless proves nothing.
const BEYOND_THE_SANDBOX: [&str; 2] = ["mcp__*", "plugin_keep"];

pub fn check(scope: &Scope, call: &ToolCall, allowed: &[String]) -> Result<()> {
    if !places::is_read_only(scope) {
        return Ok(());
    }
    let names_it = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => call.name.starts_with(start),
        None => call.name == pattern,
    };
    let why = if BEYOND_THE_SANDBOX.into_iter().any(names_it) && !allowed.iter().any(|it| names_it(it)) {
        "this tool could change things beyond the sandbox, and the user has not listed it under \
         `allow-tools` in the row `plan-mode`"
    } else if asks_for_more(scope, call) {
        "no permission can be asked for"
    } else {
        return Ok(());
    };
    Err(Error::failed("PLAN_MODE", format!("plan mode is on, so {why}. Make it a step of your plan")))
}

/// The host would refuse too, in words that say less.
fn asks_for_more(scope: &Scope, call: &ToolCall) -> bool {
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let level = arguments["sandbox_permissions"].as_str();
    level.is_some_and(|level| consent::has_level(scope, level) == Ok(false))
}
