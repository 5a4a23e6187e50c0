//! The headers that repeat parts of a request in the current era, so that a gateway can route it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::entry::Pairs;

const MARK: &str = "x-mcp-header";
/// Their values are data or are keyed by names, so a mark right inside them is none.
const DATA_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];

/// The arguments that a tool's schema marks: each one's JSON pointer, and its header.
#[derive(Default)]
pub struct Mirror(Pairs);

impl Mirror {
    /// A tool with an invalid mark must not be used.
    pub fn of(schema: &Value) -> Result<Self, String> {
        let mut mirror = Self::default();
        mirror.search(schema, Some(String::new())).map(|()| mirror)
    }

    /// `pointer` is `None` once anything but `properties` has led here.
    fn search(&mut self, schema: &Value, pointer: Option<String>) -> Result<(), String> {
        if let Value::Array(choices) = schema {
            return choices.iter().try_for_each(|choice| self.search(choice, None));
        }
        for (key, value) in schema.as_object().into_iter().flatten() {
            match key.as_str() {
                MARK => self.add(schema, pointer.as_deref())?,
                "properties" => {
                    for (name, property) in value.as_object().into_iter().flatten() {
                        let step = name.replace('~', "~0").replace('/', "~1");
                        self.search(property, pointer.as_ref().map(|pointer| format!("{pointer}/{step}")))?;
                    }
                }
                key if DATA_KEYWORDS.contains(&key) => {}
                _ => self.search(value, None)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, property: &Value, pointer: Option<&str>) -> Result<(), String> {
        let is_token = |name: &&str| {
            !name.is_empty()
                && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it))
        };
        let is_scalar = matches!(property["type"].as_str(), Some("string" | "integer" | "boolean"));
        let header =
            property[MARK].as_str().filter(is_token).map(|name| format!("mcp-param-{name}").to_lowercase());
        match (pointer.filter(|it| !it.is_empty() && is_scalar), header) {
            (Some(pointer), Some(header)) if self.0.iter().all(|(_, other)| *other != header) => {
                self.0.push((pointer.to_owned(), header));
                Ok(())
            }
            _ => Err(format!("the `{MARK}` {} is invalid", property[MARK])),
        }
    }

    pub fn headers(&self, arguments: &Value) -> Pairs {
        let header = |(pointer, name): &(String, String)| match arguments.pointer(pointer)? {
            Value::String(text) => Some((name.clone(), encoded(text))),
            scalar @ (Value::Bool(_) | Value::Number(_)) => Some((name.clone(), scalar.to_string())),
            _ => None,
        };
        self.0.iter().filter_map(header).collect()
    }
}

pub fn of_request(message: &Value) -> Pairs {
    let name = message["params"]["name"].as_str().or(message["params"]["uri"].as_str());
    let headers = [("mcp-method", message["method"].as_str()), ("mcp-name", name)];
    headers.into_iter().filter_map(|(header, value)| Some((header.to_owned(), encoded(value?)))).collect()
}

/// What a header would not carry unchanged goes as base64.
fn encoded(text: &str) -> String {
    let is_safe = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text.trim() == text;
    if is_safe && !(text.starts_with("=?base64?") && text.ends_with("?=")) {
        return text.to_owned();
    }
    format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
}
