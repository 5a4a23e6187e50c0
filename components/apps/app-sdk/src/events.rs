//! The notifications that DeepSeek Harness sends: each event of a log, and each subagent's start and end.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_app::family;
use tenon_app::view::{Prices, View};
use tenon_sdk::types::Event;
use tenon_sdk::{Scope, State};
use tenon_serve::{desks, notify};

use crate::session;

/// By session, for as long as it has an agent.
static FOLLOWED: State<BTreeMap<String, Followed>> = State::new(BTreeMap::new());

struct Followed {
    view: View,
    /// For a subagent: what `subagent.finished` will say, as far as it is known.
    ending: Option<Value>,
}

pub fn appended(scope: &Scope, session: &str, events: &[Event]) {
    let lineage = scope.lineage();
    if family::note(&lineage, session) {
        begin(scope, session, family::sessions(&lineage).get(1));
    }
    for event in events {
        let data: Value = serde_json::from_str(&event.data).unwrap_or_default();
        FOLLOWED.with(|all| all.get_mut(session).map(|followed| followed.note(event, &data)));
        if let (Some(own), "turn/start") = (session::find(session), event.type_.as_str()) {
            own.note_work();
        }
        let mut event = json!({ "type": event.type_, "seq": event.seq, "time": event.time_ms });
        event["data"] = data;
        let mut params = json!({ "sessionId": session });
        params["event"] = event;
        notify("session.event", params);
    }
}

fn begin(scope: &Scope, session: &str, parent: Option<&String>) {
    let mut ending = parent.map(|parent| json!({ "parentSessionId": parent, "childSessionId": session }));
    if let Some(ending) = &mut ending {
        notify("subagent.started", ending.clone());
        for (name, value) in [("agentId", session), ("provider", "spawn"), ("stopReason", "aborted")] {
            ending[name] = value.into();
        }
    }
    let view = View::new(&scope.ceiling().workspace, Prices::new());
    FOLLOWED.with(|all| all.insert(session.into(), Followed { view, ending }));
}

impl Followed {
    fn note(&mut self, event: &Event, data: &Value) {
        if event.type_.starts_with("tool/") || event.type_.starts_with("approval/") {
            self.view.apply(event);
        }
        let Some(ending) = &mut self.ending else { return };
        match event.type_.as_str() {
            "subagent/descriptor" if data["provider"].is_string() => {
                ending["provider"] = data["provider"].clone()
            }
            "assistant/message" => ending["lastAssistantMessage"] = data["message"]["content"].clone(),
            "turn/end" => ending["stopReason"] = data["reason"]["kind"].clone(),
            _ => {}
        }
    }
}

pub fn closing(scope: &Scope) {
    let Some(session) = family::sessions(&[scope.place()]).pop() else { return };
    if let Some(mut ending) = FOLLOWED.with(|all| all.remove(&session)?.ending) {
        ending["status"] = if ending["stopReason"] == "completed" { "ok" } else { "error" }.into();
        notify("subagent.finished", ending);
    }
}

pub fn disposed(scope: &Scope) {
    family::forget(scope.place());
}

/// The call that a session's question has come from, or `null`.
pub fn asking_call(session: &str) -> Value {
    FOLLOWED.with(|all| {
        let call = all.get(session).and_then(|followed| desks::asking_call(&followed.view));
        json!(call.map(|call| json!({ "callId": call.id, "tool": call.tool, "input": call.input })))
    })
}
