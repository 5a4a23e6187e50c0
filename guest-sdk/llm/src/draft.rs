//! A reply while it arrives, and the rules by which it is accepted.

use std::mem;

use serde_json::{Value, json};
use tenon_sdk::types::{Block, Delta, Failure, Reply, Stop, ToolCall, Usage};

use crate::failure;

/// A reply has to fit in one message between plugins.
const LARGEST_REPLY_MB: usize = 4;
/// Only a model that is stuck in a loop makes more, and logging each takes time in the number still open.
const MOST_CALLS: usize = 1_000;
/// What a block counts for beyond its content, so that endless empty blocks meet the limit too.
const BLOCK_OVERHEAD: usize = 256;

#[derive(Default)]
pub struct Draft {
    blocks: Vec<(Block, Value)>,
    deltas: Vec<Delta>,
    size: usize,
    calls: usize,
    pub usage: Option<Usage>,
}

/// Names a block of a [`Draft`].
#[derive(Clone, Copy)]
pub struct Part(usize);

impl Draft {
    pub fn open_text(&mut self) -> Part {
        self.open(Block::text(""))
    }

    pub fn open_reasoning(&mut self) -> Part {
        self.open(Block::Reasoning(String::new()))
    }

    pub fn open_call(&mut self, id: &str, name: &str) -> Part {
        self.size += id.len() + name.len();
        self.calls += 1;
        self.open(Block::ToolCall(ToolCall { id: id.into(), name: name.into(), arguments: String::new() }))
    }

    fn open(&mut self, block: Block) -> Part {
        self.size += BLOCK_OVERHEAD;
        self.blocks.push((block, json!({})));
        Part(self.blocks.len() - 1)
    }

    /// Adds to a block's text, or to a call's arguments.
    pub fn append(&mut self, part: Part, text: &str) {
        if text.is_empty() {
            return;
        }
        self.size += text.len();
        self.content(part).push_str(text);
        match (&self.blocks[part.0].0, self.deltas.last_mut()) {
            (Block::Text(_), Some(Delta::Text(batch)))
            | (Block::Reasoning(_), Some(Delta::Reasoning(batch))) => {
                batch.push_str(text);
            }
            (Block::Text(_), _) => self.deltas.push(Delta::Text(text.into())),
            (Block::Reasoning(_), _) => self.deltas.push(Delta::Reasoning(text.into())),
            _ => {}
        }
    }

    /// Makes `whole` the block's content. What it adds to the pieces so far is streamed.
    pub fn complete(&mut self, part: Part, whole: &str) {
        match whole.strip_prefix(self.content(part).as_str()) {
            Some(rest) => self.append(part, rest),
            None => {
                self.size += whole.len();
                whole.clone_into(self.content(part));
            }
        }
    }

    /// A block's text, or a call's arguments.
    pub fn content(&mut self, part: Part) -> &mut String {
        match &mut self.blocks[part.0].0 {
            Block::Text(text) | Block::Reasoning(text) => text,
            Block::ToolCall(call) => &mut call.arguments,
            Block::Image(_) => unreachable!("a draft opens no image"),
        }
    }

    /// `None` if the block is not a call.
    pub fn call(&mut self, part: Part) -> Option<&mut ToolCall> {
        if let Block::ToolCall(call) = &mut self.blocks[part.0].0 { Some(call) } else { None }
    }

    /// Keeps with a block what the provider must see again in order to accept it, such as a signature.
    pub fn seal(&mut self, part: Part, name: &str, value: impl Into<Value>) {
        let value = value.into();
        self.size += value.as_str().map_or_else(|| value.to_string().len(), str::len);
        self.blocks[part.0].1[name] = value;
    }

    /// What [`Draft::seal`] has kept under `name`, or null.
    pub fn sealed(&self, part: Part, name: &str) -> &Value {
        &self.blocks[part.0].1[name]
    }

    /// Counts bytes that a decoder holds itself against the limit on a reply.
    pub fn charge(&mut self, bytes: usize) {
        self.size += bytes;
    }

    /// DeepSeek sometimes writes a call out in its own markup, in place of making it.
    pub fn refuse_leaked_call(&self) -> Result<(), Failure> {
        let blocks = || self.blocks.iter().map(|(block, _)| block);
        let is_markup = |text: &str| text.contains("DSML｜invoke") && text.trim_end().ends_with('>');
        if blocks().filter_map(Block::as_text).any(is_markup) && !blocks().any(is_call) {
            return Err(failure::transient("MALFORMED_RESPONSE", "the model wrote a tool call as text"));
        }
        Ok(())
    }

    pub(crate) fn check_size(&self) -> Result<(), Failure> {
        let limit = match self {
            Self { size, .. } if *size > LARGEST_REPLY_MB << 20 => format!("{LARGEST_REPLY_MB} MB"),
            Self { calls, .. } if *calls > MOST_CALLS => format!("{MOST_CALLS} tool calls"),
            _ => return Ok(()),
        };
        let message = format!("the reply is over the limit of {limit}; ask for the work in smaller parts");
        Err(failure::permanent("REPLY_TOO_LARGE", message))
    }

    pub(crate) fn take_deltas(&mut self) -> Vec<Delta> {
        mem::take(&mut self.deltas)
    }

    pub(crate) fn into_partial(self) -> Vec<Block> {
        let fits = self.check_size().is_ok();
        self.blocks.into_iter().filter(|_| fits).map(|(block, _)| block).collect()
    }

    /// Whether a reply uses tools is told by its calls, as servers often give the wrong reason.
    pub fn finish(&mut self, stop: Stop) -> Result<Reply, Failure> {
        let cut_short = matches!(stop, Stop::MaxTokens | Stop::Refusal);
        let mut blocks = mem::take(&mut self.blocks);
        // A call in a reply that was cut short may be only half of what the model meant.
        blocks.retain(|(block, _)| block.as_text() != Some("") && !(cut_short && is_call(block)));
        let (mut content, seals): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        for block in &mut content {
            if let Block::ToolCall(call) = block
                && call.arguments.trim().is_empty()
            {
                call.arguments = "{}".into();
            }
        }
        let stop = match stop {
            _ if cut_short => stop,
            _ if content.is_empty() => {
                return Err(failure::transient("EMPTY_RESPONSE", "the reply was empty"));
            }
            _ if content.iter().any(is_call) => Stop::ToolUse,
            _ => Stop::EndTurn,
        };
        let is_sealed = seals.iter().any(|seal| *seal != json!({}));
        let replay_state = is_sealed.then(|| json!({ "blocks": seals }).to_string());
        Ok(Reply { content, stop, usage: self.usage.filter(is_credible), replay_state })
    }
}

/// Counts are added up and steer compaction, so absurd ones are worse than none.
fn is_credible(usage: &Usage) -> bool {
    let counts = [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens];
    counts.into_iter().all(|count| u32::try_from(count).is_ok())
}

fn is_call(block: &Block) -> bool {
    matches!(block, Block::ToolCall(_))
}
