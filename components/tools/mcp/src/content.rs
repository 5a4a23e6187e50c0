//! What a server returns, as blocks that every provider accepts.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tenon_image::Picture;
use tenon_sdk::types::{Block, Output};

pub fn of_call(result: &Value) -> Output {
    let mut content: Vec<_> = items(&result["content"]).iter().flat_map(of_item).collect();
    // A server is meant to repeat it as text, and then once is enough.
    if !result["structuredContent"].is_null()
        && items(&result["content"]).iter().all(|it| it["type"] != "text")
    {
        content.push(Block::text(result["structuredContent"].to_string()));
    }
    Output { content, error_code: (result["isError"] == true).then(|| "MCP_TOOL_ERROR".into()), meta: None }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn of_item(item: &Value) -> Vec<Block> {
    let text = |key: &str| item[key].as_str().unwrap_or_default();
    match text("type") {
        "text" => vec![Block::text(text("text"))],
        "image" | "audio" => of_bytes(text("type"), text("mimeType"), text("data")),
        "resource" => of_resource(&item["resource"]),
        "resource_link" => vec![Block::text(format!("Resource link: {}", describe(item, "uri")))],
        _ => vec![Block::text(item.to_string())],
    }
}

pub fn of_resource(resource: &Value) -> Vec<Block> {
    let text = |key: &str| resource[key].as_str().unwrap_or_default();
    match resource["text"].as_str() {
        Some(content) => vec![Block::text(format!("{}:\n{content}", text("uri")))],
        None => of_bytes(text("uri"), text("mimeType"), text("blob")),
    }
}

/// One line for a resource, a link or a template, whose address is under `key`.
pub fn describe(item: &Value, key: &str) -> String {
    let parts = [key, "name", "mimeType", "description"].into_iter().filter_map(|key| item[key].as_str());
    tenon_sdk::text::one_line(&parts.collect::<Vec<_>>().join(" | "), 1_000)
}

fn of_bytes(name: &str, media_type: &str, base64: &str) -> Vec<Block> {
    let left_out = |why: &str| vec![Block::text(format!("[Left out: {why}.]"))];
    let Ok(bytes) = BASE64_STANDARD.decode(base64.replace(char::is_whitespace, "")) else {
        return left_out(&format!("{name} is not valid base64"));
    };
    if name == "image" || media_type.starts_with("image/") && !media_type.contains("svg") {
        return match Picture::of(name.to_owned(), &bytes) {
            Ok(picture) => vec![Block::Image(picture.image)],
            Err(error) => left_out(&error.to_string()),
        };
    }
    match str::from_utf8(&bytes).ok().filter(|text| name != "audio" && !text.contains('\0')) {
        Some(text) => vec![Block::text(format!("{name}:\n{text}"))],
        None => left_out(&format!("{name} is {} bytes of {media_type}, which cannot be shown", bytes.len())),
    }
}
