//! Builds a reply from the chunks of a chat stream.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tenon_llm_kit::{Decoder, Draft, Part, Text, failure};
use tenon_sdk::types::{Failure, Stop, Usage};

use super::Chat;
use super::calls::{Calls, Fragment};
use super::dialect::Dialect;

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
    #[serde(borrow)]
    object: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    finish_reason: Option<String>,
    usage: Option<Value>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Delta<'a> {
    content: Option<Text<'a>>,
    refusal: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
    reasoning_text: Option<Text<'a>>,
    /// OpenRouter's record of the upstream provider's reasoning.
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<Fragment<'a>>>,
    extra_content: Option<Value>,
}

pub struct Stream<'a> {
    chat: &'a Chat,
    text: Option<Part>,
    reasoning: Option<Part>,
    details: Vec<Value>,
    calls: Calls,
    /// A signature that came outside any call.
    loose_signature: Option<Value>,
    refused: bool,
    finish_reason: Option<String>,
}

impl Decoder for Stream<'_> {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<Option<Stop>, Failure> {
        if data == "[DONE]" {
            return self.finish(draft).map(Some);
        }
        if data.starts_with('[') {
            return Err(failure::of_event(data));
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(failure::malformed)?;
        if chunk.error.is_some() || chunk.object.is_some_and(|object| object.0 == "error") {
            return Err(failure::of_event(data));
        }
        let mut usage = chunk.usage;
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            usage = usage.or(choice.usage);
            if let Some(delta) = choice.delta {
                self.extend(delta, draft);
            }
            if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
                self.finish_reason = Some(reason);
            }
        }
        draft.usage = usage.as_ref().and_then(counts).or(draft.usage);
        Ok(None)
    }

    /// Not every server sends `[DONE]`.
    fn end(&mut self, draft: &mut Draft) -> Result<Option<Stop>, Failure> {
        self.finish_reason.is_some().then(|| self.finish(draft)).transpose()
    }
}

impl<'a> Stream<'a> {
    pub fn new(chat: &'a Chat) -> Self {
        let (text, reasoning, details, calls, loose_signature, refused, finish_reason) = Default::default();
        Self { chat, text, reasoning, details, calls, loose_signature, refused, finish_reason }
    }

    fn extend(&mut self, delta: Delta, draft: &mut Draft) {
        let is_filled = |text: &Text| !text.0.is_empty();
        let fields = [
            ("reasoning_content", delta.reasoning_content),
            ("reasoning", delta.reasoning),
            ("reasoning_text", delta.reasoning_text),
        ];
        // Some servers send the same text under two names.
        if let Some((field, text)) =
            fields.into_iter().find_map(|(field, text)| Some((field, text.filter(is_filled)?)))
        {
            let part = *self.reasoning.get_or_insert_with(|| draft.open_reasoning());
            if draft.sealed(part, "field").is_null() {
                draft.seal(part, "field", field);
            }
            draft.append(part, &text.0);
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.reasoning.get_or_insert_with(|| draft.open_reasoning());
            self.add_detail(detail, draft);
        }
        let refusal = delta.refusal.filter(is_filled);
        self.refused |= refusal.is_some();
        for text in delta.content.filter(is_filled).into_iter().chain(refusal) {
            let part = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(part, &text.0);
        }
        for fragment in delta.tool_calls.into_iter().flatten() {
            self.calls.add(fragment, draft);
        }
        self.loose_signature = delta.extra_content.or(self.loose_signature.take());
    }

    /// A detail's text comes in pieces and its signature last, but must go back as one.
    fn add_detail(&mut self, detail: Value, draft: &mut Draft) {
        let continues = |last: &&mut Value| {
            matches!(detail["type"].as_str(), Some("reasoning.text" | "reasoning.summary"))
                && (&last["type"], &last["index"]) == (&detail["type"], &detail["index"])
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            draft.charge(detail.to_string().len());
            return self.details.push(detail);
        };
        for (name, value) in detail.as_object().into_iter().flatten() {
            match (&mut last[name], value) {
                (Value::String(whole), Value::String(piece)) if name == "text" || name == "summary" => {
                    draft.charge(piece.len());
                    whole.push_str(piece);
                }
                (own, _) if own.is_null() || *own == "" => {
                    draft.charge(name.len() + value.to_string().len());
                    own.clone_from(value);
                }
                _ => {}
            }
        }
    }

    fn finish(&mut self, draft: &mut Draft) -> Result<Stop, Failure> {
        if let Some(part) = self.reasoning.filter(|_| !self.details.is_empty()) {
            draft.seal(part, "details", std::mem::take(&mut self.details));
        }
        if let (Some(first), Some(signature)) = (self.calls.parts().next(), self.loose_signature.take())
            && draft.sealed(first, "extraContent").is_null()
        {
            draft.seal(first, "extraContent", signature);
        }
        let Chat { dialect, renamed } = self.chat;
        for part in self.calls.parts() {
            if let Some(call) = draft.call(part)
                && let Some(own) = renamed.iter().find(|own| dialect.tool_name(own) == call.name)
            {
                call.name.clone_from(own);
            }
        }
        match self.finish_reason.as_deref().unwrap_or_default() {
            "length" => Ok(Stop::MaxTokens),
            reason if reason.starts_with("content_filter") || self.refused => Ok(Stop::Refusal),
            reason @ ("error" | "insufficient_system_resource") => Err(failure::abandoned(reason)),
            _ if *dialect == Dialect::DeepSeek => draft.refuse_leaked_call().map(|()| Stop::EndTurn),
            _ => Ok(Stop::EndTurn),
        }
    }
}

/// Here the prompt's count includes what the cache served.
fn counts(usage: &Value) -> Option<Usage> {
    let details = &usage["prompt_tokens_details"];
    let cache_read_tokens =
        details["cached_tokens"].as_u64().or(usage["prompt_cache_hit_tokens"].as_u64()).unwrap_or(0);
    let cache_write_tokens = details["cache_write_tokens"].as_u64().unwrap_or(0);
    Some(Usage {
        input_tokens: usage["prompt_tokens"]
            .as_u64()?
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        output_tokens: usage["completion_tokens"].as_u64().unwrap_or(0),
        cache_read_tokens,
        cache_write_tokens,
    })
}
