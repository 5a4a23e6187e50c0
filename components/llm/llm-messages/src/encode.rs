//! Turns the surface into the `system` and `messages` fields of a request.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tenon_llm_kit::Encoder;
use tenon_sdk::types::{Block, Message, Role, ToolCall};

use crate::config::Dialect;
use crate::stream::{ReplayState, Seal};

const LONGEST_CALL_ID: usize = 64;

/// Whom the messages are encoded for. If this changes, they must all be encoded again.
#[derive(PartialEq)]
pub struct Audience {
    pub dialect: Dialect,
    pub provider: String,
    pub model: String,
    /// Thinking is left out of this many entries at the start.
    pub thinking_from: u32,
}

/// Neighbours of one role merge, so the last message stays open until the role changes.
pub struct Transcript {
    pub audience: Audience,
    entries: u32,
    open_role: Option<&'static str>,
    unanswered_calls: usize,
    /// Results must come first in their message, so these user blocks wait for the last of them.
    held_back: Vec<u8>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    Image { source: ImageSource<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: Cow<'a, str>, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: Cow<'a, str>, content: Vec<Part<'a>>, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct ImageSource<'a> {
    media_type: &'a str,
    data: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    provider: String,
    model: String,
    replay_state: ReplayState,
}

impl Encoder for Transcript {
    fn push(&mut self, message: &Message, out: &mut Vec<u8>) {
        match message.role {
            Role::System if self.entries == 0 => {
                out.extend(br#""system":"#);
                write_json(out, &message.text());
                out.push(b',');
            }
            // Few models take a system message here, and replacing the first would lose the cache.
            Role::System => {
                let notice = "These instructions replace the system prompt from here on.";
                let text = format!("<system-reminder>\n{notice}\n\n{}\n</system-reminder>", message.text());
                self.write_user(&[Part::Text { text: text.into() }], out);
            }
            Role::User => self.write_user(&message.content.iter().filter_map(shown).collect::<Vec<_>>(), out),
            Role::Tool => {
                self.write("user", &[tool_result(message)], out);
                self.unanswered_calls = self.unanswered_calls.saturating_sub(1);
                if self.unanswered_calls == 0 {
                    out.append(&mut self.held_back);
                }
            }
            Role::Assistant => {
                let source = serde_json::from_str(&message.source).unwrap_or_default();
                self.write("assistant", &self.assistant_parts(message, &source), out);
                self.unanswered_calls += message.tool_calls().count();
            }
        }
        self.entries += 1;
    }
}

impl Transcript {
    pub fn new(audience: Audience) -> Self {
        Self { audience, entries: 0, open_role: None, unanswered_calls: 0, held_back: Vec::new() }
    }

    /// What ends the body after the bytes written so far.
    pub fn closing(&self) -> String {
        match self.open_role {
            Some(_) => format!("{}]}}]}}", String::from_utf8_lossy(&self.held_back)),
            None => r#""messages":[]}"#.into(),
        }
    }

    fn write_user(&mut self, parts: &[Part], out: &mut Vec<u8>) {
        if self.unanswered_calls == 0 {
            return self.write("user", parts, out);
        }
        for part in parts {
            self.held_back.push(b',');
            write_json(&mut self.held_back, part);
        }
    }

    fn write(&mut self, role: &'static str, parts: &[Part], out: &mut Vec<u8>) {
        for part in parts {
            match self.open_role.replace(role) {
                Some(open) if open == role => out.push(b','),
                Some(_) => out.extend(format!(r#"]}},{{"role":"{role}","content":["#).as_bytes()),
                None => out.extend(format!(r#""messages":[{{"role":"{role}","content":["#).as_bytes()),
            }
            write_json(out, part);
        }
    }

    fn assistant_parts<'a>(&self, message: &'a Message, source: &'a Source) -> Vec<Part<'a>> {
        let part = |(index, block): (usize, &'a Block)| match block {
            Block::Reasoning(text) => self.thinking(text, source, source.replay_state.blocks.get(index)),
            Block::ToolCall(call) => Some(tool_use(call)),
            Block::Text(_) => shown(block),
            Block::Image(_) => None,
        };
        let mut parts: Vec<_> = message.content.iter().enumerate().filter_map(part).collect();
        let is_thinking = |part: &Part| matches!(part, Part::Thinking { .. } | Part::RedactedThinking { .. });
        if parts.iter().all(is_thinking) {
            parts.clear();
        } else if self.audience.dialect == Dialect::DeepSeek && !parts.iter().any(is_thinking) {
            // DeepSeek refuses an earlier turn that has no thinking block.
            parts.insert(0, Part::Thinking { thinking: "", signature: "" });
        }
        parts
    }

    /// Thinking goes back only to where it came from.
    fn thinking<'a>(&self, text: &'a str, source: &Source, seal: Option<&'a Seal>) -> Option<Part<'a>> {
        let Audience { dialect, provider, model, thinking_from } = &self.audience;
        if source.provider != *provider || self.entries < *thinking_from {
            return None;
        }
        let signature = seal.and_then(|seal| seal.signature.as_deref());
        match (dialect, seal.and_then(|seal| seal.redacted.as_deref())) {
            (Dialect::DeepSeek, _) => {
                Some(Part::Thinking { thinking: text, signature: signature.unwrap_or("") })
            }
            (Dialect::Anthropic, _) if source.model != *model => None,
            (Dialect::Anthropic, Some(data)) => Some(Part::RedactedThinking { data }),
            (Dialect::Anthropic, None) => Some(Part::Thinking { thinking: text, signature: signature? }),
        }
    }
}

/// Text and images. Providers refuse blank text.
fn shown(block: &Block) -> Option<Part<'_>> {
    match block {
        Block::Text(text) if !text.trim().is_empty() => Some(Part::Text { text: text.into() }),
        Block::Image(image) => {
            Some(Part::Image { source: ImageSource { media_type: &image.media_type, data: &image.base64 } })
        }
        _ => None,
    }
}

/// Malformed arguments go back as `{}`: the result has already told the model what was wrong, and
/// the provider would refuse every later request that held them.
fn tool_use(call: &ToolCall) -> Part<'_> {
    let is_object = serde_json::from_str::<Value>(&call.arguments).is_ok_and(|value| value.is_object());
    let input =
        serde_json::from_str(if is_object { &call.arguments } else { "{}" }).expect("it has just parsed");
    Part::ToolUse { id: call_id(&call.id), name: &call.name, input }
}

fn tool_result(message: &Message) -> Part<'_> {
    let allowed = |part: &Part| !message.is_error || matches!(part, Part::Text { .. });
    let mut content: Vec<_> = message.content.iter().filter_map(shown).filter(allowed).collect();
    if content.is_empty() {
        content.push(Part::Text { text: "(no output)".into() });
    }
    // DeepSeek ignores `is_error`, so the text has to say it too.
    if let [Part::Text { text }, ..] = content.as_mut_slice()
        && message.is_error
        && !text.starts_with("Error")
    {
        text.to_mut().insert_str(0, "Error: ");
    }
    let tool_use_id = call_id(message.tool_call_id.as_deref().unwrap_or_default());
    Part::ToolResult { tool_use_id, content, is_error: message.is_error }
}

/// An id from another provider may not fit this protocol. Call and result get the same stand-in.
fn call_id(id: &str) -> Cow<'_, str> {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if (1..=LONGEST_CALL_ID).contains(&id.len()) && id.bytes().all(fits) {
        return id.into();
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    format!("call_{:016x}", hasher.finish()).into()
}

fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("strings and records always serialise");
}
