//! Reads a line, runs a turn, and repeats.

use std::rc::Rc;

use tenon_app::{Attachments, Outcome};
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::console::Signal;
use tenon_sdk::types::{AgentOptions, Delivery, History, TurnEnd};
use tenon_sdk::{Error, Result, consent, scopes, timers};

use crate::commands::{self, Next};
use crate::input::{Input, Inputs};
use crate::{question, screen};

/// Lines that come this close together were pasted, and are one message.
const PASTE_MS: u64 = 20;
/// A terminal silently drops what is typed beyond this on one line.
const MAX_LINE_BYTES: usize = 4095;
const REOPEN_PAUSE_MS: u64 = 10;
const REOPEN_TRIES: u32 = 500;

pub struct Conversation {
    agent: Rc<Agent>,
    session: String,
    options: AgentOptions,
    inputs: Inputs,
    /// For the next message.
    attachments: Attachments,
}

impl Conversation {
    pub async fn start(options: AgentOptions, images: &[String]) -> Result<Self> {
        let attachments = Attachments::of(images).await?;
        let agent = Rc::new(agents::start(options.clone()).await?);
        let session = agent.id().await?;
        screen::follow(&session);
        Ok(Self { agent, session, options, inputs: Inputs::open()?, attachments })
    }

    /// Returns the exit code.
    pub async fn run(mut self) -> Result<u8> {
        let level = consent::level_of(&scopes::own()).unwrap_or_default();
        screen::say(&format!("{}, {level}. /help lists the commands; Ctrl-D quits.", self.session)).await?;
        loop {
            screen::begin("tenon> ").await?;
            let is_typed = |input: &Input| matches!(input, Input::Line(_) | Input::End | Input::Signal(_));
            match self.inputs.next(|input| is_typed(input) || matches!(input, Input::Question(_))).await {
                Input::Line(line) => {
                    screen::line_entered();
                    match commands::run(&line, &self.agent, &mut self.attachments).await? {
                        Next::Prompt => {}
                        Next::Send => self.send(line).await?,
                        Next::Command => self.run_command(line).await?,
                        Next::Reopen => self = self.reopen().await?,
                        Next::Quit => return Ok(0),
                    }
                }
                Input::Question(question) => question::put(question, &mut self.inputs).await?,
                Input::Signal(Signal::Interrupt) => screen::say("Ctrl-D quits.").await?,
                Input::Signal(signal) => return Ok(Outcome::signalled(signal).exit_code),
                _ => return screen::begin("").await.or(Ok(())).map(|()| 0),
            }
        }
    }

    async fn send(&mut self, first: String) -> Result<()> {
        let mut lines = vec![first];
        self.inputs.gather(PASTE_MS).await?;
        while let Some(Input::Line(line)) =
            self.inputs.deferred.pop_front_if(|input| matches!(input, Input::Line(_)))
        {
            lines.push(line);
        }
        if lines.iter().any(|line| line.len() >= MAX_LINE_BYTES) {
            let advice = "break it into lines, or save it as a file for the agent to read";
            return screen::say(&format!(
                "error: the terminal cut a line at {MAX_LINE_BYTES} bytes; {advice}"
            ))
            .await;
        }
        let message = std::mem::take(&mut self.attachments).with_text(lines.join("\n"));
        match self.agent.send(message, Delivery::FollowUp).await {
            Ok(()) => {
                let agent = self.agent.clone();
                self.follow(async move { agent.idle().await }).await
            }
            Err(error) => screen::say(&format!("error: {error}")).await,
        }
    }

    async fn run_command(&mut self, line: String) -> Result<()> {
        let agent = self.agent.clone();
        self.follow(async move {
            match agent.run_command(line).await {
                Err(Error::Cancelled) => Ok(Some(TurnEnd::Aborted(String::new()))),
                said => screen::say(&said?.unwrap_or_default()).await.map(|()| Some(TurnEnd::Completed)),
            }
        })
        .await
    }

    /// Lines that are typed meanwhile wait for the next prompt.
    async fn follow(&mut self, work: impl Future<Output = Result<Option<TurnEnd>>> + 'static) -> Result<()> {
        self.inputs.expect(async move { Input::TurnEnded(work.await) });
        let mut quit = None;
        let end = loop {
            match self.inputs.next(|input| !matches!(input, Input::Line(_))).await {
                Input::TurnEnded(end) => break end,
                Input::Question(question) => question::put(question, &mut self.inputs).await?,
                Input::Closed(_) | Input::Line(_) => {}
                stop @ (Input::Signal(_) | Input::End) => {
                    self.inputs.deferred.retain(|input| !matches!(input, Input::Line(_)));
                    self.agent.cancel("stopped by the user".into()).await?;
                    quit =
                        quit.or(Some(stop).filter(|stop| !matches!(stop, Input::Signal(Signal::Interrupt))));
                }
            }
        };
        if let Some(quit) = quit {
            self.inputs.deferred.push_front(quit);
        }
        match end {
            Ok(Some(TurnEnd::Aborted(_))) => screen::say("Cancelled.").await,
            end => match end.map_or_else(Outcome::failed, Outcome::of_turn).error {
                Some(error) => screen::say(&format!("error: {error}")).await,
                None => Ok(()),
            },
        }
    }

    /// An agent keeps the ceiling that it started with, and so does all that it left running. So a
    /// new permission takes a new agent on the same session.
    async fn reopen(self) -> Result<Self> {
        let Self { agent, session, options, inputs, attachments } = self;
        let route = agent.model().await?;
        drop(agent);
        let options = AgentOptions { history: History::Resume(session.clone()), route, ..options };
        let mut tries = 0..REOPEN_TRIES;
        let agent = loop {
            match agents::start(options.clone()).await {
                // The old agent lets go of the log in its own time.
                Err(error) if error.code() == "LOCKED" && tries.next().is_some() => {
                    timers::sleep(&scopes::own(), REOPEN_PAUSE_MS).await?;
                }
                started => break Rc::new(started?),
            }
        };
        Ok(Self { agent, session, options, inputs, attachments })
    }
}
