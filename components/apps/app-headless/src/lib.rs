//! `tenon run`: one task, no questions.

mod arguments;

use serde::Deserialize;
use tenon_app::{Attachments, Style};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::Event;
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports};

use crate::arguments::Command;

const MAX_TASK_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    /// By default, progress shows when standard error is a terminal.
    progress: Option<bool>,
}

static PROGRESS: State<Option<bool>> = State::new(None);

struct Headless;

tenon_sdk::plugin!(Headless, exports: [app, session_event], optional: [agents, fs]);

impl Plugin for Headless {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        PROGRESS.set(config.progress);
        Ok(())
    }
}

impl exports::app::Guest for Headless {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let style = if arguments::wants_json(&arguments) {
            Style::Json
        } else if PROGRESS.get().unwrap_or_else(|| console::is_terminal(Channel::Stderr)) {
            Style::Progress
        } else {
            Style::Plain
        };
        Ok(match arguments::parse(arguments) {
            Ok(Command::Run { options, task, images }) => {
                let message = async { Ok(Attachments::of(&images).await?.with_text(task_text(task).await?)) };
                tenon_app::run_message(style, options, message).await
            }
            Ok(Command::Help) => match console::write(Channel::Stdout, include_str!("help.txt").into()).await
            {
                Err(error) if error.code() != "CLOSED" => return Err(error),
                _ => 0,
            },
            Err(mistake) => tenon_app::refuse(style, usage(mistake)).await,
        })
    }
}

impl exports::session_event::Guest for Headless {
    async fn appended(_scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        tenon_app::observe(&session, &events).await
    }
}

async fn task_text(given: Option<String>) -> Result<String> {
    let task = match given {
        Some(task) => task,
        None => standard_input().await?,
    };
    if task.trim().is_empty() {
        return Err(usage("the task is empty; give it as an argument or on standard input"));
    }
    Ok(task)
}

async fn standard_input() -> Result<String> {
    if console::is_terminal(Channel::Stdin) {
        console::write(Channel::Stderr, "Type the task, then Ctrl-D on a line of its own.\n".into()).await?;
    }
    let mut bytes = Vec::new();
    loop {
        let more = console::read().await?;
        if more.is_empty() {
            break;
        }
        bytes.extend(more);
        if bytes.len() > MAX_TASK_BYTES {
            let limit = MAX_TASK_BYTES >> 20;
            return Err(usage(format!(
                "the task is over {limit} MiB; save it as a file for the agent to read"
            )));
        }
    }
    let text = String::from_utf8(bytes).map_err(|_| usage("standard input is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end_matches('\n').into())
}

fn usage(mistake: impl std::fmt::Display) -> Error {
    Error::failed("USAGE", format!("{mistake}\n  see `tenon run --help`"))
}
