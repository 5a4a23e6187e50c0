//! The parts of a request that come before its messages.

use serde_json::{Value, json};
use tenon_sdk::http::Request;
use tenon_sdk::types::{Dispatch, ToolSchema};

use crate::config::{Config, Dialect};

const IDLE_TIMEOUT_MS: u64 = 300_000;

pub fn head(config: &Config) -> Request {
    let headers = [
        ("content-type", "application/json"),
        ("accept", "text/event-stream"),
        ("anthropic-version", "2023-06-01"),
    ];
    Request {
        method: "POST".into(),
        url: config.url(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        idle_timeout_ms: config.idle_timeout_ms.unwrap_or(IDLE_TIMEOUT_MS),
    }
}

/// The start of the body: an object that is left open for the transcript's fields.
pub fn opening(config: &Config, dispatch: &Dispatch) -> String {
    let mut body = settings(config, dispatch).to_string();
    body.pop();
    if !dispatch.tools.is_empty() {
        let tools: Vec<_> = dispatch.tools.iter().map(tool).collect();
        body += &format!(r#","tools":[{}]"#, tools.join(","));
    }
    body + ","
}

/// `llm` has parsed the schema in order to log it, so it goes in as it is.
fn tool(ToolSchema { name, description, parameters }: &ToolSchema) -> String {
    format!(r#"{{"name":{},"description":{},"input_schema":{parameters}}}"#, json!(name), json!(description))
}

fn settings(config: &Config, dispatch: &Dispatch) -> Value {
    let (default_max_tokens, thinking) = match config.dialect {
        Dialect::DeepSeek => (256_000, Some(json!({ "type": "enabled" }))),
        Dialect::Anthropic if predates_adaptive_thinking(&dispatch.model) => (32_000, None),
        Dialect::Anthropic => (32_000, Some(json!({ "type": "adaptive", "display": "summarized" }))),
    };
    let max_tokens = dispatch.max_tokens.or(config.max_tokens).unwrap_or(default_max_tokens);
    let mut settings = json!({ "model": dispatch.model, "max_tokens": max_tokens, "stream": true });
    match (thinking, dispatch.reasoning_effort.as_deref().or(config.reasoning_effort.as_deref())) {
        (None, _) => {}
        (Some(_), Some("off" | "none")) => settings["thinking"] = json!({ "type": "disabled" }),
        (Some(thinking), effort) => {
            settings["thinking"] = thinking;
            if let Some(effort) = effort {
                settings["output_config"] = json!({ "effort": effort });
            }
        }
    }
    if config.dialect == Dialect::Anthropic {
        // At the top level the breakpoint follows the last message, so no earlier byte has to move.
        settings["cache_control"] = json!({ "type": "ephemeral" });
    }
    settings
}

/// Reads the version in a name such as `claude-haiku-4-5-20251001`.
fn predates_adaptive_thinking(model: &str) -> bool {
    let mut numbers = model.split(['-', '.']).filter_map(|part| part.parse::<u8>().ok());
    numbers.next().is_some_and(|major| (major, numbers.next().unwrap_or(0)) < (4, 6))
}
