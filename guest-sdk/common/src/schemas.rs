//! The schemas of tools.

use schemars::JsonSchema;
use tenon_sdk::schema_of;
use tenon_sdk::types::{Definition, ToolSchema};

const COSTLY_KEYWORDS: [&str; 5] =
    [r#""$ref":"#, r#""$dynamicRef":"#, r#""$recursiveRef":"#, r#""pattern":""#, r#""patternProperties":"#];

pub fn define<Args: JsonSchema>(name: &str, description: &str, concurrent: bool) -> Definition {
    let schema =
        ToolSchema { name: name.into(), description: description.into(), parameters: schema_of::<Args>() };
    Definition { schema, concurrent }
}

/// With references or patterns, or at length, a schema can make checking against it take any time or
/// memory. `compact` is its JSON with no white space.
pub fn is_costly(compact: &str, max_bytes: usize) -> bool {
    compact.len() > max_bytes || COSTLY_KEYWORDS.iter().any(|keyword| compact.contains(keyword))
}
