//! Which session each running agent has, and so whose subagent it is. Deltas and questions name a place
//! and no session, while events name both.

use std::collections::BTreeMap;

use tenon_sdk::State;

static SESSIONS: State<BTreeMap<u64, String>> = State::new(BTreeMap::new());

/// Call it from `session-event`. True if the agent is new.
pub fn note(lineage: &[u64], session: &str) -> bool {
    SESSIONS.with(|sessions| {
        let is_known = lineage.iter().any(|place| sessions.get(place).is_some_and(|known| known == session));
        !is_known && lineage.first().is_some_and(|&place| sessions.insert(place, session.into()).is_none())
    })
}

/// Call it from `agent-disposed`.
pub fn forget(place: u64) {
    SESSIONS.with(|sessions| sessions.remove(&place));
}

/// The session of the nearest agent, then its parent's, and so on up to the one that the client started.
pub fn sessions(lineage: &[u64]) -> Vec<String> {
    SESSIONS.with(|sessions| lineage.iter().filter_map(|place| sessions.get(place).cloned()).collect())
}
