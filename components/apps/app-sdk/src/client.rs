//! What a client gets only if it asks. One that knows nothing of a request would leave it unanswered.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::family;
use tenon_sdk::types::{Answer, Delta, Question};
use tenon_sdk::{Result, Scope, State, consent};
use tenon_serve::desks::{self, Approval, Attending};
use tenon_serve::notify;

use crate::events;

static DELTAS: State<bool> = State::new(false);
static APPROVALS: State<Option<Attending>> = State::new(None);
static QUESTIONS: State<Option<Attending>> = State::new(None);

/// Each turns something on, for the rest of the process.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wishes {
    deltas: bool,
    approvals: bool,
    questions: bool,
}

pub async fn enable(Wishes { deltas, approvals, questions }: Wishes) -> Result<()> {
    DELTAS.set(DELTAS.get() || deltas);
    if approvals && APPROVALS.with(|desk| desk.is_none()) {
        APPROVALS.set(Some(desks::approvals(approve)?));
    }
    if questions && QUESTIONS.with(|desk| desk.is_none()) {
        QUESTIONS.set(Some(desks::questions(ask).await?));
    }
    Ok(())
}

pub fn streamed(scope: &Scope, deltas: Vec<Delta>) {
    let Some(session) = streaming_session(scope) else { return };
    for delta in deltas {
        let (kind, text) = match delta {
            Delta::Text(text) => ("text", text),
            Delta::Reasoning(text) => ("reasoning", text),
        };
        notify("session.delta", json!({ "sessionId": session, "type": kind, "text": text }));
    }
}

pub fn printed(scope: &Scope, call_id: &str, text: &str) {
    if let Some(session) = streaming_session(scope) {
        notify(
            "session.delta",
            json!({ "sessionId": session, "type": "output", "callId": call_id, "text": text }),
        );
    }
}

fn streaming_session(scope: &Scope) -> Option<String> {
    DELTAS.get().then(|| family::sessions(&scope.lineage()).into_iter().next())?
}

async fn request(method: &str, params: Value) -> Option<Value> {
    tenon_serve::request(method, params)?.withdrawn_by("request.withdrawn", "id").await.ok()
}

async fn approve(Approval { sessions, text, may_last }: Approval) -> Option<consent::Answer> {
    let session = sessions.first()?;
    let params = json!({ "sessionId": session, "text": text, "mayLast": may_last, "call": events::asking_call(session) });
    Some(match request("approval/request", params).await?["answer"].as_str() {
        Some("once") => consent::Answer::Once,
        Some("session") => consent::Answer::Session,
        Some("always") => consent::Answer::Always,
        _ => consent::Answer::No,
    })
}

async fn ask(sessions: Vec<String>, questions: Vec<Question>) -> Option<Vec<Answer>> {
    #[derive(Deserialize)]
    struct Given {
        id: String,
        #[serde(default)]
        selected: Vec<String>,
        custom: Option<String>,
    }
    let question = |Question { id, header, text, detail, options, multi_select }| {
        let options = options.iter().map(|it| json!({ "label": it.label, "description": it.description }));
        let options: Vec<_> = options.collect();
        json!({ "id": id, "header": header, "text": text, "detail": detail, "options": options, "multiSelect": multi_select })
    };
    let questions: Vec<_> = questions.into_iter().map(question).collect();
    let reply =
        request("question/request", json!({ "sessionId": sessions.first()?, "questions": questions }))
            .await?;
    let given = Vec::<Given>::deserialize(&reply["answers"]).ok()?;
    Some(given.into_iter().map(|Given { id, selected, custom }| Answer { id, selected, custom }).collect())
}
