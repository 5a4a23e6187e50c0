//! Constructors and accessors for the agent's shared records.

use serde::Deserialize;
use serde_json::json;

use crate::Error;
use crate::types::{Block, Item, Message, NewEvent, NewMessage, Output, Role, Route, ToolCall};

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

fn text_of(blocks: &[Block]) -> String {
    blocks.iter().filter_map(Block::as_text).collect()
}

impl Message {
    /// A message whose source is `{"kind": source_kind}`. The session assigns its id.
    pub fn new(role: Role, source_kind: &str, content: Vec<Block>) -> Self {
        let source = format!(r#"{{"kind":{}}}"#, json!(source_kind));
        Self { id: String::new(), role, content, source, tool_call_id: None, is_error: false }
    }

    pub fn user(source_kind: &str, text: impl Into<String>) -> Self {
        Self::new(Role::User, source_kind, vec![Block::text(text)])
    }

    pub fn tool_result(call_id: &str, output: Output) -> Self {
        Self {
            id: String::new(),
            role: Role::Tool,
            content: output.content,
            source: format!(r#"{{"kind":"tool","callId":{}}}"#, json!(call_id)),
            tool_call_id: Some(call_id.to_owned()),
            is_error: output.error_code.is_some(),
        }
    }

    /// Its text blocks, joined.
    pub fn text(&self) -> String {
        text_of(&self.content)
    }

    /// Empty if the source has no kind.
    pub fn source_kind(&self) -> String {
        #[derive(Deserialize)]
        struct Source {
            kind: String,
        }
        serde_json::from_str::<Source>(&self.source).map(|source| source.kind).unwrap_or_default()
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Block::text(text)], error_code: None, meta: None }
    }

    /// A failed call. Its text is `Error: <message>`.
    pub fn error(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { error_code: Some(code.into()), ..Self::text(format!("Error: {}", message.into())) }
    }

    /// Adds JSON for display, which the model never sees.
    pub fn with_meta(self, meta: impl ToString) -> Self {
        Self { meta: Some(meta.to_string()), ..self }
    }

    /// Its text blocks, joined.
    pub fn to_text(&self) -> String {
        text_of(&self.content)
    }
}

impl From<Error> for Output {
    fn from(error: Error) -> Self {
        Self::error(error.code(), error.to_string())
    }
}

impl Item {
    pub fn message(message: Message) -> Self {
        Self::Message(NewMessage { message, details: None, replaces: None })
    }

    /// `data` is a `serde_json::Value`, or JSON text.
    pub fn event(event_type: impl Into<String>, data: impl ToString) -> Self {
        Self::Event(NewEvent { type_: event_type.into(), data: data.to_string() })
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Route {
    fn default() -> Self {
        Self { provider: None, model: None, max_tokens: None, reasoning_effort: None }
    }
}
