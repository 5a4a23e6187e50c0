//! The flags with which every app chooses its agent.

use lexopt::prelude::*;
use tenon_sdk::types::{AgentOptions, History, Route};

pub fn defaults() -> AgentOptions {
    AgentOptions { history: History::Fresh, preset: None, route: Route::default(), max_steps: None }
}

/// Applies the long flag `name`, taking any value from `parser`. An unknown flag is an error.
pub fn apply(
    name: String,
    parser: &mut lexopt::Parser,
    options: &mut AgentOptions,
) -> Result<(), lexopt::Error> {
    match name.as_str() {
        "model" => {
            let named = route(&parser.value()?.string()?)?;
            (options.route.provider, options.route.model) = (named.provider, named.model);
        }
        "effort" => options.route.reasoning_effort = Some(parser.value()?.string()?),
        "preset" => options.preset = Some(parser.value()?.string()?),
        "max-steps" => options.max_steps = Some(step_limit(&parser.value()?.string()?)?),
        "continue" | "resume" | "session-id" if options.history != History::Fresh => {
            return Err("give only one of --continue and --resume".into());
        }
        "continue" => options.history = History::Latest,
        "resume" | "session-id" => options.history = History::Resume(parser.value()?.string()?),
        _ => return Err(Long(&name).unexpected()),
    }
    Ok(())
}

/// A model's own name may hold further slashes.
pub fn route(text: &str) -> Result<Route, String> {
    match text.split_once('/') {
        Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
            Ok(Route { provider: Some(provider.into()), model: Some(model.into()), ..Route::default() })
        }
        _ => Err(format!("name the model as PROVIDER/MODEL, such as deepseek/deepseek-flash, not `{text}`")),
    }
}

fn step_limit(text: &str) -> Result<u32, String> {
    let limit = text.parse().ok().filter(|&limit| limit > 0);
    limit.ok_or_else(|| format!("--max-steps takes a whole number from 1, not `{text}`"))
}
