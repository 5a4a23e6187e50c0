//! Reading a tool call.

use serde::de::DeserializeOwned;
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, Result, Scope, consent};

/// For a plugin that exports `tool` itself. The error is the one that a `Tool` gives.
pub fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T> {
    serde_json::from_str(&call.arguments).map_err(|error| {
        Error::failed("INVALID_ARGS", format!("invalid arguments for `{}`: {error}", call.name))
    })
}

/// Whether the arguments ask for a permission that the scope lacks.
pub fn asks_for_more(scope: &Scope, arguments: &Value) -> bool {
    let level = arguments["sandbox_permissions"].as_str();
    level.is_some_and(|level| consent::has_level(scope, level) == Ok(false))
}

/// Each pattern is a tool's name, or the start of one and a `*`.
pub fn is_among(tool: &str, patterns: &[impl AsRef<str>]) -> bool {
    patterns.iter().map(AsRef::as_ref).any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => tool.starts_with(start),
        None => tool == pattern,
    })
}
