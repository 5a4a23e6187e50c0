//! The flags with which every app chooses its agent.

use lexopt::prelude::*;
use tenon_sdk::types::{AgentOptions, History, Route};

pub fn defaults() -> AgentOptions {
    AgentOptions { history: History::Fresh, preset: None, route: Route::default(), max_steps: None }
}

pub const CONVERSATION_HELP: &str = include_str!("conversation.txt");

/// The arguments of bare `tenon`: the options and the paths of images. `None` asks for help.
pub fn of_conversation(arguments: Vec<String>) -> tenon_sdk::Result<Option<(AgentOptions, Vec<String>)>> {
    let parse = || {
        let (mut options, mut images) = (defaults(), Vec::new());
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => return Ok(None),
                Long("image") => images.push(parser.value()?.string()?),
                Long(name) => apply(String::from(name), &mut parser, &mut options)?,
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(Some((options, images)))
    };
    parse().map_err(|mistake| tenon_sdk::Error::failed("USAGE", format!("{mistake}\n  see `tenon --help`")))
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
