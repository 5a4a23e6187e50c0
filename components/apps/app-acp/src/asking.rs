//! Approvals and questions, as the editor's permission requests and forms.

use serde_json::{Map, Value, json};
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{State, consent};
use tenon_serve::desks::Approval;

use crate::session::{self, Session};
use crate::{CLIENT, content};

const SKIP: &str = "skip";

/// Numbers the requests that belong to no one call.
static LONE_REQUESTS: State<u64> = State::new(0);

pub async fn approve(Approval { sessions, text, may_last }: Approval) -> Option<consent::Answer> {
    use consent::Answer::{Always, No, Once, Session};
    let choices = [
        (Once, "allow-once", "Allow once", "allow_once"),
        (Session, "allow-session", "Allow for this session", "allow_always"),
        (Always, "allow-always", "Always allow in this folder", "allow_always"),
        (No, "reject-once", "Reject", "reject_once"),
    ];
    let choices: Vec<_> =
        choices.into_iter().filter(|(.., kind)| may_last || *kind != "allow_always").collect();
    let options = choices.iter().map(|(_, id, name, kind)| option(id, name, kind)).collect();
    let (session, source) = session::of(&sessions)?;
    let chosen = choose(&session, &source, "Approval", content::verbatim("", &text), options).await?;
    Some(choices.iter().find(|(_, id, ..)| chosen == *id).map_or(No, |(answer, ..)| *answer))
}

pub async fn ask(sessions: Vec<String>, questions: Vec<Question>) -> Option<Vec<Answer>> {
    let (session, source) = session::of(&sessions)?;
    // A plan is read in its call, where editors give it room.
    if CLIENT.get().shows_forms && questions.iter().all(|question| question.detail.is_none()) {
        return fill_in(&session.id, &questions).await;
    }
    let mut answers = Vec::new();
    for Question { id, header, text, detail, options, .. } in questions {
        // With no form there is no way to type an answer, except as the next message.
        options.first()?;
        let explained =
            options.iter().filter_map(|it| Some(format!("\n- {}: {}", it.label, it.description.as_ref()?)));
        let shown = detail.map(|detail| detail + "\n\n").unwrap_or_default()
            + &text
            + "\n"
            + &explained.collect::<String>();
        let offered =
            options.iter().enumerate().map(|(index, it)| option(&index.to_string(), &it.label, "allow_once"));
        let offered = offered.chain([option(SKIP, "Answer in the chat", "reject_once")]).collect();
        let chosen =
            choose(&session, &source, header.as_deref().unwrap_or("Question"), shown, offered).await?;
        let chosen = options.get(chosen.parse::<usize>().ok()?)?;
        answers.push(Answer { id, selected: vec![chosen.label.clone()], custom: None });
    }
    Some(answers)
}

fn option(id: &str, name: &str, kind: &str) -> Value {
    json!({ "optionId": id, "name": name, "kind": kind })
}

async fn request(method: &str, params: Value) -> Option<Value> {
    tenon_serve::request(method, params)?.withdrawn_by("$/cancel_request", "requestId").await.ok()
}

/// The id of the option that was chosen, which is empty if the editor has cancelled the request.
async fn choose(
    session: &Session,
    source: &str,
    title: &str,
    markdown: String,
    options: Value,
) -> Option<String> {
    let asking = session.screen.borrow().asking_call(source);
    let lone = asking.is_none().then(|| Lone::show(session, title));
    let mut call =
        asking.or_else(|| lone.as_ref().map(|lone| json!({ "toolCallId": lone.id, "title": title })))?;
    let diffs =
        call["content"].as_array().into_iter().flatten().filter(|part| part["type"] == "diff").cloned();
    call["content"] = [content::in_call(content::text(&markdown))].into_iter().chain(diffs).collect();
    call["status"] = "pending".into();
    let params = json!({ "sessionId": session.id, "toolCall": call, "options": options });
    let outcome = &request("session/request_permission", params).await?["outcome"];
    Some(outcome["optionId"].as_str().filter(|_| outcome["outcome"] == "selected").unwrap_or_default().into())
}

/// A request for permission must be about a call, so one is made up for it, and ended with it.
struct Lone<'a> {
    session: &'a Session,
    id: String,
}

impl<'a> Lone<'a> {
    fn show(session: &'a Session, title: &str) -> Self {
        LONE_REQUESTS.set(LONE_REQUESTS.get() + 1);
        let id = format!("question-{}", LONE_REQUESTS.get());
        session
            .screen
            .borrow_mut()
            .send("tool_call", json!({ "toolCallId": id, "title": title, "status": "pending" }));
        Self { session, id }
    }
}

impl Drop for Lone<'_> {
    fn drop(&mut self) {
        self.session
            .screen
            .borrow_mut()
            .send("tool_call_update", json!({ "toolCallId": self.id, "status": "completed" }));
    }
}

/// Each question is a field, with a second for the person's own words if it has options.
async fn fill_in(session: &str, questions: &[Question]) -> Option<Vec<Answer>> {
    let names = |index: usize| (format!("q{index}"), format!("q{index}_own"));
    let mut fields = Map::new();
    for (index, Question { text, options, multi_select, .. }) in questions.iter().enumerate() {
        let choices = options
            .iter()
            .map(|it| json!({ "const": it.label, "title": it.label, "description": it.description }));
        let (choices, (chosen, own)): (Value, _) = (choices.collect(), names(index));
        if !options.is_empty() {
            let field = match multi_select {
                true => json!({ "type": "array", "title": text, "items": { "anyOf": choices } }),
                false => json!({ "type": "string", "title": text, "oneOf": choices }),
            };
            fields.insert(chosen, field);
        }
        fields.insert(own, json!({ "type": "string", "title": if options.is_empty() { text } else { "Or in your own words" } }));
    }
    let message = if let [only] = questions { &only.text } else { "The agent has some questions." };
    let schema = json!({ "type": "object", "properties": fields });
    let params =
        json!({ "sessionId": session, "mode": "form", "message": message, "requestedSchema": schema });
    let reply = request("elicitation/create", params).await.filter(|reply| reply["action"] == "accept")?;
    let answer = |(index, question): (usize, &Question)| {
        let (chosen, own) = names(index);
        let chosen = &reply["content"][chosen];
        let labels = chosen.as_array().into_iter().flatten().chain([chosen]).filter_map(Value::as_str);
        let custom = reply["content"][own].as_str().filter(|text| !text.trim().is_empty());
        Answer {
            id: question.id.clone(),
            selected: labels.map(String::from).collect(),
            custom: custom.map(String::from),
        }
    };
    Some(questions.iter().enumerate().map(answer).collect())
}
