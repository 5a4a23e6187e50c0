//! The command line of `tenon run`.

use lexopt::prelude::*;
use tenon_sdk::types::{AgentOptions, History, Route};

pub enum Command {
    Help,
    /// With no task, it comes from standard input.
    Run {
        options: AgentOptions,
        task: Option<String>,
    },
}

/// Answers even for arguments that do not parse, whose error is then a JSON line too.
pub fn wants_json(arguments: &[String]) -> bool {
    arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json")
}

pub fn parse(arguments: Vec<String>) -> Result<Command, lexopt::Error> {
    let mut options =
        AgentOptions { history: History::Fresh, preset: None, route: Route::default(), max_steps: None };
    let mut words = Vec::new();
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Command::Help),
            Long("json") => {}
            Long("model") => options.route = route(&parser.value()?.string()?)?,
            Long("preset") => options.preset = Some(parser.value()?.string()?),
            Long("max-steps") => options.max_steps = Some(step_limit(&parser.value()?.string()?)?),
            Long("continue" | "resume" | "session-id") if options.history != History::Fresh => {
                return Err("give only one of --continue and --resume".into());
            }
            Long("continue") => options.history = History::Latest,
            Long("resume" | "session-id") => options.history = History::Resume(parser.value()?.string()?),
            Value(word) => words.push(word.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    let task = (!words.is_empty() && words != ["-"]).then(|| words.join(" "));
    Ok(Command::Run { options, task })
}

/// A model's own name may hold further slashes.
fn route(text: &str) -> Result<Route, String> {
    match text.split_once('/') {
        Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
            Ok(Route { provider: Some(provider.into()), model: Some(model.into()), ..Route::default() })
        }
        _ => Err(format!("--model takes PROVIDER/MODEL, such as deepseek/deepseek-flash, not `{text}`")),
    }
}

fn step_limit(text: &str) -> Result<u32, String> {
    let limit = text.parse().ok().filter(|&limit| limit > 0);
    limit.ok_or_else(|| format!("--max-steps takes a whole number from 1, not `{text}`"))
}
