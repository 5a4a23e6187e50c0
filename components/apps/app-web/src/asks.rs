//! Approvals and questions. They wait here, not in a page, so a reload loses none.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::family;
use tenon_sdk::question_desk::{self, Pending};
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Error, Result, State, consent, scopes, spawn_local, timers};

use crate::{changes, markdown, unguessable, usage};

const ATTEND_AGAIN_MS: u64 = 1000;

enum Asker {
    Host(consent::Question),
    Plugin(Pending),
}

struct Ask {
    id: String,
    shown: Value,
    asker: Asker,
}

/// The oldest first.
static OPEN: State<Vec<Rc<Ask>>> = State::new(Vec::new());

pub fn attend() -> Result<()> {
    let desk = consent::attend()?;
    spawn_local(async move {
        while let Ok(question) = desk.next_question().await {
            let shown = json!({ "type": "consent", "text": question.text(), "mayLast": question.may_last() });
            put(shown, &question.lineage(), Asker::Host(question));
        }
    });
    // The desk's row may be switched off and on again.
    spawn_local(async {
        loop {
            take_questions().await.ok();
            timers::sleep(&scopes::own(), ATTEND_AGAIN_MS).await.ok();
        }
    });
    Ok(())
}

async fn take_questions() -> Result<()> {
    let _desk = question_desk::attend().await?;
    loop {
        let pending = question_desk::next_question().await?;
        let questions: Vec<_> = pending.questions().await?.into_iter().map(describe).collect();
        put(
            json!({ "type": "questions", "questions": questions }),
            &pending.lineage().await?,
            Asker::Plugin(pending),
        );
    }
}

fn describe(Question { id, header, text, detail, options, multi_select }: Question) -> Value {
    let options: Vec<_> =
        options.iter().map(|it| json!({ "label": it.label, "description": it.description })).collect();
    let detail = detail.as_deref().map(markdown::parse);
    json!({ "id": id, "header": header, "text": text, "detail": detail, "options": options, "multiSelect": multi_select })
}

fn put(mut shown: Value, lineage: &[u64], asker: Asker) {
    let (id, sessions) = (unguessable(), family::sessions(lineage));
    (shown["id"], shown["session"], shown["agent"]) =
        (json!(id), json!(sessions.first()), json!(sessions.last()));
    let ask = Rc::new(Ask { id, shown, asker });
    OPEN.with(|open| open.push(ask.clone()));
    changes::announce();
    spawn_local(async move {
        match &ask.asker {
            Asker::Host(question) => question.closed().await,
            Asker::Plugin(pending) => pending.closed().await.unwrap_or_default(),
        }
        OPEN.with(|open| open.retain(|other| other.id != ask.id));
        changes::announce();
    });
}

pub fn describe_all() -> Vec<Value> {
    OPEN.with(|open| open.iter().map(|ask| ask.shown.clone()).collect())
}

fn find(id: &str) -> Result<Rc<Ask>> {
    let found = OPEN.with(|open| open.iter().find(|ask| ask.id == id).cloned());
    found.ok_or_else(|| Error::failed("NOT_FOUND", "that has been answered or withdrawn"))
}

#[derive(Deserialize)]
pub struct Consent {
    id: String,
    answer: String,
}

pub async fn consent(Consent { id, answer }: Consent) -> Result<()> {
    let Asker::Host(question) = &find(&id)?.asker else { return Err(usage("that is not an approval")) };
    question.reply(match answer.as_str() {
        "once" => consent::Answer::Once,
        "session" => consent::Answer::Session,
        "always" => consent::Answer::Always,
        "no" => consent::Answer::No,
        _ => return Err(usage("an answer is once, session, always or no")),
    });
    Ok(())
}

#[derive(Deserialize)]
struct Given {
    id: String,
    selected: Vec<String>,
    custom: Option<String>,
}

#[derive(Deserialize)]
pub struct Answers {
    id: String,
    /// `None` dismisses the questions.
    answers: Option<Vec<Given>>,
}

pub async fn answer(Answers { id, answers }: Answers) -> Result<()> {
    let Asker::Plugin(pending) = &find(&id)?.asker else { return Err(usage("that is an approval")) };
    let Some(answers) = answers else { return pending.dismiss().await };
    pending
        .reply(
            answers
                .into_iter()
                .map(|Given { id, selected, custom }| Answer { id, selected, custom })
                .collect(),
        )
        .await
}
