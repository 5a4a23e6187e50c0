//! Builds a reply from the events of a Messages stream.

use std::borrow::Cow;
use std::mem;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenon_llm_kit::{Decoder, failure};
use tenon_sdk::types::{Block, Delta, Failure, Reply, Stop, ToolCall, Usage};

/// A reply has to fit in one message between plugins.
const LARGEST_REPLY_MB: usize = 4;

/// One seal for each block of a reply.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplayState {
    pub blocks: Vec<Seal>,
}

/// What the provider needs to see again in order to accept a thinking block.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<String>,
}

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

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Draft {
    index: u32,
    /// `None` for a kind of block that this adapter does not know.
    block: Option<Block>,
    seal: Seal,
    /// The arguments of a call, if no delta brings any.
    initial_input: String,
}

#[derive(Default)]
pub struct Stream {
    drafts: Vec<Draft>,
    deltas: Vec<Delta>,
    size: usize,
    usage: Option<Usage>,
    stop_reason: String,
}

impl Decoder for Stream {
    fn event(&mut self, data: &str) -> Result<Option<Reply>, Failure> {
        let event: Event = serde_json::from_str(data).map_err(malformed)?;
        if event.error.is_some() || event.kind == "error" {
            return Err(failure::of_event(data));
        }
        match (&*event.kind, event.delta) {
            ("content_block_delta", Some(change)) => {
                self.extend(event.index, change.text.as_ref().map_or("", |text| &text.0), change.signature)?;
            }
            ("content_block_start", _) => self.open(event.index, &event.content_block.unwrap_or_default())?,
            ("message_start", _) => self.count(&event.message.unwrap_or_default()["usage"]),
            ("message_delta", change) => {
                self.count(&event.usage.unwrap_or_default());
                if let Some(reason) = change.and_then(|change| change.stop_reason) {
                    self.stop_reason = reason;
                }
            }
            ("message_stop", _) => return self.finish().map(Some),
            _ => {}
        }
        Ok(None)
    }

    fn take_deltas(&mut self) -> Vec<Delta> {
        mem::take(&mut self.deltas)
    }

    fn into_partial(self) -> Vec<Block> {
        self.drafts.into_iter().filter_map(|draft| draft.block).collect()
    }
}

impl Stream {
    fn open(&mut self, index: u32, start: &Value) -> Result<(), Failure> {
        let field = |name| start[name].as_str().unwrap_or_default();
        let mut draft = Draft { index, block: None, seal: Seal::default(), initial_input: "{}".into() };
        draft.block = match field("type") {
            "text" => Some(Block::text("")),
            "thinking" => Some(Block::Reasoning(String::new())),
            "redacted_thinking" => {
                draft.seal.redacted = Some(field("data").into());
                Some(Block::Reasoning(String::new()))
            }
            "tool_use" => {
                if !start["input"].is_null() {
                    draft.initial_input = start["input"].to_string();
                }
                let (id, name) = (field("id").into(), field("name").into());
                Some(Block::ToolCall(ToolCall { id, name, arguments: String::new() }))
            }
            _ => None,
        };
        self.size += draft.initial_input.len() + field("data").len();
        self.drafts.push(draft);
        self.extend(index, &[field("text"), field("thinking")].concat(), Some(field("signature").into()))
    }

    fn extend(&mut self, index: u32, text: &str, signature: Option<String>) -> Result<(), Failure> {
        self.size += text.len() + signature.as_ref().map_or(0, String::len);
        if self.size > LARGEST_REPLY_MB << 20 {
            let message = format!("the reply is over the limit of {LARGEST_REPLY_MB} MB");
            return Err(failure::permanent("REPLY_TOO_LARGE", message));
        }
        let draft = self.drafts.iter_mut().rfind(|draft| draft.index == index);
        let draft = draft.ok_or_else(|| malformed(format!("block {index} was never started")))?;
        if let Some(signature) = signature.filter(|signature| !signature.is_empty()) {
            draft.seal.signature.get_or_insert_default().push_str(&signature);
        }
        match (&mut draft.block, self.deltas.last_mut()) {
            _ if text.is_empty() => {}
            (Some(Block::Text(whole)), Some(Delta::Text(batch)))
            | (Some(Block::Reasoning(whole)), Some(Delta::Reasoning(batch))) => {
                whole.push_str(text);
                batch.push_str(text);
            }
            (Some(Block::Text(whole)), _) => {
                whole.push_str(text);
                self.deltas.push(Delta::Text(text.into()));
            }
            (Some(Block::Reasoning(whole)), _) => {
                whole.push_str(text);
                self.deltas.push(Delta::Reasoning(text.into()));
            }
            (Some(Block::ToolCall(call)), _) => call.arguments.push_str(text),
            _ => {}
        }
        Ok(())
    }

    /// Counts are cumulative, so the last of each wins.
    fn count(&mut self, counts: &Value) {
        if !counts.is_object() {
            return;
        }
        let zero = Usage { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
        let usage = self.usage.get_or_insert(zero);
        for (name, count) in [
            ("input_tokens", &mut usage.input_tokens),
            ("output_tokens", &mut usage.output_tokens),
            ("cache_read_input_tokens", &mut usage.cache_read_tokens),
            ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
        ] {
            *count = counts[name].as_u64().unwrap_or(*count);
        }
    }

    fn finish(&mut self) -> Result<Reply, Failure> {
        let cut_short = self.early_stop()?;
        let (mut content, mut blocks) = (Vec::new(), Vec::new());
        for Draft { block, seal, initial_input, .. } in mem::take(&mut self.drafts) {
            content.push(match block {
                // A call in a reply that was cut short may be only half of what the model meant.
                Some(Block::ToolCall(_)) if cut_short.is_some() => continue,
                Some(Block::ToolCall(call)) if call.arguments.trim().is_empty() => {
                    Block::ToolCall(ToolCall { arguments: initial_input, ..call })
                }
                Some(Block::Text(text)) if text.is_empty() => continue,
                Some(block) => block,
                None => continue,
            });
            blocks.push(seal);
        }
        let stop = match cut_short {
            Some(stop) => stop,
            None if content.is_empty() => {
                return Err(failure::transient("EMPTY_RESPONSE", "the reply was empty"));
            }
            None if content.iter().any(|block| matches!(block, Block::ToolCall(_))) => Stop::ToolUse,
            None => Stop::EndTurn,
        };
        let sealed = blocks.iter().any(|seal| *seal != Seal::default());
        let replay_state = sealed.then(|| json!(ReplayState { blocks }).to_string());
        Ok(Reply { content, stop, usage: self.usage, replay_state })
    }

    fn early_stop(&self) -> Result<Option<Stop>, Failure> {
        match self.stop_reason.as_str() {
            "max_tokens" => Ok(Some(Stop::MaxTokens)),
            "refusal" => Ok(Some(Stop::Refusal)),
            "model_context_window_exceeded" => {
                let message = "the reply filled the model's context window; start a new session";
                Err(failure::permanent("CONTEXT_OVERFLOW", message))
            }
            reason @ ("insufficient_system_resource" | "schema_enforcement_failed") => {
                Err(failure::transient("SERVER", format!("the server gave up on the reply: {reason}")))
            }
            _ => Ok(None),
        }
    }
}

fn malformed(cause: impl std::fmt::Display) -> Failure {
    failure::transient(
        "MALFORMED_RESPONSE",
        format!("the stream holds an event that cannot be read: {cause}"),
    )
}
