//! The text that is searched, and the queries that find it.

use serde_json::Value;
use tenon_log::line::Envelope;
use tenon_sdk::types::{Block, Role};
use tenon_sdk::{Error, Result};

const MAX_MESSAGE_BYTES: usize = 16 << 10;
const MAX_RESULT_BYTES: usize = 4 << 10;
const MAX_QUERY_WORDS: usize = 32;
const MAX_QUERY_BYTES: usize = 1 << 10;

/// These are in every session, so they would match everywhere.
const BOILERPLATE: [&str; 4] = ["system-prompt", "runtime-context", "agent-instructions", "skill-catalog"];

/// A zero-width space, at which SQLite ends a word.
const WORD_BREAK: char = '\u{200b}';

pub fn of(event: &Envelope) -> Option<String> {
    if event.kind == tenon_log::summary::TITLE_EVENT {
        return serde_json::from_str::<Value>(event.data()).ok()?["title"]
            .as_str()
            .map(|title| start(title, 1024));
    }
    let message = event.surface_message()?;
    if BOILERPLATE.contains(&&*message.source_kind()) {
        return None;
    }
    let mut parts = Vec::new();
    for block in message.content {
        match block {
            Block::Text(text) => parts.push(text),
            // Parsed, or the `n` of an escaped line break would stick to the next word.
            Block::ToolCall(call) => {
                parts.push(call.name);
                strings_in(
                    serde_json::from_str(&call.arguments).unwrap_or(Value::String(call.arguments)),
                    &mut parts,
                );
            }
            _ => {}
        }
    }
    let limit = if message.role == Role::Tool { MAX_RESULT_BYTES } else { MAX_MESSAGE_BYTES };
    Some(start(&parts.join(" "), limit)).filter(|text| !text.is_empty())
}

fn strings_in(value: Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| strings_in(item, found)),
        Value::Object(fields) => fields.into_iter().for_each(|(_, item)| strings_in(item, found)),
        _ => {}
    }
}

fn start(text: &str, max_bytes: usize) -> String {
    segmented(&text[..text.floor_char_boundary(max_bytes)])
}

/// Where a script has no spaces, each character becomes a word, and a phrase then finds any run of them.
fn segmented(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{e00}'..='\u{eff}'
            | '\u{3040}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{20000}'..='\u{3134f}' => {
                spaced.extend([WORD_BREAK, character, WORD_BREAK]);
            }
            '\0' => spaced.push(' '),
            _ => spaced.push(character),
        }
    }
    spaced
}

/// On one line, as it was written.
pub fn snippet(stored: &str) -> String {
    let joined = stored.replace(WORD_BREAK, "").split_whitespace().collect::<Vec<_>>().join(" ");
    joined.chars().take(300).collect()
}

/// Quotes every word, so that none is taken for FTS5's syntax. A `"phrase"` and a `prefix*` keep their meaning.
pub fn query(words: &str) -> Result<String> {
    let mut terms = Vec::new();
    for (position, part) in words.split('"').enumerate() {
        let is_phrase = position % 2 == 1;
        terms.extend(if is_phrase { vec![part] } else { part.split_whitespace().collect() });
    }
    terms.retain(|term| term.chars().any(char::is_alphanumeric));
    if !(1..=MAX_QUERY_WORDS).contains(&terms.len()) || words.len() > MAX_QUERY_BYTES {
        let message = format!("search for 1 to {MAX_QUERY_WORDS} words, of {MAX_QUERY_BYTES} bytes in all");
        return Err(Error::failed("INVALID_QUERY", message));
    }
    let quoted =
        |term: &&str| format!("\"{}\"{}", segmented(term), if term.ends_with('*') { "*" } else { "" });
    Ok(terms.iter().map(quoted).collect::<Vec<_>>().join(" "))
}
