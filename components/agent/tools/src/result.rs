//! Makes whatever a tool or a listener returned safe to log and to send.

use tenon_sdk::serde_json::value::RawValue;
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::types::{Block, Item, Message, NewMessage, Output};
use tenon_sdk::{Error, abridge};

const ERROR_PREFIX: &str = "Error: ";
/// With these a result always fits in the log, so that no tool can end a turn by its size.
const MAX_IMAGES: usize = 20;
const MAX_IMAGE_BYTES: usize = 5 << 20;
const MAX_META_BYTES: usize = 256 << 10;
const MAX_CODE_BYTES: usize = 64;

pub fn of_error(error: Error) -> Output {
    match error {
        Error::Cancelled => Output::error(error.code(), "the call was cancelled, and may have run in part"),
        _ => error.into(),
    }
}

/// One text block of bounded size, then any images. Other blocks belong to the model alone.
pub fn fit_for_model(mut output: Output, max_bytes: usize) -> Output {
    let texts: Vec<_> = output.content.iter().filter_map(Block::as_text).collect();
    let mut text = abridge(&texts.join("\n"), max_bytes, "Ask for less at a time");
    output.content.retain(|block| matches!(block, Block::Image(_)));
    let size =
        |block: &Block| if let Block::Image(it) = block { it.base64.len() + it.media_type.len() } else { 0 };
    if output.content.len() > MAX_IMAGES || output.content.iter().map(size).sum::<usize>() > MAX_IMAGE_BYTES {
        output.content.clear();
        text += &format!(
            "\n[Its images were left out: a result holds {MAX_IMAGES}, of {MAX_IMAGE_BYTES} bytes in all.]"
        );
    }
    output.error_code.iter_mut().for_each(|code| code.truncate(code.floor_char_boundary(MAX_CODE_BYTES)));
    if text.is_empty() && output.content.is_empty() {
        text.push_str("(no output)");
    }
    if output.error_code.is_some() && !text.starts_with(ERROR_PREFIX) {
        text.insert_str(0, ERROR_PREFIX);
    }
    if !text.is_empty() {
        output.content.insert(0, Block::Text(text));
    }
    let is_unfit =
        |meta: &mut String| meta.len() > MAX_META_BYTES || serde_json::from_str::<&RawValue>(meta).is_err();
    if output.meta.take_if(is_unfit).is_some() {
        tenon_sdk::warn!(
            "a tool's `meta` is not JSON of up to {MAX_META_BYTES} bytes, and was left out of the log"
        );
    }
    output
}

/// The `tool/result` event of an output that is fit for the model.
pub fn item(call_id: &str, output: &Output) -> Item {
    let message = Message::tool_result(call_id, output.clone());
    let error = output.error_code.as_ref().map(|code| json!({ "name": "ToolError", "code": code }));
    let fields = [
        error.map(|error| format!(r#""error":{error}"#)),
        output.meta.as_ref().map(|meta| format!(r#""meta":{meta}"#)),
    ];
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    let details = (!fields.is_empty()).then(|| format!("{{{}}}", fields.join(",")));
    Item::Message(NewMessage { message, details, replaces: None })
}
