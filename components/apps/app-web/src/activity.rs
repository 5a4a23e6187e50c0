//! What each agent of this process, subagents included, is doing that its log does not hold yet.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_app::family;
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{Scope, State};

use crate::{changes, markdown};

const MAX_PRINTED_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Activity {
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

/// By session.
static ACTIVITIES: State<BTreeMap<String, Activity>> = State::new(BTreeMap::new());

pub fn note(scope: &Scope, session: &str, events: &[Event]) {
    let is_new = family::note(&scope.lineage(), session);
    ACTIVITIES.with(|all| {
        let activity = all.entry(session.into()).or_default();
        if is_new {
            *activity = Activity::default();
        }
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
    if let Some(session) = family::sessions(&scope.lineage()).first() {
        ACTIVITIES.with(|all| all.get_mut(session).map(change));
    }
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
    if let Some(session) = family::forget(scope.place()) {
        ACTIVITIES.with(|all| all.remove(&session));
    }
    changes::announce();
}

fn of<T>(session: &str, read: impl FnOnce(&Activity) -> T) -> Option<T> {
    ACTIVITIES.with(|all| all.get(session).map(read))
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
