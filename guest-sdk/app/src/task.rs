//! One task on a new or resumed agent, from its start to the last word on the console.

use std::pin::pin;

use serde_json::Value;
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::console::{self, Signal};
use tenon_sdk::futures::future::{Either, pending, select};
use tenon_sdk::types::{AgentOptions, Delivery, Message, TurnEnd};
use tenon_sdk::{Error, Result, scopes};

use crate::watch::Watch;
use crate::{Outcome, Style, commands, outcome};

/// After a signal the host allows three seconds, and the last words must still fit in them.
const WIND_UP_MS: u64 = 2_000;
const LAST_WORDS_MS: u64 = 900;

pub enum Answer {
    Text(String),
    Json(Value),
}

#[allow(async_fn_in_trait, reason = "a plugin has one thread")]
pub trait Task {
    async fn carry_out(self, run: &Run) -> Result<Option<TurnEnd>>;
}

impl Task for Message {
    async fn carry_out(self, run: &Run) -> Result<Option<TurnEnd>> {
        run.ask(self).await
    }
}

pub struct Run {
    pub agent: Agent,
    watch: Watch,
}

impl Run {
    /// Sends a message, or runs it as a command, and returns once all that follows from it has ended.
    pub async fn ask(&self, message: Message) -> Result<Option<TurnEnd>> {
        let Some(said) = self.as_command(message.text()).await? else {
            self.agent.send(message, Delivery::FollowUp).await?;
            return self.settle().await;
        };
        // A command such as `/goal` starts turns, whose last reply is then the answer.
        self.watch.tell_if_a_turn_starts(&said).await?;
        let end = self.settle().await?;
        if end.is_none() {
            self.set_answer(Answer::Text(said));
        }
        Ok(end.or(Some(TurnEnd::Completed)))
    }

    /// Waits for goals and subagents too, unless the turn itself has failed.
    pub async fn settle(&self) -> Result<Option<TurnEnd>> {
        let end = self.agent.idle().await?;
        if end.as_ref().is_some_and(|end| *end != TurnEnd::Completed) {
            return Ok(end);
        }
        match self.agent.holds().await {
            // A provider of `agents` need not have holds.
            Err(Error::Unavailable(_)) => return Ok(end),
            holds => self.watch.waits_for(&holds?).await?,
        }
        self.agent.settled().await
    }

    /// The text of the agent's own last reply.
    pub fn last_reply(&self) -> String {
        self.watch.last_reply()
    }

    /// Takes the place of the last reply.
    pub fn set_answer(&self, answer: Answer) {
        self.watch.set_answer(answer);
    }

    async fn as_command(&self, line: String) -> Result<Option<String>> {
        match commands::split(&line) {
            None => Ok(None),
            Some(("help", "")) => Ok(Some(commands::help(&commands::of_agent(&self.agent).await))),
            Some(_) => self.agent.run_command(line).await,
        }
    }
}

/// Returns the exit code. A failure of `task` is one of usage, and starts no agent.
pub async fn run_task(
    style: Style,
    options: AgentOptions,
    task: impl Future<Output = Result<impl Task>>,
) -> u8 {
    let mut signal = pin!(next_signal());
    let watch = Watch::begin(style);
    let starting = pin!(async { Ok((task.await?, agents::start(options).await?)) });
    let (task, agent) = match select(&mut signal, starting).await {
        Either::Left((signal, _)) => return watch.end(Outcome::signalled(signal)).await,
        Either::Right((Err(error), _)) => return watch.end(Outcome::not_started(error)).await,
        Either::Right((Ok(started), _)) => started,
    };

    let run = Run { agent, watch };
    let (outcome, reason) = {
        let work = pin!(async {
            run.watch.follow(run.agent.id().await?, &run.agent.workspace().await?).await?;
            task.carry_out(&run).await
        });
        match select(select(signal, pin!(run.watch.reader_left())), work).await {
            Either::Right((end, _)) => (end.map_or_else(Outcome::failed, Outcome::of_turn), None),
            Either::Left((Either::Left((signal, _)), _)) => {
                (Outcome::signalled(signal), Some(outcome::name_of(signal)))
            }
            // As after `| head -1`: nobody follows the work any longer, so it stops.
            Either::Left(_) => (Outcome::of_turn(None), Some("standard output was closed")),
        }
    };
    let Run { agent, watch } = run;
    if reason.is_none() {
        if let Either::Right((signal, _)) =
            select(pin!(wind_up(agent, &watch, reason)), pin!(next_signal())).await
        {
            return end_promptly(watch.clone(), Outcome::signalled(signal)).await;
        }
        return watch.end(outcome).await;
    }
    briefly(WIND_UP_MS, wind_up(agent, &watch, reason)).await;
    end_promptly(watch, outcome).await
}

/// A reader that has stopped reading, such as a pager, must not keep the process from ending.
async fn end_promptly(watch: Watch, outcome: Outcome) -> u8 {
    let code = outcome.exit_code;
    briefly(LAST_WORDS_MS, watch.end(outcome)).await;
    code
}

/// For what is left to do after a signal: gives up on it after a time, or at the next signal.
pub async fn briefly(milliseconds: u64, work: impl Future) {
    scopes::own().within(milliseconds, select(pin!(work), pin!(next_signal()))).await.ok();
}

/// Closes the agent before the last words, so that they are the last.
async fn wind_up(agent: Agent, watch: &Watch, reason: Option<&str>) {
    watch.keep_answer();
    watch.tell_what_ends().await.ok();
    if let Some(reason) = reason {
        agent.cancel(reason.into()).await.ok();
    }
    if agent.close().await.is_err() {
        Agent::dispose(agent).await;
    }
}

/// Never returns where signals cannot be awaited.
pub async fn next_signal() -> Signal {
    match console::next_signal().await {
        Ok(signal) => signal,
        Err(_) => pending().await,
    }
}
