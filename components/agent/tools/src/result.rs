//! Makes whatever a tool or a listener returned safe to log and to send.

use tenon_sdk::serde_json::value::RawValue;
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::types::{Block, Item, Message, NewMessage, Output};
use tenon_sdk::{Error, abridge};

const ERROR_PREFIX: &str = "Error: ";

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
    if text.is_empty() && output.content.is_empty() {
        text.push_str("(no output)");
    }
    if output.error_code.is_some() && !text.starts_with(ERROR_PREFIX) {
        text.insert_str(0, ERROR_PREFIX);
    }
    if !text.is_empty() {
        output.content.insert(0, Block::Text(text));
    }
    if output.meta.take_if(|meta| serde_json::from_str::<&RawValue>(meta).is_err()).is_some() {
        tenon_sdk::warn!("a tool's `meta` is not JSON, and was left out of the log");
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
