//! The command line of `tenon run`.

use lexopt::prelude::*;
use tenon_app::flags;
use tenon_sdk::types::AgentOptions;

pub enum Command {
    Help,
    Run(AgentOptions, Request),
}

pub struct Request {
    /// With none, the task comes from standard input.
    pub words: Option<String>,
    /// A `-` stood before or after them.
    pub reads_input: bool,
    pub images: Vec<String>,
    pub schema: Option<String>,
}

/// Answers even for arguments that do not parse, whose error is then a JSON line too.
pub fn wants_json(arguments: &[String]) -> bool {
    arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json")
}

pub fn parse(arguments: Vec<String>) -> Result<Command, lexopt::Error> {
    let mut options = flags::defaults();
    let (mut words, mut images, mut schema) = (Vec::new(), Vec::new(), None);
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Command::Help),
            Long("json") => {}
            Long("image") => images.push(parser.value()?.string()?),
            Long("output-schema") => schema = Some(parser.value()?.string()?),
            Long(name) => flags::apply(String::from(name), &mut parser, &mut options)?,
            Value(word) => words.push(word.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    let (words, reads_input) = match &words[..] {
        [rest @ .., dash] | [dash, rest @ ..] if dash == "-" => (rest, true),
        all => (all, false),
    };
    let words = (!words.is_empty()).then(|| words.join(" "));
    Ok(Command::Run(options, Request { words, reads_input, images, schema }))
}
