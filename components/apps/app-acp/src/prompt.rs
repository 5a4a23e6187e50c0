//! One prompt, which lasts until the agent has nothing left to do: no turn, goal or subagent.

use std::pin::pin;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_app::commands::{self, Done};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::{Delivery, TurnEnd};
use tenon_sdk::{Error, Result, scopes, timers};
use tenon_serve::Answer;

use crate::content::{self, Prompt};
use crate::session::{Running, Session};

/// A message that waited behind the cancelled turn starts another, which is then cancelled too.
const CANCEL_AGAIN_MS: u64 = 50;

impl Session {
    pub fn answer(self: Rc<Self>, prompt: Prompt) -> Result<Answer> {
        if self.is_prompting.replace(true) {
            return Err(Error::failed(
                "BUSY",
                "this session is answering a prompt; wait for it, or cancel it",
            ));
        }
        let (wanted, cancelled) = oneshot::channel();
        self.prompt.replace(Some(wanted));
        self.screen.borrow_mut().prompted();
        let answering = async move {
            let reason = self.work_until(prompt, cancelled).await;
            let restarted = self.take_due_permission().await;
            self.is_prompting.set(false);
            self.list_commands().await;
            restarted.and(reason).map(|reason| json!({ "stopReason": reason }))
        };
        Ok(Answer::Later(answering.boxed_local()))
    }

    /// A turn may also be running with no prompt, as after a job has ended.
    pub async fn cancel(&self) -> Result<Value> {
        self.prompt.take();
        self.running().agent.cancel("stopped by the user".into()).await.map(|()| json!({}))
    }

    async fn work_until(
        self: &Rc<Self>,
        prompt: Prompt,
        cancelled: oneshot::Receiver<()>,
    ) -> Result<&'static str> {
        let running = self.running();
        if let Either::Right((reason, _)) = select(cancelled, pin!(self.work(&running, prompt))).await {
            return reason;
        }
        loop {
            running.agent.cancel("stopped by the user".into()).await?;
            let (scope, idle) = (scopes::own(), pin!(running.agent.idle()));
            if let Either::Left(_) = select(idle, pin!(timers::sleep(&scope, CANCEL_AGAIN_MS))).await {
                break;
            }
        }
        // They outlast a turn, and their reports would start the next.
        if self.screen.borrow().status().subagents.iter().any(|subagent| subagent.running) {
            self.restart(&running.permission).await?;
        }
        Ok("cancelled")
    }

    async fn work(
        self: &Rc<Self>,
        running: &Running,
        Prompt { message, attached }: Prompt,
    ) -> Result<&'static str> {
        let Running { agent, .. } = running;
        let turns_before = self.screen.borrow().turns;
        if let Some(attached) = attached {
            agent.send(attached, Delivery::Inject).await?;
        }
        let is_command = self.run_command(running, &message.text()).await?;
        if !is_command {
            agent.send(message, Delivery::FollowUp).await?;
        }
        // How an earlier turn ended says nothing of a command that has started none.
        let own =
            |end: Option<TurnEnd>| end.filter(|_| !is_command || self.screen.borrow().turns != turns_before);
        let end = match own(agent.idle().await?) {
            Some(TurnEnd::Completed) | None => own(agent.settled().await?),
            failed => failed,
        };
        match end {
            Some(TurnEnd::Completed) | None => Ok("end_turn"),
            Some(TurnEnd::Aborted(_)) => Ok("cancelled"),
            Some(TurnEnd::MaxTokens) => Ok("max_tokens"),
            Some(TurnEnd::MaxSteps) => Ok("max_turn_requests"),
            Some(TurnEnd::Error(failure)) => Err(Error::failed(failure.code, failure.message)),
        }
    }

    /// False if the line is a message for the model.
    async fn run_command(
        self: &Rc<Self>,
        Running { agent, scope, .. }: &Running,
        line: &str,
    ) -> Result<bool> {
        if commands::split(line).is_none() {
            return Ok(false);
        }
        let route = agent.model().await?;
        let status = self.screen.borrow().status().clone();
        let said = match commands::run(line, agent, scope, &status, &[]).await {
            Ok(Done::Message) => return Ok(false),
            Ok(Done::Said(text)) => text,
            Ok(Done::Permission(level)) => {
                self.choose_permission(level.clone());
                self.tell_mode();
                commands::permission_changed(&level)
            }
            Err(error) if ["USAGE", "UNKNOWN_LEVEL"].contains(&error.code()) => error.to_string(),
            Err(error) => return Err(error),
        };
        // Lists and tables are laid out with spaces.
        let said = if said.trim().contains('\n') { content::verbatim("", &said) } else { said };
        self.screen.borrow_mut().say(&said);
        if agent.model().await? != route {
            self.note_model().await;
            self.tell_options().await;
        }
        Ok(true)
    }
}
