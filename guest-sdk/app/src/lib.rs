//! Runs one task on a new or resumed agent and shows it on the console. An app calls [`run`] from its
//! `main`, and [`observe`] from its `session-event` listener.

mod attachments;
pub mod commands;
mod escape;
pub mod flags;
mod happening;
pub mod json;
mod outcome;
pub mod progress;
pub mod view;
pub mod workspace;

use std::pin::pin;
use std::rc::Rc;

use tenon_sdk::agents::{self, Agent};
use tenon_sdk::console::{self, Channel, Signal};
use tenon_sdk::futures::future::{Either, pending, select};
use tenon_sdk::types::{AgentOptions, Delivery, Event, Message, TurnEnd};
use tenon_sdk::{Error, Result, State};

pub use crate::attachments::Attachments;
pub use crate::escape::{glimpse, json_line, printable};
pub use crate::happening::Happening;
pub use crate::outcome::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// The answer on standard output; retries and errors on standard error.
    Plain,
    /// As `Plain`, with a line on standard error for each tool call.
    Progress,
    /// One JSON object a line on standard output.
    Json,
}

/// The task that is being shown.
struct Watched {
    agent: Agent,
    session: String,
    style: Style,
    json: State<json::Lines>,
    answer: State<String>,
    reader_left: State<bool>,
}

static WATCHED: State<Option<Rc<Watched>>> = State::new(None);

/// Returns the exit code. `task` is a future so that a signal can end the wait for standard input.
pub async fn run(style: Style, options: AgentOptions, task: impl Future<Output = Result<String>>) -> u8 {
    run_message(style, options, async { Ok(Message::user("user", task.await?)) }).await
}

/// As [`run`], for a task that is more than text.
pub async fn run_message(
    style: Style,
    options: AgentOptions,
    task: impl Future<Output = Result<Message>>,
) -> u8 {
    let outcome = perform(style, options, task).await.unwrap_or_else(Outcome::failed);
    let watched = WATCHED.with(Option::take);
    if watched.as_ref().is_some_and(|watched| watched.reader_left.get()) {
        return outcome.exit_code;
    }
    outcome.report(style, &watched.map(|watched| watched.answer.get()).unwrap_or_default()).await
}

/// Reports bad usage or configuration, and returns its exit code.
pub async fn refuse(style: Style, error: Error) -> u8 {
    Outcome::not_started(error).report(style, "").await
}

/// Shows what was appended to a session, if it is the one that [`run`] is running.
pub async fn observe(session: &str, events: &[Event]) -> Result<()> {
    let Some(watched) = WATCHED.get().filter(|watched| watched.session == session) else { return Ok(()) };
    let (mut lines, mut remarks) = (String::new(), String::new());
    for happening in events.iter().filter_map(|event| Happening::of(event, watched.style)) {
        if let Happening::Replied { reply, .. } = &happening {
            watched.answer.set(reply.text());
        }
        remarks += &progress::warning(&happening);
        match watched.style {
            Style::Json => lines += &watched.json.with(|json| json.of(&happening)),
            Style::Progress => remarks += &progress::work(&happening),
            Style::Plain => {}
        }
    }
    if !lines.is_empty() {
        watched.print(lines).await?;
    }
    if !remarks.is_empty() {
        console::write(Channel::Stderr, remarks).await?;
    }
    Ok(())
}

async fn perform(
    style: Style,
    options: AgentOptions,
    task: impl Future<Output = Result<Message>>,
) -> Result<Outcome> {
    let mut signal = pin!(next_signal());
    let starting = pin!(async { Ok((task.await?, agents::start(options).await?)) });
    let (task, agent) = match select(&mut signal, starting).await {
        Either::Left((signal, _)) => return Ok(Outcome::signalled(signal)),
        Either::Right((Err(error), _)) => return Ok(Outcome::not_started(error)),
        Either::Right((Ok(started), _)) => started,
    };

    let watched = Rc::new(Watched {
        session: agent.id().await?,
        agent,
        style,
        json: State::new(json::Lines::default()),
        answer: State::new(String::new()),
        reader_left: State::new(false),
    });
    WATCHED.set(Some(watched.clone()));
    if style == Style::Json {
        watched.print(json::session(&watched.session, &watched.agent.workspace().await?)).await?;
    }

    match select(signal, pin!(watched.carry_out(task))).await {
        Either::Right((end, _)) => Ok(Outcome::of_turn(end?)),
        // Nothing waits for a second signal, so that one ends the process at once.
        Either::Left((signal, idle)) => {
            watched.agent.cancel(outcome::name_of(signal).into()).await?;
            idle.await.ok();
            Ok(Outcome::signalled(signal))
        }
    }
}

/// Never returns where signals cannot be awaited.
async fn next_signal() -> Signal {
    match console::next_signal().await {
        Ok(signal) => signal,
        Err(_) => pending().await,
    }
}

impl Watched {
    async fn carry_out(&self, task: Message) -> Result<Option<TurnEnd>> {
        if let Some(line) = Some(task.text()).filter(|text| text.starts_with('/'))
            && let Some(said) = self.agent.run_command(line).await?
        {
            self.answer.set(said);
            return Ok(Some(TurnEnd::Completed));
        }
        self.agent.send(task, Delivery::FollowUp).await?;
        self.agent.idle().await
    }

    async fn print(&self, text: String) -> Result<()> {
        match console::write(Channel::Stdout, text).await {
            // As after `| head -1`: nobody follows the work any longer, so it stops.
            Err(error) if error.code() == "CLOSED" => {
                self.reader_left.set(true);
                self.agent.cancel("standard output was closed".into()).await
            }
            written => written,
        }
    }
}
