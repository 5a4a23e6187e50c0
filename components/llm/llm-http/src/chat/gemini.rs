//! What Gemini wants beyond the protocol.

use serde_json::{Value, json};

/// Where a schema holds a map of schemas, and where it holds one or a list.
const MAPS: [&str; 3] = ["properties", "$defs", "definitions"];
const SCHEMAS: [&str; 6] = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

/// Gemini refuses an unsigned call unless it bears this.
pub fn stand_in_signature() -> Value {
    json!({ "google": { "thought_signature": "skip_thought_signature_validator" } })
}

/// Spells a list of types as `anyOf`, and gives every array its `items`.
pub fn fit_schema(schema: &mut Value) {
    let node = match schema {
        Value::Array(schemas) => return schemas.iter_mut().for_each(fit_schema),
        Value::Object(node) => node,
        _ => return,
    };
    if let Some(Value::Array(kinds)) = node.get("type").cloned() {
        node.shift_remove("type");
        let mut branch = |kind: Value| {
            let own: &[&str] = match kind.as_str() {
                Some("array") => &["items"],
                Some("object") => &["properties", "required"],
                _ => &[],
            };
            let own = own.iter().filter_map(|keyword| node.shift_remove_entry(*keyword));
            Value::Object([("type".to_owned(), kind)].into_iter().chain(own).collect())
        };
        let branches = kinds.into_iter().map(&mut branch).collect();
        node.insert("anyOf".into(), branches);
    }
    if node.get("type").is_some_and(|kind| kind == "array") {
        node.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in node {
        match value {
            Value::Object(map) if MAPS.contains(&keyword.as_str()) => map.values_mut().for_each(fit_schema),
            _ if SCHEMAS.contains(&keyword.as_str()) => fit_schema(value),
            _ => {}
        }
    }
}
