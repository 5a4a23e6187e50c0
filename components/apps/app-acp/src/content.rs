//! The protocol's blocks of content, in both directions.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::view::{Call, CallState, Image};
use tenon_sdk::Result;
use tenon_sdk::types::{Block, Message, Role};
use tenon_serve::invalid;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content {
    Text { text: String },
    Image { data: String },
    ResourceLink { uri: String },
    Resource { resource: Resource },
}

#[derive(Deserialize)]
pub struct Resource {
    uri: String,
    text: Option<String>,
    blob: Option<String>,
}

pub struct Prompt {
    pub message: Message,
    /// What the editor has attached. It is a message of its own, since nothing in a file is a command
    /// or a mention of another.
    pub attached: Option<Message>,
}

impl Prompt {
    pub fn of(contents: Vec<Content>) -> Result<Self> {
        let (mut words, mut blocks, mut attached) = (String::new(), Vec::new(), Vec::new());
        for content in contents {
            let part = match content {
                Content::Text { text } => text,
                Content::ResourceLink { uri } => name_of(&uri),
                Content::Resource { resource: Resource { uri, text: Some(text), .. } } => {
                    let name = name_of(&uri);
                    attached.push(format!("<attachment name={name:?}>\n{text}\n</attachment>"));
                    name
                }
                Content::Image { data }
                | Content::Resource { resource: Resource { blob: Some(data), .. } } => {
                    blocks.push(tenon_serve::image(&data)?);
                    continue;
                }
                Content::Resource { .. } => return Err(invalid("a resource needs `text` or `blob`")),
            };
            if !(words.is_empty()
                || words.ends_with(char::is_whitespace)
                || part.starts_with(char::is_whitespace))
            {
                words.push(' ');
            }
            words += &part;
        }
        blocks.extend((!words.trim().is_empty()).then_some(Block::Text(words)));
        if blocks.is_empty() {
            return Err(invalid("the prompt is empty"));
        }
        let attached = (!attached.is_empty()).then(|| Message::user("editor", attached.join("\n")));
        Ok(Self { message: Message::new(Role::User, "user", blocks), attached })
    }
}

/// The file tools take paths, not URLs.
fn name_of(uri: &str) -> String {
    match uri.strip_prefix("file://") {
        Some(path) => percent_decode_str(path).decode_utf8_lossy().into_owned(),
        None => uri.into(),
    }
}

pub fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn image(Image { media_type, base64 }: &Image) -> Value {
    json!({ "type": "image", "mimeType": media_type, "data": base64 })
}

/// Editors render text as Markdown, and nothing in this text may end the block.
pub fn verbatim(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let language: String = language.chars().filter(char::is_ascii_alphanumeric).collect();
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

pub fn in_call(block: Value) -> Value {
    json!({ "type": "content", "content": block })
}

/// What a call does, followed by `output`.
pub fn of_call(call: &Call, output: &str) -> Vec<Value> {
    let body = call.body.as_deref().map(|body| match call.language.as_deref().unwrap_or_default() {
        "markdown" => body.into(),
        language => verbatim(language, body),
    });
    let diff = call
        .diff
        .as_ref()
        .map(|it| json!({ "type": "diff", "path": it.path, "oldText": it.before, "newText": it.after }));
    // A diff says more than the tool's word that it was made.
    let is_said = output.is_empty() || (diff.is_some() && call.state == CallState::Completed);
    let [body, output] = [body, (!is_said).then(|| verbatim("", output))].map(|it| Some(in_call(text(&it?))));
    body.into_iter().chain(diff).chain(output).chain(call.images.iter().map(image).map(in_call)).collect()
}
