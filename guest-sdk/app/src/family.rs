//! Which session each running agent has, and so whose subagent it is. Deltas and questions name a place
//! and no session, while events name both.

use std::collections::BTreeMap;

use tenon_sdk::State;

static SESSIONS: State<BTreeMap<u64, String>> = State::new(BTreeMap::new());

/// Call it from `session-event`. True if the agent is new.
pub fn note(lineage: &[u64], session: &str) -> bool {
    SESSIONS.with(|sessions| {
        let is_known = lineage.iter().any(|place| sessions.get(place).is_some_and(|known| known == session));
        let Some(&place) = lineage.first().filter(|_| !is_known) else { return false };
        // A session is open in one place at a time, and whoever had it before may not have said goodbye.
        sessions.retain(|_, known| known != session);
        sessions.insert(place, session.into()).is_none()
    })
}

/// Call it from `agent-disposed`. Returns the session that the agent had.
pub fn forget(place: u64) -> Option<String> {
    SESSIONS.with(|sessions| sessions.remove(&place))
}

/// The session of the nearest agent, then its parent's, and so on up to the one that the front end started.
pub fn sessions(lineage: &[u64]) -> Vec<String> {
    SESSIONS.with(|sessions| lineage.iter().filter_map(|place| sessions.get(place).cloned()).collect())
}
