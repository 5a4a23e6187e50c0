//! What a request and its reply leave in the session log.

use std::rc::Rc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tenon_llm_kit::failure;
use tenon_log::LoggedMessage;
use tenon_sdk::types::{
    Dispatch, FailedAttempt, Head, Item, Message, NewMessage, Reply, Role, Route, Stop, SurfaceRange,
    ToolSchema,
};
use tenon_sdk::{Error, PerAgent, Result, Scope, session_reader, session_writer};

/// The header that was logged last, with its hash.
static LAST_HEADER: PerAgent<Rc<(Header, String)>> = PerAgent::new();

/// All of a request but its messages.
#[derive(Clone, PartialEq)]
pub struct Header {
    pub provider: String,
    pub model: String,
    pub route: Route,
    pub tools: Vec<ToolSchema>,
}

impl Header {
    pub fn dispatch(&self, surface: SurfaceRange) -> Dispatch {
        let Self { provider, model, route: Route { max_tokens, reasoning_effort, .. }, tools } = self.clone();
        Dispatch { provider, model, max_tokens, reasoning_effort, tools, surface }
    }

    fn to_json(&self) -> Result<Value> {
        let mut config = json!({ "provider": self.provider, "model": self.model });
        if let Some(max_tokens) = self.route.max_tokens {
            config["maxTokens"] = max_tokens.into();
        }
        if let Some(effort) = self.route.reasoning_effort.as_deref() {
            config["reasoningEffort"] = effort.into();
        }
        let tool = |ToolSchema { name, description, parameters }: &ToolSchema| {
            let parameters = parse(parameters, &format!("the schema of the tool `{name}`"))?;
            Ok(json!({ "name": name, "description": description, "parameters": parameters }))
        };
        let tools = self.tools.iter().map(tool).collect::<Result<Value>>()?;
        Ok(json!({ "config": config, "tools": tools }))
    }
}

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
    let Some(event) = session_reader::last_event(scope, "request/header".into()).await? else {
        return Ok(Some("initial"));
    };
    // As text, because the order of keys is part of the hash.
    let earlier = parse(&event.data, "the logged request header")?["header"].to_string();
    let now = header.to_string();
    Ok((earlier != now).then_some("resume"))
}

pub async fn reply(scope: &Scope, header: &Header, reply: &Reply) -> Result<()> {
    let mut source = json!({ "kind": "model", "provider": header.provider, "model": header.model });
    if let Some(state) = &reply.replay_state {
        source["replayState"] = parse(state, "the adapter's replay state")?;
    }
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
    let message = Message {
        source: source.to_string(),
        ..Message::new(Role::Assistant, "model", reply.content.clone())
    };
    let item = Item::Message(NewMessage { message, details: Some(details.to_string()), replaces: None });
    session_writer::append(scope, vec![item], false).await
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

fn parse(text: &str, what: &str) -> Result<Value> {
    serde_json::from_str(text)
        .map_err(|error| Error::failed("INVALID_JSON", format!("{what} is not JSON: {error}")))
}

fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
