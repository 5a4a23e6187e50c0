//! Spells the conversation as input items.

use serde_json::{Value, json};
use tenon_llm_kit::{Content, Items, Origin, Round, Said, tools};
use tenon_sdk::types::Block;

use super::LONGEST_ID;

pub fn round(round: &Round, items: &mut Items) {
    if let Some(said) = &round.said {
        assistant(said, items);
    }
    for result in &round.results {
        let output = Content::joined(&result.content).map_or_else(|| shown(&result.content), Value::from);
        let call_id = tools::fit_id(result.call_id, LONGEST_ID);
        items.push(json!({ "type": "function_call_output", "call_id": call_id, "output": output }));
    }
    if !round.user.is_empty() {
        items.push(json!({ "type": "message", "role": "user", "content": shown(&round.user) }));
    }
}

/// The server insists that a reasoning item is followed by the item that it led to, and that an item
/// with an id has its reasoning. So a reply goes back with both, or with neither.
fn assistant(said: &Said, items: &mut Items) {
    let is_reasoning = |block: &Block| matches!(block, Block::Reasoning(_));
    let mut blocks: Vec<_> = said.blocks().collect();
    while blocks.pop_if(|(block, _)| is_reasoning(block)).is_some() {}
    let is_own = said.origin == Origin::SameModel;
    let mut reasoning = blocks.iter().filter(|(block, _)| is_reasoning(block)).peekable();
    let is_whole =
        is_own && reasoning.peek().is_some() && reasoning.all(|(_, seal)| seal["item"].is_object());

    for (block, seal) in blocks {
        let id = seal.get("id").filter(|_| is_whole);
        let mut item = match block {
            Block::Reasoning(_) if is_whole => seal["item"].clone(),
            Block::Text(text) if id.is_some() => json!({
                "type": "message", "role": "assistant", "status": "completed",
                "content": [{ "type": "output_text", "text": text, "annotations": [] }],
            }),
            Block::Text(text) => json!({ "type": "message", "role": "assistant", "content": text }),
            Block::ToolCall(call) => json!({
                "type": "function_call",
                "call_id": tools::fit_id(&call.id, LONGEST_ID),
                "name": tools::name(call),
                "arguments": tools::arguments(call).get(),
            }),
            _ => continue,
        };
        for (name, value) in [("id", id), ("phase", seal.get("phase").filter(|_| is_own))] {
            if let Some(value) = value {
                item[name] = value.clone();
            }
        }
        items.push(item);
    }
}

fn shown(content: &[Content]) -> Value {
    let part = |part: &Content| match part {
        Content::Text(text) => json!({ "type": "input_text", "text": text }),
        Content::Image(image) => {
            json!({ "type": "input_image", "image_url": Content::data_url(image), "detail": "auto" })
        }
    };
    content.iter().map(part).collect()
}
