//! The config of an adapter's row. One row serves one provider.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config<Dialect> {
    pub provider: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub base_url: String,
    #[serde(default)]
    pub default_model: String,
    pub dialect: Option<Dialect>,
    #[serde(default)]
    pub rank: i32,
    /// These two apply when neither the route nor the `llm` row sets them.
    pub max_tokens: Option<u32>,
    pub reasoning_effort: Option<String>,
    pub idle_timeout_ms: Option<u64>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Fields for every request, in place of the adapter's own. `null` leaves one out.
    #[serde(default)]
    pub body: Map<String, Value>,
}
