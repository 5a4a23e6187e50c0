//! Has the model summarise the start of the conversation: in one request if that fits, or else in parts.

use tenon_log::surface::BYTES_PER_TOKEN;
use tenon_sdk::types::{Aside, Block, Message, Outcome, Reply, Role, Stop, SurfaceRange};
use tenon_sdk::{Error, Result, Scope, llm_aside};

use crate::OVERFLOW;
use crate::meter::Reading;
use crate::prune::pruned;
use crate::surface::{Entry, Surface, tokens};

const MAX_SUMMARY_TOKENS: u64 = 16_000;
/// A part is one logged message.
const PART_BYTES: (usize, usize) = (2 << 10, 2 << 20);

pub async fn write(
    scope: &Scope,
    surface: &Surface,
    cut: usize,
    reading: &Reading,
    focus: &str,
) -> Result<String> {
    let limit = reading.limit.unwrap_or(u64::MAX);
    let max_tokens = (limit / 8).clamp(256, MAX_SUMMARY_TOKENS);
    let focus =
        if focus.is_empty() { String::new() } else { format!("The user asks you to focus on: {focus}") };
    let instruction = format!(include_str!("instruction.txt"), words = max_tokens / 2, focus = focus);
    let ask = async |length: usize, text: String| {
        let aside = Aside {
            purpose: "compaction".into(),
            surface: SurfaceRange { length: length as u32, ..surface.range },
            messages: vec![Message::user("compaction", text)],
            max_tokens: Some(max_tokens as u32),
        };
        match llm_aside::ask(scope, aside).await? {
            // A remark before a call is no summary. One that was cut short is the last resort.
            Outcome::Replied(Reply { content, stop, .. }) => {
                let is_usable = stop == Stop::EndTurn || (stop == Stop::MaxTokens && length == 0);
                let has_call = content.iter().any(|block| matches!(block, Block::ToolCall(_)));
                let text = content.iter().filter_map(Block::as_text).filter(|_| is_usable && !has_call);
                Ok(Some(text.collect::<String>()))
            }
            Outcome::Failed(failed) if failed.failure.code == OVERFLOW => Ok(None),
            Outcome::Failed(failed) => Err(Error::failed(failed.failure.code, failed.failure.message)),
        }
    };

    // A model that answers with a call is asked again below, where it has no tools.
    if reading.tokens.saturating_sub(tokens(&surface.entries[cut..])) + max_tokens < limit
        && let Some(summary) = ask(cut, instruction.clone()).await?.filter(|text| !text.trim().is_empty())
    {
        return Ok(summary);
    }

    let transcript = transcript(&surface.entries[..cut]);
    let (mut rest, mut summary) = (transcript.as_str(), String::new());
    let mut size =
        (limit / 2).saturating_mul(BYTES_PER_TOKEN).clamp(PART_BYTES.0 as u64, PART_BYTES.1 as u64) as usize;
    while !rest.is_empty() {
        let (part, later) = rest.split_at(rest.floor_char_boundary(size));
        let text = format!(
            "<notes-so-far>\n{summary}\n</notes-so-far>\n<conversation>\n{part}\n</conversation>\n\n"
        );
        match ask(0, text + &instruction).await? {
            Some(text) if text.trim().is_empty() => {
                return Err(Error::failed("NO_SUMMARY", "the model wrote no summary"));
            }
            Some(text) => (rest, summary) = (later, text),
            None if part.len() > PART_BYTES.0 => size = part.len() / 2,
            None => return Err(Error::failed(OVERFLOW, "the model has no room even for a small part of it")),
        }
    }
    Ok(summary)
}

fn transcript(entries: &[Entry]) -> String {
    let mut text = String::new();
    for (_, message) in entries {
        let speaker = match message.role {
            Role::System => continue,
            Role::User => "User",
            Role::Assistant => "You",
            Role::Tool => "Result",
        };
        text += &format!("{speaker}: {}\n", pruned(message).as_ref().unwrap_or(message).text());
        text.extend(
            message.tool_calls().map(|call| format!("You called {} {}\n", call.name, call.arguments)),
        );
    }
    text
}
