//! One turn: lends it to a loop, and logs its start and end whatever the loop does.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::scopes::{Canceller, Scope};
use tenon_sdk::types::{Failure, LoopExit, Position, TurnEnd};
use tenon_sdk::{Entry, Error, Result, agent_loop, timers};

use crate::agent::Agent;
use crate::inbox::Claim;
use crate::{events, loops, providers};

/// How long a cancelled loop has to return before the turn ends without it.
const CANCEL_GRACE_MS: u64 = 1_500;

pub struct Turn {
    pub scope: Scope,
    canceller: Canceller,
    cancel_reason: RefCell<Option<String>>,
    /// Of the last step that was started.
    pub position: Cell<Position>,
    pub in_step: Cell<bool>,
    /// Input that no step has logged yet. If none does it is abandoned, or it would start turn after turn.
    pub claim: Cell<Option<Claim>>,
    /// `None` once the loop has been told to hand over.
    pub running_loop: RefCell<Option<Rc<Entry<()>>>>,
    /// A loop that has just been started has a step to run, whatever it says.
    pub step_owed: Cell<bool>,
}

impl Turn {
    pub fn new(agent: &Agent, number: u32) -> Self {
        let (scope, canceller) = agent.settings.scope.cancellable();
        Self {
            scope,
            canceller,
            cancel_reason: RefCell::default(),
            position: Cell::new(Position { turn: number, step: 0 }),
            in_step: Cell::new(false),
            claim: Cell::new(Some(agent.inbox.borrow().claim(true))),
            running_loop: RefCell::default(),
            step_owed: Cell::new(true),
        }
    }

    pub fn cancel(&self, reason: String) {
        self.cancel_reason.borrow_mut().get_or_insert(reason);
        self.canceller.cancel();
    }

    pub fn aborted(&self) -> TurnEnd {
        TurnEnd::Aborted(self.cancel_reason.borrow().clone().unwrap_or_else(|| "cancelled".into()))
    }

    pub async fn run(&self, agent: &Agent) -> TurnEnd {
        let out_of_patience = async {
            self.scope.cancelled().await;
            timers::sleep(&agent.settings.scope, CANCEL_GRACE_MS).await.ok();
        };
        match select(pin!(self.run_loops(agent)), pin!(out_of_patience)).await {
            Either::Left((Ok(TurnEnd::Completed), _)) => TurnEnd::Completed,
            Either::Left((end, _)) if !self.scope.is_cancelled() => end.unwrap_or_else(failed),
            _ => self.aborted(),
        }
    }

    async fn run_loops(&self, agent: &Agent) -> Result<TurnEnd> {
        agent.log(vec![events::turn_start(self.position.get().turn)], false).await?;
        if let Some(provider) = agent.settings.delegation.as_ref().and_then(|it| it.provider.as_ref()) {
            return providers::run_turn(agent, self, provider).await;
        }
        loop {
            self.scope.settled().await;
            let chosen = loops::chosen(&self.scope)?;
            self.running_loop.replace(Some(chosen.clone()));
            self.step_owed.set(true);
            match agent_loop::run(&chosen.owner, &self.scope).await? {
                LoopExit::Ended(end) => return Ok(end),
                LoopExit::HandedOver if self.running_loop.borrow().is_none() => {}
                LoopExit::HandedOver => {
                    let message =
                        format!("the loop `{}` handed over without being told to", chosen.owner.id());
                    return Err(Error::failed("LOOP_FAILED", message));
                }
            }
        }
    }

    pub async fn close(&self, agent: &Agent, end: &TurnEnd) -> Result<()> {
        // From here on, a loop or tool that is still running can do nothing.
        self.canceller.cancel();
        let closed = agent.change_inbox(|inbox| {
            let position = self.position.get();
            let mut items = self.claim.take().map_or(Ok(Vec::new()), |claim| inbox.abandon(claim))?;
            items.extend(self.in_step.take().then(|| events::step_end(position)));
            items.push(events::turn_end(position.turn, end));
            Ok(items)
        });
        closed.await?;
        agent.log(Vec::new(), true).await
    }
}

pub fn failed(error: Error) -> TurnEnd {
    let (code, message) = (error.code().into(), error.to_string());
    TurnEnd::Error(Failure { code, message, status: None, retryable: false, retry_after_ms: None })
}
