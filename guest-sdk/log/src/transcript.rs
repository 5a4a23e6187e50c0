//! A session as text for people.

use tenon_sdk::types::{Block, Message};

use crate::State;
use crate::line::Envelope;

/// Each block with a label that says whose it is. An empty message is one empty part.
pub fn parts(message: &Message) -> Vec<(String, String)> {
    let source = if message.is_error { "tool error".into() } else { message.source_kind() };
    let parts = message.content.iter().map(|block| match block {
        Block::Text(text) => (source.clone(), text.clone()),
        Block::Reasoning(text) => ("thinking".into(), text.clone()),
        Block::ToolCall(call) => (format!("call {}", call.name), call.arguments.clone()),
        Block::Image(image) => {
            (source.clone(), format!("[{}, {} bytes]", image.media_type, image.base64.len() / 4 * 3))
        }
    });
    if message.content.is_empty() { vec![(source.clone(), String::new())] } else { parts.collect() }
}

/// What an event adds to a transcript.
pub fn markdown(state: &State, event: &Envelope) -> String {
    let mut text = String::new();
    if event.kind == "turn/start" {
        text += &format!("\n## Turn {}\n", state.progress.turn);
    }
    if let Ok(Some(span)) = event.replaces() {
        text +=
            &format!("\n*What follows took the place of events {} to {}.*\n", span.first_seq, span.last_seq);
    }
    for (label, part) in event.surface_message().iter().flat_map(parts) {
        let is_prose = matches!(&*label, "user" | "model");
        text += &format!("\n**{label}**\n\n{}\n", if is_prose { part } else { fenced(&part) });
    }
    text
}

/// In a fence that nothing inside it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
