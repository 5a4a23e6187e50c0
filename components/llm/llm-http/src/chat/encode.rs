//! Spells the conversation as chat messages.

use serde_json::{Value, json};
use tenon_llm_kit::{Content, Items, Origin, Round, Said, tools};
use tenon_sdk::types::Block;

use super::dialect::Dialect;
use super::gemini;

const LONGEST_CALL_ID: usize = 40;

pub fn round(dialect: Dialect, system: Option<&str>, round: &Round, items: &mut Items) {
    if let Some(system) = system.filter(|_| items.at_start()) {
        items.push(json!({ "role": "system", "content": system }));
    }
    if let Some(said) = &round.said {
        items.push(assistant(dialect, said));
    }
    // A tool message holds only text, so its images open the user message that follows.
    let mut user = Vec::new();
    for result in &round.results {
        let id = tools::fit_id(result.call_id, LONGEST_CALL_ID);
        let texts = result.content.iter().map(|part| part.text().unwrap_or("(The image follows.)"));
        items.push(
            json!({ "role": "tool", "tool_call_id": id, "content": texts.collect::<Vec<_>>().join("\n") }),
        );
        for image in result.content.iter().filter(|part| part.text().is_none()) {
            user.extend([
                shown(&Content::Text(format!("The image from the call {id}:").into())),
                shown(image),
            ]);
        }
    }
    // Many chat templates take only a string, and only one user message in a row.
    let content = match Content::joined(&round.user).filter(|_| user.is_empty()) {
        Some(text) if text.is_empty() => return,
        Some(text) => Value::from(text),
        None => user.into_iter().chain(round.user.iter().map(shown)).collect(),
    };
    items.push(json!({ "role": "user", "content": content }));
}

fn assistant(dialect: Dialect, said: &Said) -> Value {
    let text: String = said.blocks().filter_map(|(block, _)| block.as_text()).collect();
    let mut message = json!({ "role": "assistant", "content": text });
    if dialect == Dialect::DeepSeek {
        // It refuses an earlier turn that lacks the field.
        message["reasoning_content"] = "".into();
    }
    let is_own = said.origin == Origin::SameModel;
    let mut calls = Vec::new();
    for (block, seal) in said.blocks() {
        match (block, seal["field"].as_str()) {
            (Block::Reasoning(_), _) if is_own && seal["details"].is_array() => {
                message["reasoning_details"] = seal["details"].clone();
            }
            (Block::Reasoning(text), Some(field)) if is_own || dialect == Dialect::DeepSeek => {
                message[field] = text.as_str().into();
            }
            (Block::ToolCall(call), _) => {
                let mut spelt = json!({
                    "id": tools::fit_id(&call.id, LONGEST_CALL_ID),
                    "type": "function",
                    "function": {
                        "name": dialect.tool_name(&tools::name(call)),
                        "arguments": tools::arguments(call).get(),
                    },
                });
                if let Some(extra) = seal.get("extraContent").filter(|_| is_own) {
                    spelt["extra_content"] = extra.clone();
                } else if dialect == Dialect::Gemini && calls.is_empty() {
                    spelt["extra_content"] = gemini::stand_in_signature();
                }
                calls.push(spelt);
            }
            _ => {}
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn shown(content: &Content) -> Value {
    match content {
        Content::Text(text) => json!({ "type": "text", "text": text }),
        Content::Image(image) => {
            json!({ "type": "image_url", "image_url": { "url": Content::data_url(image) } })
        }
    }
}
