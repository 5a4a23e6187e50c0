//! Bare `tenon`: the terminal UI.
//!
//! Keys, the session's events and the flows in `dialogs` all change one [`ui::Ui`], and `screen` draws it.

mod commands;
mod conversation;
mod dialogs;
mod draw;
mod input;
mod screen;
mod session;
mod shell;
mod show;
mod ui;

use tenon_app::view::Prices;
use tenon_app::{Attachments, Outcome, Style, flags};
use tenon_sdk::console;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::types::{AgentOptions, Delta, Event};
use tenon_sdk::{Error, Plugin, Result, Scope, exports, spawn_local};

use crate::screen::Screen;

struct App;

tenon_sdk::plugin!(
    App,
    exports: [app, session_event, assistant_stream, tool_progress],
    optional: [
        agents, approvals, fs, llm_aside, llm_models, question_desk, session_archive, session_keeper, session_query,
        shell
    ],
);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    prices: Prices,
    /// Stops the bell that says a question is waiting.
    #[serde(default)]
    silent: bool,
}

impl Plugin for App {
    type Config = Config;

    async fn activate(Config { prices, silent }: Config) -> Result<()> {
        ui::with(|ui| (ui.prices, ui.is_silent) = (prices, silent));
        Ok(())
    }
}

impl exports::app::Guest for App {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let outcome = match flags::of_conversation(arguments) {
            Ok(Some((options, images))) => run(options, &images).await,
            Ok(None) => tenon_app::print(flags::CONVERSATION_HELP).await.map(|()| 0),
            Err(error) => Err(error),
        };
        match outcome {
            Ok(code) => Ok(code),
            Err(error) => Ok(tenon_app::refuse(Style::Plain, error).await),
        }
    }
}

/// Returns the exit code. The host restores the terminal when this plugin goes.
async fn run(options: AgentOptions, images: &[String]) -> Result<u8> {
    let attachments = Attachments::of(images).await?;
    let terminal = console::take_terminal().map_err(|error| {
        Error::failed("USAGE", format!("{error}\n  use `tenon --profile plain`, or `tenon run TASK`"))
    })?;
    let (quit, quitting) = oneshot::channel();
    ui::with(|ui| {
        (ui.quit, ui.attachments) = (Some(quit), attachments);
        ui.transcript.add(show::entry::Entry::Banner(show::workspace()));
    });
    let screen = Screen::start(terminal).await;
    spawn_local(input::listen(screen.clone()));
    spawn_local(input::await_signals());
    ui::spawn(dialogs::consent::attend());
    ui::spawn(dialogs::questions::attend());
    spawn_local(async {
        if let Err(error) = dialogs::setup::start(options).await {
            ui::quit(Err(error));
        }
    });

    let ending = quitting.await.unwrap_or(Ok(0));
    if let Some(id) = session::close().await {
        ui::say(format!("To go on later: tenon --resume {id}"));
    }
    if let Err(error) = &ending {
        ui::complain(error);
    }
    screen.finish().await;
    Ok(ending.unwrap_or_else(|error| Outcome::not_started(error).exit_code))
}

impl exports::session_event::Guest for App {
    async fn appended(_: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        session::observe(session, events);
        Ok(())
    }
}

impl exports::assistant_stream::Guest for App {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        if session::is_at(scope) {
            ui::with(|ui| ui.transcript.stream(deltas));
        }
        Ok(())
    }
}

impl exports::tool_progress::Guest for App {
    async fn printed(scope: &Scope, call_id: String, text: String) -> Result<()> {
        if session::is_at(scope) {
            ui::with(|ui| ui.transcript.printed(&call_id, &text));
        }
        Ok(())
    }
}
