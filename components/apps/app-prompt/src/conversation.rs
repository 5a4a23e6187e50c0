//! Reads a line, runs a turn, and repeats.

use std::rc::Rc;

use tenon_app::commands::{self, Done, Own};
use tenon_app::workspace::once_unlocked;
use tenon_app::{Attachments, Outcome};
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::console::Signal;
use tenon_sdk::types::{AgentOptions, Delivery, History, TurnEnd};
use tenon_sdk::{Error, Result, consent, scopes};

use crate::input::{Input, Inputs};
use crate::{question, questionnaire, screen};

/// Lines that come this close together were pasted, and are one message.
const PASTE_MS: u64 = 20;
/// A terminal silently drops what is typed beyond this on one line.
const MAX_LINE_BYTES: usize = 4095;
const OWN: [Own; 2] =
    [("image", "FILE", "Send an image with the next message"), ("quit", "", "Leave, as Ctrl-D does")];
const KEYS: &str = "\nCtrl-C cancels a turn. Start a line with a space to send a slash.";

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
        let inputs = Inputs::open().await?;
        let agent = Rc::new(agents::start(options.clone()).await?);
        let session = agent.id().await?;
        screen::follow(&session);
        Ok(Self { agent, session, options, inputs, attachments })
    }

    /// Returns the exit code.
    pub async fn run(mut self) -> Result<u8> {
        let level = consent::level_of(&scopes::own()).unwrap_or_default();
        screen::say(&format!("{}, {level}. /help lists the commands; Ctrl-D quits.", self.session)).await?;
        loop {
            screen::begin("tenon> ").await?;
            match self.inputs.next(|input| !matches!(input, Input::Closed(_) | Input::TurnEnded(_))).await {
                Input::Line(line) => {
                    screen::line_entered();
                    match commands::split(&line) {
                        None if line.trim().is_empty() => {}
                        None => self.send(line).await?,
                        Some(("quit" | "exit", _)) => return Ok(0),
                        Some(("image", path)) => {
                            let added = self.attachments.add_dropped(path).await;
                            report(added.map(|()| "The image goes with your next message.".into())).await?;
                        }
                        Some(("permission", level)) if !level.is_empty() => {
                            match consent::choose_level(level) {
                                Ok(()) => self = self.reopen(level).await?,
                                Err(error) => report(Err(error)).await?,
                            }
                        }
                        Some(_) => self.run_command(line).await?,
                    }
                }
                Input::Question(question) => question::put(question, &mut self.inputs).await?,
                Input::Questionnaire(pending) => questionnaire::put(pending, &mut self.inputs).await?,
                Input::Signal(Signal::Interrupt) => screen::say("Ctrl-D quits.").await?,
                Input::Signal(signal) => return Ok(Outcome::signalled(signal).exit_code),
                _ => return screen::begin("").await.or(Ok(())).map(|()| 0),
            }
        }
    }

    async fn send(&mut self, first: String) -> Result<()> {
        let mut lines = vec![first];
        if self.inputs.is_typed {
            self.inputs.gather(PASTE_MS).await?;
            while let Some(Input::Line(line)) =
                self.inputs.deferred.pop_front_if(|input| matches!(input, Input::Line(_)))
            {
                lines.push(line);
            }
            if lines.iter().any(|line| line.len() >= MAX_LINE_BYTES) {
                let advice = "break it into lines, or save it as a file for the agent to read";
                let complaint = format!("error: the terminal cut a line at {MAX_LINE_BYTES} bytes; {advice}");
                return screen::say(&complaint).await;
            }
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
            let before = screen::turns_ended();
            // A provider of `agents` need not give out scopes, and most commands need none.
            let scope = agent.scope().await.unwrap_or_else(|_| scopes::own());
            match commands::run(&line, &agent, &scope, &screen::status(), &OWN).await {
                Err(Error::Cancelled) => return Ok(Some(TurnEnd::Aborted(String::new()))),
                Ok(Done::Said(text)) if line.trim() == "/help" => screen::say(&(text + KEYS)).await?,
                Ok(Done::Said(text)) if !text.is_empty() => screen::say(&text).await?,
                done => drop(done?),
            }
            // The command may have started a turn. If not, the end is that of an earlier one.
            let end = agent.idle().await?;
            Ok(if screen::turns_ended() == before { Some(TurnEnd::Completed) } else { end })
        })
        .await
    }

    /// Lines that are typed meanwhile wait for the next prompt.
    async fn follow(&mut self, work: impl Future<Output = Result<Option<TurnEnd>>> + 'static) -> Result<()> {
        self.inputs.expect(async move { Input::TurnEnded(work.await) });
        let mut quit = None;
        let end = loop {
            // The end of a pipe comes after its lines, whereas Ctrl-D means now.
            let is_typed = self.inputs.is_typed;
            let waits =
                |input: &Input| matches!(input, Input::Line(_)) || matches!(input, Input::End) && !is_typed;
            match self.inputs.next(|input| !waits(input)).await {
                Input::TurnEnded(end) => break end,
                Input::Question(question) => question::put(question, &mut self.inputs).await?,
                Input::Questionnaire(pending) => questionnaire::put(pending, &mut self.inputs).await?,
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
    async fn reopen(self, level: &str) -> Result<Self> {
        let Self { agent, session, options, inputs, attachments } = self;
        let route = agent.model().await?;
        drop(agent);
        let options = AgentOptions { history: History::Resume(session.clone()), route, ..options };
        let agent = Rc::new(once_unlocked(|| agents::start(options.clone())).await?);
        screen::say(&commands::permission_changed(level)).await?;
        Ok(Self { agent, session, options, inputs, attachments })
    }
}

async fn report(outcome: Result<String>) -> Result<()> {
    screen::say(&outcome.unwrap_or_else(|error| format!("error: {error}"))).await
}
