//! Builds a reply from the events of a Messages stream.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tenon_llm_kit::{Decoder, Draft, Part, Text, failure};
use tenon_sdk::types::{Failure, Stop, Usage};

use super::Dialect;

/// Flat and borrowed, because a tagged enum would copy each of tens of thousands of events first.
#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    #[serde(default)]
    index: u32,
    #[serde(borrow)]
    delta: Option<Change<'a>>,
    content_block: Option<Value>,
    message: Option<Value>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Change<'a> {
    #[serde(borrow, alias = "thinking", alias = "partial_json")]
    text: Option<Text<'a>>,
    signature: Option<String>,
    stop_reason: Option<String>,
}

struct Started {
    index: u32,
    /// `None` for a kind of block that this adapter does not know.
    part: Option<Part>,
    /// The arguments of a call, if no delta brings any.
    initial_input: Option<String>,
}

pub struct Stream {
    dialect: Dialect,
    blocks: Vec<Started>,
    stop_reason: String,
}

impl Decoder for Stream {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<Option<Stop>, Failure> {
        let event: Event = serde_json::from_str(data).map_err(failure::malformed)?;
        if event.error.is_some() || event.kind == "error" {
            return Err(failure::of_event(data));
        }
        match (&*event.kind, event.delta) {
            ("content_block_delta", Some(Change { text, signature, .. })) => {
                let index = event.index;
                let block = self.blocks.iter().rfind(|block| block.index == index);
                let block =
                    block.ok_or_else(|| failure::malformed(format!("block {index} was never started")))?;
                let text = text.as_ref().map_or("", |text| &text.0);
                extend(draft, block.part, text, signature.as_deref().unwrap_or_default());
            }
            ("content_block_start", _) => {
                self.open(event.index, &event.content_block.unwrap_or_default(), draft)
            }
            ("message_start", _) => count(&event.message.unwrap_or_default()["usage"], draft),
            ("message_delta", change) => {
                count(&event.usage.unwrap_or_default(), draft);
                if let Some(reason) = change.and_then(|change| change.stop_reason) {
                    self.stop_reason = reason;
                }
            }
            ("message_stop", _) => return self.finish(draft).map(Some),
            _ => {}
        }
        Ok(None)
    }
}

impl Stream {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, blocks: Vec::new(), stop_reason: String::new() }
    }

    fn open(&mut self, index: u32, start: &Value, draft: &mut Draft) {
        let field = |name| start[name].as_str().unwrap_or_default();
        let part = match field("type") {
            "text" => Some(draft.open_text()),
            "thinking" => Some(draft.open_reasoning()),
            "redacted_thinking" => {
                let part = draft.open_reasoning();
                draft.seal(part, "redacted", field("data"));
                Some(part)
            }
            "tool_use" => Some(draft.open_call(field("id"), field("name"))),
            _ => None,
        };
        let initial_input = start.get("input").filter(|input| !input.is_null()).map(Value::to_string);
        draft.charge(size_of::<Started>() + initial_input.as_ref().map_or(0, String::len));
        self.blocks.push(Started { index, part, initial_input });
        extend(draft, part, &[field("text"), field("thinking")].concat(), field("signature"));
    }

    fn finish(&mut self, draft: &mut Draft) -> Result<Stop, Failure> {
        for Started { part, initial_input, .. } in self.blocks.drain(..) {
            if let (Some(call), Some(input)) = (part.and_then(|part| draft.call(part)), initial_input)
                && call.arguments.trim().is_empty()
            {
                call.arguments = input;
            }
        }
        match self.stop_reason.as_str() {
            "max_tokens" => Ok(Stop::MaxTokens),
            "refusal" => Ok(Stop::Refusal),
            "model_context_window_exceeded" => Err(failure::overflow("the reply filled the context window")),
            reason @ ("insufficient_system_resource" | "schema_enforcement_failed" | "pause_turn") => {
                Err(failure::abandoned(reason))
            }
            _ if self.dialect == Dialect::DeepSeek => draft.refuse_leaked_call().map(|()| Stop::EndTurn),
            _ => Ok(Stop::EndTurn),
        }
    }
}

fn extend(draft: &mut Draft, part: Option<Part>, text: &str, signature: &str) {
    let Some(part) = part else { return };
    draft.append(part, text);
    if !signature.is_empty() {
        let so_far = draft.sealed(part, "signature").as_str().unwrap_or_default();
        draft.seal(part, "signature", format!("{so_far}{signature}"));
    }
}

/// Counts are cumulative, so the last of each wins.
fn count(counts: &Value, draft: &mut Draft) {
    if !counts.is_object() {
        return;
    }
    let zero = Usage { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
    let usage = draft.usage.get_or_insert(zero);
    for (name, count) in [
        ("input_tokens", &mut usage.input_tokens),
        ("output_tokens", &mut usage.output_tokens),
        ("cache_read_input_tokens", &mut usage.cache_read_tokens),
        ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
    ] {
        *count = counts[name].as_u64().unwrap_or(*count);
    }
}
