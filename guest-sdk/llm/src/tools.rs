//! Makes tools and calls fit what providers accept.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};
use tenon_sdk::types::{ToolCall, ToolSchema};

const LONGEST_NAME: usize = 64;
const REFUSED_AT_ROOT: [&str; 5] = ["oneOf", "anyOf", "allOf", "enum", "not"];

/// `id`, or if it does not fit the protocol, a stand-in that is the same each time.
pub fn fit_id(id: &str, longest: usize) -> Cow<'_, str> {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if (1..=longest).contains(&id.len()) && id.bytes().all(fits) {
        return id.into();
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    format!("call_{:016x}", hasher.finish()).into()
}

/// A model may call a name that no tool could have, and the provider would refuse to see that again.
pub fn name(call: &ToolCall) -> Cow<'_, str> {
    fit_id(&call.name, LONGEST_NAME)
}

/// Malformed arguments go back as `{}`: the result has already told the model what was wrong, and
/// the provider would refuse every later request that held them.
pub fn arguments(call: &ToolCall) -> &RawValue {
    let is_object = serde_json::from_str::<Value>(&call.arguments).is_ok_and(|value| value.is_object());
    serde_json::from_str(if is_object { &call.arguments } else { "{}" }).expect("it has just parsed")
}

/// The tool's schema with a root that is a plain object. The properties of any alternatives there
/// move up, and calls are still checked against the original.
pub fn parameters(tool: &ToolSchema) -> Cow<'_, RawValue> {
    let root: Option<std::collections::BTreeMap<Cow<str>, &RawValue>> =
        serde_json::from_str(&tool.parameters).ok();
    let is_plain = root.is_some_and(|root| {
        root.get("type").is_some_and(|kind| kind.get() == r#""object""#)
            && !REFUSED_AT_ROOT.iter().any(|keyword| root.contains_key(*keyword))
    });
    if is_plain {
        return Cow::Borrowed(serde_json::from_str(&tool.parameters).expect("it has just parsed"));
    }
    let mut root: Map<String, Value> = serde_json::from_str(&tool.parameters).unwrap_or_default();
    let mut properties = root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for keyword in REFUSED_AT_ROOT {
        let Some(Value::Array(branches)) = root.shift_remove(keyword) else { continue };
        for (name, schema) in branches.iter().filter_map(|branch| branch["properties"].as_object()).flatten()
        {
            properties.entry(name).or_insert_with(|| schema.clone());
        }
    }
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    Cow::Owned(to_raw_value(&root).expect("a value always serialises"))
}
