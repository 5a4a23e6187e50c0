//! Tells listeners that a turn has ended.

use tenon_sdk::types::TurnEnd;
use tenon_sdk::{Error, Result, turn_ended};

use crate::agent::Agent;

pub async fn announce(agent: &Agent, end: TurnEnd) {
    let (another_due, holds) = (agent.inbox.borrow().wants_turn(), agent.holds.reasons().len() as u32);
    report("turn-ended", turn_ended::ended(&agent.settings.scope, end, another_due, holds).await);
}

/// A row need not grant these events, so a denial is no news to the person.
pub fn report(event: &str, outcome: Result<()>) {
    match outcome {
        Ok(()) => {}
        Err(Error::Denied(why)) => tenon_sdk::info!("{event} was refused: {why}"),
        Err(error) => tenon_sdk::warn!("a listener to {event} failed: {error}"),
    }
}
