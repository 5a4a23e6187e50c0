//! Refuses the calls whose effects lie beyond the reach of a read-only place.

use tenon_common::calls::{asks_for_more, is_among};
use tenon_sdk::serde_json;
use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, Result, Scope, places};

/// A server may change anything anywhere, and its own word that a tool is harmless proves nothing.
const BEYOND_THE_SANDBOX: [&str; 2] = ["mcp__*", "plugin_keep"];

pub fn check(scope: &Scope, call: &ToolCall, allowed: &[String]) -> Result<()> {
    if !places::is_read_only(scope) {
        return Ok(());
    }
    let arguments = || serde_json::from_str(&call.arguments).unwrap_or_default();
    let why = if is_among(&call.name, &BEYOND_THE_SANDBOX) && !is_among(&call.name, allowed) {
        "this tool could change things beyond the sandbox, and the user has not listed it under \
         `allow-tools` in the row `plan-mode`"
    } else if asks_for_more(scope, &arguments()) {
        // The host would refuse too, in words that say less.
        "no permission can be asked for"
    } else {
        return Ok(());
    };
    Err(Error::failed("PLAN_MODE", format!("plan mode is on, so {why}. Make it a step of your plan")))
}
