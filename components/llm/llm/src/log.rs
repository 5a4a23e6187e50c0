//! What a request and its reply leave in the session log.

use std::rc::Rc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tenon_llm_kit::failure;
use tenon_log::LoggedMessage;
use tenon_sdk::types::{
    Aside, FailedAttempt, Head, Item, Message, NewMessage, Reply, Role, Stop, ToolSchema,
};
use tenon_sdk::{PerAgent, Result, Scope, session_reader, session_writer};

use crate::header::{Header, parse};

/// The header that was logged last, with its hash.
static LAST_HEADER: PerAgent<Rc<(Header, String)>> = PerAgent::new();

/// Returns once the request, and all that it will show the model, is on disk.
pub async fn request(scope: &Scope, header: &Header, head: &Head, attempt: u32) -> Result<()> {
    let mut items = Vec::new();
    let logged = match LAST_HEADER.get(scope) {
        Some(last) if last.0 == *header => last,
        last => {
            let now = header.to_json()?;
            let hash = sha256(&now.to_string());
            let reason = if last.is_some() { Some("change") } else { opening_reason(scope, &now).await? };
            if let Some(reason) = reason {
                items.push(Item::event("request/header", json!({ "header": now, "reason": reason })));
            }
            Rc::new((header.clone(), hash))
        }
    };
    let sent = json!({
        "turn": head.position.turn,
        "step": head.position.step,
        "attempt": attempt,
        "entries": head.surface.length,
        "hash": sha256(&format!("{}{}", head.digest, logged.1)),
    });
    items.push(Item::event("request/sent", sent));
    session_writer::append(scope, items, true).await?;
    LAST_HEADER.insert(scope, logged);
    Ok(())
}

/// Why the first header that this plugin sees of a session needs logging, if it does.
async fn opening_reason(scope: &Scope, header: &Value) -> Result<Option<&'static str>> {
    let Some(earlier) = stored_header(scope).await? else { return Ok(Some("initial")) };
    // As text, because the order of keys is part of the hash.
    let (earlier, now) = (earlier.to_string(), header.to_string());
    Ok((earlier != now).then_some("resume"))
}

async fn stored_header(scope: &Scope) -> Result<Option<Value>> {
    let event = session_reader::last_event(scope, "request/header".into()).await?;
    event.map(|event| Ok(parse(&event.data, "the logged request header")?["header"].take())).transpose()
}

/// The tools of the session's last request.
pub async fn last_tools(scope: &Scope) -> Result<Vec<ToolSchema>> {
    match LAST_HEADER.get(scope) {
        Some(last) => Ok(last.0.tools.clone()),
        None => Ok(stored_header(scope).await?.as_ref().map(Header::tools_in).unwrap_or_default()),
    }
}

/// As [`request`], for an aside. Its tools are those of the last `request/header`.
pub async fn aside(scope: &Scope, header: &Header, head: &Head, aside: &Aside, attempt: u32) -> Result<()> {
    let data = json!({
        "turn": head.position.turn,
        "step": head.position.step,
        "attempt": attempt,
        "purpose": aside.purpose,
        "config": header.config(),
        "entries": aside.surface.length,
        "messages": aside.messages.iter().map(LoggedMessage::new).collect::<Result<Vec<_>>>()?,
    });
    session_writer::append(scope, vec![Item::event("request/aside", data)], true).await
}

pub async fn reply(scope: &Scope, header: &Header, reply: &Reply) -> Result<()> {
    let (message, details) = (as_message(header, reply)?, Some(details(reply).to_string()));
    session_writer::append(scope, vec![Item::Message(NewMessage { message, details, replaces: None })], false)
        .await
}

pub async fn aside_reply(scope: &Scope, header: &Header, aside: &Aside, reply: &Reply) -> Result<()> {
    let mut data = details(reply);
    data["purpose"] = aside.purpose.as_str().into();
    data["message"] = json!(LoggedMessage::new(&as_message(header, reply)?)?);
    session_writer::append(scope, vec![Item::event("assistant/aside", data)], false).await
}

fn as_message(header: &Header, reply: &Reply) -> Result<Message> {
    let mut source =
        json!({ "kind": "model", "provider": header.model.provider, "model": header.model.name });
    if let Some(state) = &reply.replay_state {
        source["replayState"] = parse(state, "the adapter's replay state")?;
    }
    Ok(Message {
        source: source.to_string(),
        ..Message::new(Role::Assistant, "model", reply.content.clone())
    })
}

fn details(reply: &Reply) -> Value {
    let stop = match reply.stop {
        Stop::EndTurn => "end-turn",
        Stop::ToolUse => "tool-use",
        Stop::MaxTokens => "max-tokens",
        Stop::Refusal => "refusal",
    };
    let mut details = json!({ "stop": stop });
    if let Some(usage) = &reply.usage {
        details["usage"] = json!({
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "cacheReadTokens": usage.cache_read_tokens,
            "cacheWriteTokens": usage.cache_write_tokens,
        });
    }
    details
}

pub async fn failed_attempt(scope: &Scope, head: &Head, attempt: u32, failed: &FailedAttempt) -> Result<()> {
    let partial = Message::new(Role::Assistant, "model", failed.partial.clone());
    let data = json!({
        "turn": head.position.turn,
        "step": head.position.step,
        "attempt": attempt,
        "failure": failure::to_json(&failed.failure),
        "partial": LoggedMessage::new(&partial)?,
    });
    session_writer::append(scope, vec![Item::event("assistant/attempt", data)], false).await
}

pub fn forget(scope: &Scope) {
    LAST_HEADER.remove(scope);
}

fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
