//! The boundary between two steps.

use std::rc::Rc;

use tenon_sdk::futures::future::try_join;
use tenon_sdk::types::{Block, Delivery, Item, Message, NextStep, Position, Role, Step, TurnEnd};
use tenon_sdk::{Error, Result, Scope, pre_step, prompt, session_reader, turn_stopping};

use crate::agent::Agent;
use crate::turn::Turn;
use crate::{events, loops};

const SYSTEM_PROMPT: &str = "system-prompt";

pub async fn next(agent: &Agent, turn: &Turn, more: bool) -> Result<NextStep> {
    end(agent, turn).await?;
    if !(turn.step_owed.take() || more || has_input(agent, turn).await?) {
        return Ok(NextStep::Stop(TurnEnd::Completed));
    }
    if agent.settings.max_steps.is_some_and(|limit| turn.position.get().step >= limit) {
        return Ok(NextStep::Stop(TurnEnd::MaxSteps));
    }
    // A loop that is being replaced must return before the scope can settle, so it is told first.
    if !is_replaced(turn) {
        turn.scope.settled().await;
    }
    if is_replaced(turn) {
        turn.running_loop.take();
        return Ok(NextStep::HandOver);
    }
    let position = begin(agent, turn).await?;
    Ok(NextStep::Run(Step { position, route: agent.settings.route.borrow().clone() }))
}

async fn has_input(agent: &Agent, turn: &Turn) -> Result<bool> {
    let is_steered = || agent.inbox.borrow().wants_step();
    if !is_steered()
        && let Some(message) = turn_stopping::stopping(&turn.scope).await?
        && !turn.scope.is_cancelled()
    {
        agent.receive(message, Delivery::Steer).await?;
    }
    Ok(is_steered())
}

fn is_replaced(turn: &Turn) -> bool {
    match (&*turn.running_loop.borrow(), loops::chosen(&turn.scope)) {
        (Some(running), Ok(chosen)) => !Rc::ptr_eq(running, &chosen),
        _ => true,
    }
}

pub async fn end(agent: &Agent, turn: &Turn) -> Result<()> {
    if turn.in_step.take() {
        agent.log(vec![events::step_end(turn.position.get())], false).await?;
    }
    Ok(())
}

async fn begin(agent: &Agent, turn: &Turn) -> Result<Position> {
    open(agent, turn, async |position, claimed| {
        let messages = pre_step::admit(&turn.scope, position, claimed).await?;
        // A listener may add input, but not words in the mouth of the model, a tool or the system.
        if messages.iter().any(|message| message.role != Role::User) {
            let message = "a listener to pre-step may return only user messages";
            return Err(Error::failed("INVALID_MESSAGE", message));
        }
        Ok(changed_prompt(&turn.scope).await?.into_iter().chain(messages).collect())
    })
    .await
}

/// Starts a step with the messages that `admit` makes of the waiting input.
pub async fn open(
    agent: &Agent,
    turn: &Turn,
    admit: impl AsyncFnOnce(Position, Vec<Message>) -> Result<Vec<Message>>,
) -> Result<Position> {
    let last = turn.position.get();
    let position = Position { step: last.step + 1, ..last };
    let claim = agent.inbox.borrow().claim(position.step == 1);
    turn.claim.set(Some(claim));
    let claimed = agent.inbox.borrow().messages(claim);
    let messages = admit(position, claimed).await?;

    let opened = agent.change_inbox(|inbox| {
        if turn.scope.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let mut items = inbox.remove(claim)?;
        items.push(events::step_start(position));
        items.extend(messages.into_iter().map(Item::message));
        Ok(items)
    });
    opened.await?;
    turn.claim.take();
    turn.position.set(position);
    turn.in_step.set(true);
    Ok(position)
}

/// A changed prompt goes to the end, since rewriting the first would spoil the provider's cache.
async fn changed_prompt(scope: &Scope) -> Result<Option<Message>> {
    let logged = session_reader::last_message(scope, SYSTEM_PROMPT.into());
    let (current, logged) = try_join(prompt::assemble(scope), logged).await?;
    let is_news = !current.is_empty() && logged.is_none_or(|logged| logged.text() != current);
    Ok(is_news.then(|| Message::new(Role::System, SYSTEM_PROMPT, vec![Block::Text(current)])))
}
