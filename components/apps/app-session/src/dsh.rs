//! Where DeepSeek Harness's format 4 differs from Tenon's.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use tenon_log::header::HeaderLine;
use tenon_sdk::types::Header;

const VERSION: u64 = 4;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DshHeader {
    version: u64,
    id: String,
    #[serde(default)]
    created_at: u64,
    parent_session: Option<String>,
    #[serde(default)]
    delegation_depth: u32,
    #[serde(default)]
    is_seeded: bool,
}

pub fn header(line: Value) -> Result<HeaderLine, String> {
    let DshHeader { version, id, created_at, parent_session: parent, delegation_depth, is_seeded } =
        serde_json::from_value(line).map_err(|cause| format!("its header is malformed: {cause}"))?;
    if version != VERSION {
        return Err(format!("it is in dsh's format version {version}, and Tenon reads version {VERSION}"));
    }
    // dsh's presets are not Tenon's, whatever their names.
    let (cwd, preset) = (String::new(), "standard".into());
    let mut header = HeaderLine::from(Header {
        id,
        created_at_ms: created_at,
        cwd,
        preset,
        parent,
        delegation_depth,
        imported: true,
    });
    header.is_seeded = is_seeded;
    Ok(header)
}

/// An event as Tenon would have logged it. Counts the attachments, whose content a log does not hold.
pub fn event(line: &str, attachments: &mut usize) -> serde_json::Result<String> {
    let mut event: Value = serde_json::from_str(&without_lone_surrogates(line))?;
    if event["type"] == "developer/message"
        && let Some(Value::Object(mut message)) = event.pointer_mut("/data/message").map(Value::take)
    {
        message.insert("role".into(), "user".into());
        (event["type"], event["data"]) = ("user/message".into(), message.into());
    }
    // Thinking goes back only to the provider that it came from, which Tenon knows by its short name.
    for path in ["/data/message/source/provider", "/data/header/config/provider", "/data/provider"] {
        if let Some(provider) = event.pointer_mut(path).filter(|provider| **provider == "deepseek-official") {
            *provider = "deepseek".into();
        }
    }
    if event.get("surfaceOp").is_some() {
        let content = event.pointer("/data/message/content").or(event.pointer("/data/content"));
        let blocks = content.and_then(Value::as_array).into_iter().flatten();
        *attachments += blocks.filter(|block| block.get("attachment").is_some()).count();
    }
    Ok(event.to_string())
}

/// JavaScript can cut a string in the middle of a character, and writes the half as `\ud83d`.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut from) = (Cow::Borrowed(json), 0);
    while let Some(distance) = json.as_bytes().iter().skip(from).position(|&byte| byte == b'\\') {
        let at = from + distance;
        from = match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                at + 6
            }
            _ => at + 2,
        };
    }
    mended
}
