//! The log as it was stored: each event in brief, one whole, or all that one request sent.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tenon_app::prompt::Prompt;
use tenon_app::view::{Prices, Tokens, Update, View};
use tenon_log::line::{self, Envelope};
use tenon_log::request::Sent;
use tenon_log::surface::estimated_tokens;
use tenon_sdk::types::{Block, Event, Message};
use tenon_sdk::{Result, scopes, session_archive};

use crate::{keeping, not_found};

const WIDTH: usize = 160;

#[derive(Deserialize)]
pub struct Since {
    session: String,
    from: u64,
}

#[derive(Deserialize)]
pub struct At {
    session: String,
    seq: u64,
}

/// Shows each line from `first` on to `visit`, with its seq, until that has an answer.
async fn scan<T>(
    session: &str,
    first: u64,
    mut visit: impl FnMut(u64, &str) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let (_, pages) = session_archive::read(&scopes::own(), session.into(), first).await?;
    let mut seqs = first..;
    while let Some(lines) = pages.next().await? {
        for (text, seq) in line::split(&lines).zip(&mut seqs) {
            if let Some(found) = visit(seq, text)? {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

/// Up to any damage, which the conversation reports.
pub async fn briefs(Since { session, from }: Since) -> Result<Vec<Box<RawValue>>> {
    let (workspace, mut briefs) = (keeping::header(&session).await?.cwd, Vec::new());
    let visit = |seq, text: &str| {
        let Ok(event) = Envelope::parse(text, seq) else { return Ok(Some(())) };
        briefs.push(line::raw(&brief(&event, &workspace))?);
        Ok(None)
    };
    match scan(&session, from, visit).await {
        Err(error) if error.code() != "CORRUPT" => Err(error),
        _ => Ok(briefs),
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace()
        .flat_map(|word| word.chars().chain([' ']))
        .take(WIDTH)
        .collect::<String>()
        .trim_end()
        .into()
}

/// What a call is about, as the conversation shows it.
fn subject(event: &Envelope, workspace: &str) -> Value {
    let event = Event {
        seq: event.seq,
        time_ms: event.time,
        type_: event.kind.to_string(),
        data: event.data().into(),
    };
    match View::new(workspace, Prices::new()).apply(&event).into_iter().next() {
        Some(Update::CallStarted(call)) => call.subject.into(),
        _ => "".into(),
    }
}

fn first_words(message: &Message) -> String {
    let text =
        message.content.iter().find_map(|block| block.as_text().filter(|text| !text.trim().is_empty()));
    let calls = || message.tool_calls().map(|call| format!("{}()", call.name)).collect::<Vec<_>>().join(" ");
    let is_image = matches!(message.content.first(), Some(Block::Image(_)));
    text.map_or_else(|| if is_image { "image".into() } else { calls() }, one_line)
}

fn brief(event: &Envelope, workspace: &str) -> Value {
    let kind = &*event.kind;
    let mut brief =
        json!({ "seq": event.seq, "time": event.time, "type": kind, "source": kind.split('/').next() });
    let mut set = |name: &str, value: Value| {
        if !value.is_null() {
            brief[name] = value;
        }
    };
    let data: Value = serde_json::from_str(event.data()).unwrap_or_default();
    let text =
        |value: &Value| json!(one_line(&value.as_str().map_or_else(|| value.to_string(), String::from)));
    if let Some(message) = event.surface_message() {
        set(
            "source",
            data["message"]["source"]["model"]
                .as_str()
                .map_or_else(|| message.source_kind(), String::from)
                .into(),
        );
        set("text", first_words(&message).into());
        set("size", estimated_tokens(&message).into());
        set("call", json!(message.tool_call_id));
        set("isError", json!(message.is_error.then_some(true)));
        set("replaces", json!(event.replaces().ok().flatten().map(|span| [span.first_seq, span.last_seq])));
    } else {
        let (part, call) = match kind {
            "turn/start" => (&data["turn"], &Value::Null),
            "turn/end" => (&data["reason"]["kind"], &Value::Null),
            "tool/call" => (&subject(event, workspace), &data["callId"]),
            "tool/ptc-dispatch-start" => (&subject(event, workspace), &data["subCallId"]),
            "tool/ptc-dispatch" => (&data["content"][0]["text"], &data["subCallId"]),
            "subagent/catalog" | "tool-workflow/agent-start" => (&data["label"], &Value::Null),
            "compaction/summary" => (&data["summary"], &Value::Null),
            "assistant/aside" => (&data["purpose"], &Value::Null),
            _ if data == json!({}) => (&json!(""), &Value::Null),
            _ => (&data, &Value::Null),
        };
        set("text", text(part));
        set("call", call.clone());
        set("source", json!(data["name"].as_str().filter(|_| call.is_string())));
        set("child", json!(data["childId"].as_str().filter(|_| data["label"].is_string())));
        set("isError", json!((kind == "assistant/attempt" || data["isError"] == true).then_some(true)));
    }
    set("usage", json!(data["usage"].is_object().then(|| Tokens::of(&data["usage"]))));
    brief
}

pub async fn event(At { session, seq }: At) -> Result<Box<RawValue>> {
    scan(&session, seq, |_, text| line::checked_json(text).map(Some)).await?.ok_or_else(|| not_found("event"))
}

pub async fn request(At { session, seq: wanted }: At) -> Result<Value> {
    let mut state = tenon_log::State::default();
    let visit = |seq, text: &str| {
        let event = state.apply(text).map_err(|cause| line::corrupt(&session, seq, cause))?;
        if seq < wanted {
            return Ok(None);
        }
        let sent = Sent::of(&event).and_then(|sent| sent.ok()).ok_or_else(|| not_found("request"))?;
        Prompt::new(&state, seq, sent).to_json().map(Some)
    };
    scan(&session, 0, visit).await?.ok_or_else(|| not_found("request"))
}
