//! The surface as every provider wants it: each reply, then all its results, then the user's words.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use tenon_sdk::types::{Block, Image, Message, Role};

const NEW_PROMPT: &str = "These instructions replace the system prompt from here on.";
const NO_IMAGE: &str = "(An image is left out here, because this model does not accept it.)";
const NO_RESULT: &str = "Error: this call has no result.";

/// A reply of the model and all that answers it. The first round has only `user`.
pub struct Round<'a> {
    pub said: Option<Said<'a>>,
    /// Exactly one for each call, in the order of the calls.
    pub results: Vec<ToolResult<'a>>,
    pub user: Vec<Content<'a>>,
    /// No later round follows in this request.
    pub is_last: bool,
}

/// A reply that has some text or a call.
pub struct Said<'a> {
    blocks: &'a [Block],
    seals: Vec<Value>,
    pub origin: Origin,
}

/// Who made a reply, from the point of view of the model that is asked now.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    SameModel,
    SameProvider,
    /// Another provider; or this one, which has since refused its own reasoning.
    Foreign,
}

pub struct ToolResult<'a> {
    pub call_id: &'a str,
    /// Never empty. That of an error starts with `Error` and has no images.
    pub content: Vec<Content<'a>>,
    pub is_error: bool,
}

/// Text is never blank, which providers refuse.
pub enum Content<'a> {
    Text(Cow<'a, str>),
    Image(&'a Image),
}

/// Whom messages are encoded for. If this changes, they must all be encoded again.
#[derive(Clone, PartialEq)]
pub(crate) struct Audience {
    /// The provider's name and its aliases.
    pub providers: Vec<String>,
    pub model: String,
    /// Reasoning, and images, are left out of this many entries at the start.
    pub reasoning_from: u32,
    pub images_from: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    provider: String,
    model: String,
    replay_state: ReplayState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReplayState {
    blocks: Vec<Value>,
}

impl<'a> Round<'a> {
    /// `entries` are messages with their positions on the surface. Only the first may be a reply.
    pub(crate) fn new(entries: &'a [(u32, Message)], audience: &Audience, is_last: bool) -> Self {
        let mut round = Self { said: None, results: Vec::new(), user: Vec::new(), is_last };
        for (position, message) in entries {
            let content = || shown(message, *position >= audience.images_from);
            match message.role {
                Role::Assistant => {
                    round.said = Some(Said::new(message, *position, audience));
                    round.results.extend(message.tool_calls().map(|call| ToolResult::missing(&call.id)));
                }
                // Few models take a system message here, and replacing the first would lose the cache.
                Role::System => {
                    let text =
                        format!("<system-reminder>\n{NEW_PROMPT}\n\n{}\n</system-reminder>", message.text());
                    round.user.push(Content::Text(text.into()));
                }
                Role::User => round.user.extend(content()),
                Role::Tool => {
                    let is_due = |due: &&mut ToolResult| Some(due.call_id) == message.tool_call_id.as_deref();
                    match round.results.iter_mut().find(is_due) {
                        Some(due) => *due = ToolResult::new(due.call_id, content(), message.is_error),
                        // Its call is not just before it, so no provider would take it as a result.
                        None => round.user.extend(content()),
                    }
                }
            }
        }
        round
    }
}

impl<'a> Said<'a> {
    fn new(message: &'a Message, position: u32, audience: &Audience) -> Self {
        let Source { provider, model, replay_state } =
            serde_json::from_str(&message.source).unwrap_or_default();
        let origin = match audience.providers.contains(&provider) && position >= audience.reasoning_from {
            true if model == audience.model => Origin::SameModel,
            true => Origin::SameProvider,
            false => Origin::Foreign,
        };
        let seals = if origin == Origin::Foreign { Vec::new() } else { replay_state.blocks };
        Self { blocks: &message.content, seals, origin }
    }

    /// Its reasoning, its text that is not blank and its calls, each with the seal that
    /// [`Draft::seal`](crate::Draft::seal) gave it. A foreign reply has neither reasoning nor seals.
    pub fn blocks(&self) -> impl Iterator<Item = (&'a Block, &Value)> + Clone {
        let sealed = self.blocks.iter().zip(self.seals.iter().chain(std::iter::repeat(&Value::Null)));
        sealed.filter(|(block, _)| match block {
            Block::Reasoning(_) => self.origin != Origin::Foreign,
            block => is_sayable(block),
        })
    }
}

impl<'a> ToolResult<'a> {
    fn missing(call_id: &'a str) -> Self {
        Self { call_id, content: vec![Content::Text(NO_RESULT.into())], is_error: true }
    }

    fn new(call_id: &'a str, mut content: Vec<Content<'a>>, is_error: bool) -> Self {
        content.retain(|part| !is_error || part.text().is_some());
        if content.is_empty() {
            content.push(Content::Text("(no output)".into()));
        }
        // Few protocols have a flag for it, and DeepSeek ignores the one that it has.
        if let [Content::Text(text), ..] = content.as_mut_slice()
            && is_error
            && !text.starts_with("Error")
        {
            text.to_mut().insert_str(0, "Error: ");
        }
        Self { call_id, content, is_error }
    }
}

impl Content<'_> {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Image(_) => None,
        }
    }

    /// The texts of `content` as one, unless there is an image among them.
    pub fn joined(content: &[Self]) -> Option<String> {
        content.iter().map(Self::text).collect::<Option<Vec<_>>>().map(|texts| texts.join("\n\n"))
    }

    pub fn data_url(image: &Image) -> String {
        format!("data:{};base64,{}", image.media_type, image.base64)
    }
}

/// Providers refuse a reply that has no such block.
pub(crate) fn is_sayable(block: &Block) -> bool {
    matches!(block, Block::ToolCall(_)) || block.as_text().is_some_and(|text| !text.trim().is_empty())
}

fn shown(message: &Message, with_images: bool) -> Vec<Content<'_>> {
    let shown = message.content.iter().filter_map(|block| match block {
        Block::Text(text) if is_sayable(block) => Some(Content::Text(text.into())),
        Block::Image(image) if with_images => Some(Content::Image(image)),
        Block::Image(_) => Some(Content::Text(NO_IMAGE.into())),
        _ => None,
    });
    shown.collect()
}
