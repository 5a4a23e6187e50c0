//! Tells listeners that a turn has ended.

use tenon_sdk::turn_ended;
use tenon_sdk::types::TurnEnd;

use crate::agent::Agent;

pub async fn announce(agent: &Agent, end: TurnEnd) {
    let (another_due, holds) = (agent.inbox.borrow().wants_turn(), agent.holds.reasons().len() as u32);
    if let Err(error) = turn_ended::ended(&agent.settings.scope, end, another_due, holds).await {
        tenon_sdk::warn!("a listener to turn-ended failed: {error}");
    }
}
