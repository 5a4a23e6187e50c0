//! The command line of `tenon run`.

use lexopt::prelude::*;
use tenon_app::flags;
use tenon_sdk::types::AgentOptions;

pub enum Command {
    Help,
    /// With no task, it comes from standard input.
    Run {
        options: AgentOptions,
        task: Option<String>,
        images: Vec<String>,
    },
}

/// Answers even for arguments that do not parse, whose error is then a JSON line too.
pub fn wants_json(arguments: &[String]) -> bool {
    arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json")
}

pub fn parse(arguments: Vec<String>) -> Result<Command, lexopt::Error> {
    let mut options = flags::defaults();
    let (mut words, mut images) = (Vec::new(), Vec::new());
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Command::Help),
            Long("json") => {}
            Long("image") => images.push(parser.value()?.string()?),
            Long(name) => flags::apply(String::from(name), &mut parser, &mut options)?,
            Value(word) => words.push(word.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    let task = (!words.is_empty() && words != ["-"]).then(|| words.join(" "));
    Ok(Command::Run { options, task, images })
}
