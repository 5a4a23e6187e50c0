//! `tenon run`: one task, no questions.

mod arguments;
mod input;
mod schema;
mod task;

use serde::Deserialize;
use tenon_app::Style;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{Event, Output, ToolCall};
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, plugins};

use crate::arguments::Command;
use crate::task::Task;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    /// By default, progress shows when standard error is a terminal.
    progress: Option<bool>,
}

static PROGRESS: State<Option<bool>> = State::new(None);

struct Headless;

tenon_sdk::plugin!(Headless, exports: [app, session_event, tool], optional: [agents, agent_tools, fs, tools]);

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
            Ok(Command::Run(options, request)) => {
                tenon_app::run_task(style, options, Task::prepare(request)).await
            }
            Ok(Command::Help) => tenon_app::print(include_str!("help.txt")).await.map(|()| 0)?,
            Err(mistake) => tenon_app::refuse(style, usage(mistake)).await,
        })
    }
}

impl exports::session_event::Guest for Headless {
    async fn appended(_scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        tenon_app::observe(&session, &events).await
    }
}

impl exports::tool::Guest for Headless {
    async fn run(_owner: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        schema::record(scope, call)
    }
}

fn usage(mistake: impl std::fmt::Display) -> Error {
    Error::failed("USAGE", format!("{mistake}\n  see `tenon run --help`"))
}
