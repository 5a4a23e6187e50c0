//! The arguments with which a model asks for more than its sandbox allows.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::{Scope, places};

/// Flatten it into a tool's arguments to offer them. The `permissions` plugin acts on them, and the
/// tool is simply lent a wider scope.
#[derive(Deserialize)]
pub struct Escalation {}

impl Escalation {
    /// For the end of a denial's message.
    pub const HINT: &str = "If the task needs it, ask the user: repeat the call with `sandbox_permissions` and a `justification`";

    /// [`Self::HINT`], unless the scope is one that cannot be raised.
    pub fn hint_for(scope: &Scope) -> &'static str {
        if places::is_read_only(scope) { "Plan mode is on, so leave changes for later" } else { Self::HINT }
    }
}

impl JsonSchema for Escalation {
    fn schema_name() -> Cow<'static, str> {
        "Escalation".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "sandbox_permissions": {
                    "type": "string",
                    "enum": ["read-only", "workspace-write", "danger-full-access"],
                    "description": "Only after a sandbox denial: asks the user for this.",
                },
                "justification": { "type": "string", "description": "Why, for the user." },
            },
        })
    }
}
