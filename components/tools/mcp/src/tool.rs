//! One tool of a server, as the model is shown it.

use serde_json::{Value, json};
use tenon_sdk::abridge;
use tenon_sdk::types::ToolSchema;

use crate::http::mirror::Mirror;
use crate::names;

const MAX_DESCRIPTION_BYTES: usize = 4096;
const MAX_LISTED_SCHEMA_BYTES: usize = 16 << 10;
/// Some providers refuse the whole request if a tool's schema has one of these at its top.
const REFUSED_AT_THE_TOP: [&str; 6] = ["anyOf", "oneOf", "allOf", "not", "enum", "$ref"];

pub struct Tool {
    /// As the server spells it.
    pub own_name: String,
    pub schema: ToolSchema,
    /// If not, it is offered on demand, where its schema is only text.
    pub can_be_listed: bool,
    /// What the server says, if it says.
    pub is_read_only: Option<bool>,
    pub mirror: Mirror,
}

impl Tool {
    /// `mirrors` says that calls copy some arguments into headers.
    pub fn new(label: &str, mut written: Value, mirrors: bool) -> Result<Self, String> {
        let own_name = written["name"].as_str().filter(|name| !name.is_empty());
        let own_name = own_name.ok_or("a tool has no name")?.to_owned();
        let mut parameters = match written["inputSchema"].take() {
            Value::Null => json!({}),
            schema @ Value::Object(_) => schema,
            _ => return Err(format!("the schema of {own_name:?} is not an object")),
        };
        let mirror = if mirrors { Mirror::of(&parameters) } else { Ok(Mirror::default()) };
        let mirror = mirror.map_err(|why| format!("in the schema of {own_name:?}, {why}"))?;
        let is_plain = REFUSED_AT_THE_TOP.iter().all(|keyword| parameters.get(keyword).is_none());
        for (key, default) in [("type", json!("object")), ("properties", json!({}))] {
            if is_plain && parameters[key].is_null() {
                parameters[key] = default;
            }
        }
        let is_plain = is_plain && parameters["type"] == "object";
        let parameters = parameters.to_string();
        let description = written["description"].as_str().or(written["title"].as_str()).unwrap_or(&own_name);
        Ok(Self {
            can_be_listed: is_plain && parameters.len() <= MAX_LISTED_SCHEMA_BYTES,
            schema: ToolSchema {
                name: names::of_tool(label, &own_name),
                description: shortened(description),
                parameters,
            },
            is_read_only: written["annotations"]["readOnlyHint"].as_bool(),
            own_name,
            mirror,
        })
    }

    pub fn bytes(&self) -> usize {
        self.schema.name.len() + self.schema.description.len() + self.schema.parameters.len()
    }
}

pub fn shortened(description: &str) -> String {
    abridge(description.trim(), MAX_DESCRIPTION_BYTES, "It was too long")
}
