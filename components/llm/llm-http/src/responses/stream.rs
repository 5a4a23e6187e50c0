//! Builds a reply from the events of a Responses stream. Deltas are for display; what is kept is
//! each item as it stands when done.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tenon_llm_kit::{Decoder, Draft, Part, Text, failure};
use tenon_sdk::types::{Failure, Stop, Usage};

const PARAGRAPH: &str = "\n\n";

/// Events that this adapter does not know may give these names to anything, so they are read late.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    output_index: Option<u32>,
    item_id: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    error: Option<IgnoredAny>,
}

/// Which item an event is about. llama.cpp gives no index, and no id but a call's `call_id`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Index(u32),
    Id(String),
}

#[derive(Default)]
pub struct Stream {
    items: BTreeMap<Key, Part>,
    refused: bool,
}

impl Decoder for Stream {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<Option<Stop>, Failure> {
        if data == "[DONE]" {
            return Ok(None);
        }
        let event: Event = serde_json::from_str(data).map_err(failure::malformed)?;
        if event.error.is_some() || event.kind == "error" {
            return Err(failure::of_event(data));
        }
        let key = |id: &str| event.output_index.map_or_else(|| Key::Id(id.into()), Key::Index);
        let key_of = |item: &Value| key(item["id"].as_str().unwrap_or(text_at(item, "call_id")));
        let item_id = event.item_id.and_then(|id| serde_json::from_str(id.get()).ok());
        let part = self.items.get(&key(item_id.unwrap_or_default())).copied();
        match (event.kind.strip_prefix("response.").unwrap_or_default(), part) {
            ("output_item.added", _) => {
                let item = read(event.item)?;
                self.part_for(key_of(&item), &item, draft);
            }
            ("output_item.done", _) => {
                let item = read(event.item)?;
                self.take(key_of(&item), item, draft);
            }
            ("reasoning_summary_part.added", Some(part)) if !draft.content(part).is_empty() => {
                draft.append(part, PARAGRAPH);
            }
            (
                "output_text.delta"
                | "refusal.delta"
                | "function_call_arguments.delta"
                | "reasoning_summary_text.delta"
                | "reasoning_text.delta",
                Some(part),
            ) => draft.append(part, &read::<Text>(event.delta)?.0),
            ("completed" | "incomplete", _) => return self.finish(read(event.response)?, draft).map(Some),
            ("failed", _) => {
                let error = &read::<Value>(event.response)?["error"];
                return Err(failure::of_event(&json!({ "error": error }).to_string()));
            }
            _ => {}
        }
        Ok(None)
    }
}

impl Stream {
    /// `None` for a kind of item that this adapter does not know.
    fn part_for(&mut self, key: Key, item: &Value, draft: &mut Draft) -> Option<Part> {
        if let Some(part) = self.items.get(&key) {
            return Some(*part);
        }
        let part = match text_at(item, "type") {
            "message" => draft.open_text(),
            "reasoning" => draft.open_reasoning(),
            "function_call" => draft.open_call(text_at(item, "call_id"), text_at(item, "name")),
            _ => return None,
        };
        self.items.insert(key, part);
        Some(part)
    }

    fn take(&mut self, key: Key, mut item: Value, draft: &mut Draft) {
        let Some(part) = self.part_for(key, &item, draft) else { return };
        let pieces = |list| item[list].as_array().into_iter().flatten();
        let texts =
            |list| pieces(list).filter_map(|piece| piece["text"].as_str().or(piece["refusal"].as_str()));
        if item["type"] == "reasoning" {
            draft.complete(
                part,
                &texts("summary").chain(texts("content")).collect::<Vec<_>>().join(PARAGRAPH),
            );
            // With nothing stored, an id alone would mean nothing to the server.
            if item["encrypted_content"].is_string() || pieces("content").next().is_some() {
                item.as_object_mut()
                    .into_iter()
                    .for_each(|item| item.retain(|name, value| name != "status" && !value.is_null()));
                draft.seal(part, "item", item);
            }
            return;
        }
        if let Some(call) = draft.call(part) {
            (call.id, call.name) = (text_at(&item, "call_id").into(), text_at(&item, "name").into());
            draft.complete(part, text_at(&item, "arguments"));
        } else {
            self.refused |= pieces("content").any(|piece| piece["type"] == "refusal");
            draft.complete(part, &texts("content").collect::<String>());
        }
        for name in ["id", "phase"] {
            if let Some(value) = item[name].as_str() {
                draft.seal(part, name, value);
            }
        }
    }

    fn finish(&mut self, mut response: Value, draft: &mut Draft) -> Result<Stop, Failure> {
        if let Some(Value::Array(output)) = response.get_mut("output").filter(|_| self.items.is_empty()) {
            (0..).zip(output.drain(..)).for_each(|(index, item)| self.take(Key::Index(index), item, draft));
        }
        draft.usage = counts(&response["usage"]);
        match response["incomplete_details"]["reason"].as_str() {
            Some("max_output_tokens") => Ok(Stop::MaxTokens),
            Some("content_filter") => Ok(Stop::Refusal),
            Some(reason) => Err(failure::abandoned(reason)),
            None if response["status"] == "incomplete" => Err(failure::abandoned("incomplete")),
            None if self.refused => Ok(Stop::Refusal),
            None => Ok(Stop::EndTurn),
        }
    }
}

fn read<'a, T: Deserialize<'a>>(field: Option<&'a RawValue>) -> Result<T, Failure> {
    serde_json::from_str(field.map_or("null", RawValue::get)).map_err(failure::malformed)
}

fn text_at<'a>(item: &'a Value, name: &str) -> &'a str {
    item[name].as_str().unwrap_or_default()
}

fn counts(usage: &Value) -> Option<Usage> {
    let details = &usage["input_tokens_details"];
    let count = |count: &Value| count.as_u64().unwrap_or(0);
    let (cache_read_tokens, cache_write_tokens) =
        (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
    Some(Usage {
        input_tokens: usage["input_tokens"]
            .as_u64()?
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        output_tokens: count(&usage["output_tokens"]),
        cache_read_tokens,
        cache_write_tokens,
    })
}
