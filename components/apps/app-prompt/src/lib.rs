//! Bare `tenon`: a plain line prompt that can answer questions.

mod commands;
mod conversation;
mod input;
mod model;
mod question;
mod screen;

use lexopt::prelude::*;
use tenon_app::{Style, flags};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{AgentOptions, Delta, Event};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, exports};

use crate::conversation::Conversation;

struct Prompt;

tenon_sdk::plugin!(Prompt, exports: [app, session_event, assistant_stream], optional: [agents, approvals, fs, llm_models]);

impl Plugin for Prompt {
    type Config = NoConfig;
}

impl exports::app::Guest for Prompt {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let (options, images) = match parse(arguments) {
            Ok(Some(parsed)) => parsed,
            Ok(None) => return screen::print(include_str!("help.txt")).await.map(|()| 0),
            Err(mistake) => return Ok(refuse(&format!("{mistake}\n  see `tenon --help`")).await),
        };
        // Piped text must never answer a question, nor can one be answered that nobody sees.
        if !(console::is_terminal(Channel::Stdin) && console::is_terminal(Channel::Stdout)) {
            return Ok(refuse(
                "the prompt needs a terminal; without one, name a command, as in `tenon run TASK`",
            )
            .await);
        }
        match Conversation::start(options, &images).await {
            Ok(conversation) => conversation.run().await,
            Err(error) => Ok(tenon_app::refuse(Style::Plain, error).await),
        }
    }
}

impl exports::session_event::Guest for Prompt {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        screen::show_events(scope, &session, &events).await
    }
}

impl exports::assistant_stream::Guest for Prompt {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        screen::show_deltas(scope, &deltas).await
    }
}

/// The options and the paths of images. `None` asks for help.
fn parse(arguments: Vec<String>) -> Result<Option<(AgentOptions, Vec<String>)>, lexopt::Error> {
    let (mut options, mut images) = (flags::defaults(), Vec::new());
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long("image") => images.push(parser.value()?.string()?),
            Long(name) => flags::apply(String::from(name), &mut parser, &mut options)?,
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Some((options, images)))
}

async fn refuse(message: &str) -> u8 {
    tenon_app::refuse(Style::Plain, Error::failed("USAGE", message)).await
}
