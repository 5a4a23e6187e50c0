//! The JSON shape of a message in the session log.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tenon_sdk::types::{Block, Image, Message, Role, ToolCall};
use tenon_sdk::{Error, Result};

/// A message as the log spells it. Reading ignores unknown fields and kinds of block.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedMessage<'a> {
    #[serde(default)]
    id: Cow<'a, str>,
    #[serde(with = "LoggedRole")]
    role: Role,
    content: Vec<LoggedBlock<'a>>,
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_error: Option<bool>,
}

impl<'a> LoggedMessage<'a> {
    /// The names of its fields.
    pub const FIELDS: [&'static str; 6] = ["id", "role", "content", "source", "toolCallId", "isError"];

    /// Fails if the message's source is not an object with a `kind`.
    pub fn new(message: &'a Message) -> Result<Self> {
        let source = serde_json::from_str(&message.source).ok();
        let source = source.filter(|_| !message.source_kind().is_empty()).ok_or_else(|| {
            Error::failed("INVALID_MESSAGE", r#"a message's source must be JSON such as {"kind":"user"}"#)
        })?;
        Ok(Self {
            id: message.id.as_str().into(),
            role: message.role,
            content: message.content.iter().map(LoggedBlock::new).collect(),
            source,
            tool_call_id: message.tool_call_id.as_deref().map(Cow::from),
            is_error: (message.role == Role::Tool || message.is_error).then_some(message.is_error),
        })
    }
}

impl From<LoggedMessage<'_>> for Message {
    fn from(logged: LoggedMessage) -> Self {
        Self {
            id: logged.id.into(),
            role: logged.role,
            content: logged.content.into_iter().filter_map(LoggedBlock::into_block).collect(),
            source: logged.source.get().into(),
            tool_call_id: logged.tool_call_id.map(String::from),
            is_error: logged.is_error.unwrap_or(false),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "lowercase")]
enum LoggedRole {
    System,
    User,
    Assistant,
    Tool,
}

/// Flat rather than a tagged enum, which serde would buffer and so parse twice.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoggedBlock<'a> {
    #[serde(rename = "type")]
    kind: BlockKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    media_type: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<Cow<'a, str>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum BlockKind {
    Text,
    Reasoning,
    ToolCall,
    Image,
    #[default]
    #[serde(other)]
    Unknown,
}

impl<'a> LoggedBlock<'a> {
    fn new(block: &'a Block) -> Self {
        let blank = Self::default();
        match block {
            Block::Text(text) => Self { kind: BlockKind::Text, text: Some(text.into()), ..blank },
            Block::Reasoning(text) => Self { kind: BlockKind::Reasoning, text: Some(text.into()), ..blank },
            Block::ToolCall(ToolCall { id, name, arguments }) => Self {
                kind: BlockKind::ToolCall,
                id: Some(id.into()),
                name: Some(name.into()),
                arguments: Some(arguments.into()),
                ..blank
            },
            Block::Image(Image { media_type, base64 }) => Self {
                kind: BlockKind::Image,
                media_type: Some(media_type.into()),
                base64: Some(base64.into()),
                ..blank
            },
        }
    }

    fn into_block(self) -> Option<Block> {
        Some(match self.kind {
            BlockKind::Text => Block::Text(self.text?.into()),
            BlockKind::Reasoning => Block::Reasoning(self.text?.into()),
            BlockKind::ToolCall => Block::ToolCall(ToolCall {
                id: self.id?.into(),
                name: self.name?.into(),
                arguments: self.arguments?.into(),
            }),
            BlockKind::Image => {
                Block::Image(Image { media_type: self.media_type?.into(), base64: self.base64?.into() })
            }
            BlockKind::Unknown => return None,
        })
    }
}
