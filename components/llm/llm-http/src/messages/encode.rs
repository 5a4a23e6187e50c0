//! Spells the conversation as Messages.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tenon_llm_kit::{Content, Items, Origin, Round, Said, tools};
use tenon_sdk::types::Block;

use super::Dialect;

const LONGEST_CALL_ID: usize = 64;
/// How many blocks before a breakpoint Anthropic searches for an entry of its cache.
const CACHE_LOOKBACK: usize = 20;

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: Vec<Marked<'a>>,
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    part: Part<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    Image { source: ImageSource<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: Cow<'a, str>, name: Cow<'a, str>, input: &'a RawValue },
    ToolResult { tool_use_id: Cow<'a, str>, content: Vec<Part<'a>>, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct ImageSource<'a> {
    media_type: &'a str,
    data: &'a str,
}

impl Part<'_> {
    fn is_thinking(&self) -> bool {
        matches!(self, Self::Thinking { .. } | Self::RedactedThinking { .. })
    }
}

pub fn breakpoint() -> Value {
    json!({ "type": "ephemeral" })
}

pub fn round(dialect: Dialect, round: &Round, items: &mut Items) {
    let unmarked = |part| Marked { part, cache_control: None };
    let said = round.said.iter().flat_map(|said| assistant(dialect, said));
    let mut said: Vec<_> = said.map(unmarked).collect();
    let results = round.results.iter().map(|result| Part::ToolResult {
        tool_use_id: tools::fit_id(result.call_id, LONGEST_CALL_ID),
        content: result.content.iter().map(shown).collect(),
        is_error: result.is_error,
    });
    let answer: Vec<_> = results.chain(round.user.iter().map(shown)).map(unmarked).collect();

    // The last request's entry ends just before this round. If the breakpoint at the end is too far
    // from it, one at the start finds it. Thinking cannot be marked.
    if dialect == Dialect::Anthropic
        && round.is_last
        && said.len() + answer.len() >= CACHE_LOOKBACK
        && let Some(first) = said.iter_mut().find(|marked| !marked.part.is_thinking())
    {
        first.cache_control = Some(breakpoint());
    }
    for (role, content) in [("assistant", said), ("user", answer)] {
        if !content.is_empty() {
            items.push(Message { role, content });
        }
    }
}

fn assistant<'a>(dialect: Dialect, said: &'a Said) -> Vec<Part<'a>> {
    let parts = said.blocks().filter_map(|(block, seal)| match block {
        Block::Reasoning(text) => thinking(dialect, said.origin, text, seal),
        Block::ToolCall(call) => Some(Part::ToolUse {
            id: tools::fit_id(&call.id, LONGEST_CALL_ID),
            name: tools::name(call),
            input: tools::arguments(call),
        }),
        block => block.as_text().map(|text| Part::Text { text }),
    });
    let mut parts: Vec<_> = parts.collect();
    // DeepSeek refuses an earlier turn that has no thinking block.
    if dialect == Dialect::DeepSeek && !parts.iter().any(Part::is_thinking) {
        parts.insert(0, Part::Thinking { thinking: "", signature: "" });
    }
    parts
}

fn thinking<'a>(dialect: Dialect, origin: Origin, thinking: &'a str, seal: &'a Value) -> Option<Part<'a>> {
    let signature = seal["signature"].as_str();
    match (dialect, seal["redacted"].as_str()) {
        (Dialect::DeepSeek, _) => Some(Part::Thinking { thinking, signature: signature.unwrap_or("") }),
        (Dialect::Anthropic, _) if origin != Origin::SameModel => None,
        (Dialect::Anthropic, Some(data)) => Some(Part::RedactedThinking { data }),
        (Dialect::Anthropic, None) => Some(Part::Thinking { thinking, signature: signature? }),
    }
}

fn shown<'a>(content: &'a Content) -> Part<'a> {
    match content {
        Content::Text(text) => Part::Text { text },
        Content::Image(image) => {
            Part::Image { source: ImageSource { media_type: &image.media_type, data: &image.base64 } }
        }
    }
}
