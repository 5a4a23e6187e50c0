//! What each agent of this process, subagents included, is doing that its log does not hold yet.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{Scope, State};

use crate::{changes, markdown};

const MAX_PRINTED_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Activity {
    session: String,
    is_in_turn: bool,
    /// While a request is out.
    draft: Option<Draft>,
    /// The end of what each call of this step has printed.
    printed: BTreeMap<String, String>,
}

#[derive(Default)]
struct Draft {
    reasoning: String,
    text: String,
}

/// By place.
static ACTIVITIES: State<BTreeMap<u64, Activity>> = State::new(BTreeMap::new());

pub fn note(scope: &Scope, session: &str, events: &[Event]) {
    ACTIVITIES.with(|all| {
        let is_known = |place: &u64| all.get(place).is_some_and(|known| known.session == session);
        let place = scope.lineage().into_iter().find(is_known).unwrap_or_else(|| scope.place());
        // A session is open in one place at a time, and whoever had it before may not have said goodbye.
        all.retain(|other, known| *other == place || known.session != session);
        let activity =
            all.entry(place).or_insert_with(|| Activity { session: session.into(), ..Activity::default() });
        for event in events {
            match event.type_.as_str() {
                "turn/start" => activity.is_in_turn = true,
                "request/sent" => activity.draft = Some(Draft::default()),
                "assistant/message" | "assistant/attempt" => activity.draft = None,
                "step/end" => activity.printed.clear(),
                "turn/end" => (activity.is_in_turn, activity.draft) = (false, None),
                _ => {}
            }
        }
    });
    if events
        .iter()
        .any(|event| matches!(event.type_.as_str(), "user/message" | "turn/end" | "session/title"))
    {
        changes::announce_to_list();
    }
}

fn change(scope: &Scope, change: impl FnOnce(&mut Activity)) {
    ACTIVITIES.with(|all| {
        let place = scope.lineage().into_iter().find(|place| all.contains_key(place));
        place.and_then(|place| all.get_mut(&place)).map(change)
    });
    changes::announce();
}

pub fn stream(scope: &Scope, deltas: Vec<Delta>) {
    change(scope, |activity| {
        let Some(draft) = &mut activity.draft else { return };
        for delta in deltas {
            match delta {
                Delta::Text(text) => draft.text += &text,
                Delta::Reasoning(text) => draft.reasoning += &text,
            }
        }
    });
}

pub fn print(scope: &Scope, call: &str, text: &str) {
    change(scope, |activity| {
        let printed = activity.printed.entry(call.into()).or_default();
        printed.push_str(text);
        printed.drain(..printed.floor_char_boundary(printed.len().saturating_sub(MAX_PRINTED_BYTES)));
    });
}

pub fn forget(scope: &Scope) {
    ACTIVITIES.with(|all| all.remove(&scope.place()));
    changes::announce();
}

/// The sessions along a lineage, the nearest first.
pub fn sessions_along(lineage: &[u64]) -> Vec<String> {
    ACTIVITIES.with(|all| lineage.iter().filter_map(|place| Some(all.get(place)?.session.clone())).collect())
}

fn of<T>(session: &str, read: impl FnOnce(&Activity) -> T) -> Option<T> {
    ACTIVITIES.with(|all| all.values().find(|activity| activity.session == session).map(read))
}

pub fn is_in_turn(session: &str) -> bool {
    of(session, |activity| activity.is_in_turn).unwrap_or(false)
}

pub fn draft(session: &str) -> Option<Value> {
    let shown =
        |draft: &Draft| json!({ "reasoning": draft.reasoning, "markdown": markdown::parse(&draft.text) });
    of(session, |activity| activity.draft.as_ref().map(shown))?
}

/// `None` unless a reply is arriving.
pub fn draft_bytes(session: &str) -> Option<usize> {
    of(session, |activity| activity.draft.as_ref().map(|draft| draft.text.len() + draft.reasoning.len()))?
}

pub fn printed(session: &str) -> BTreeMap<String, String> {
    of(session, |activity| activity.printed.clone()).unwrap_or_default()
}
