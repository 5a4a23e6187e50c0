//! The config of an adapter's row. One row serves one provider.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tenon_sdk::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub provider: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub base_url: String,
    #[serde(default)]
    pub default_model: String,
    protocol: Option<String>,
    dialect: Option<String>,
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

impl Config {
    /// For an adapter that has several.
    pub fn protocol<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        choice("protocol", self.protocol.as_deref())
    }

    /// How the server departs from the protocol.
    pub fn dialect<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        choice("dialect", self.dialect.as_deref())
    }
}

fn choice<T: DeserializeOwned>(key: &str, name: Option<&str>) -> Result<Option<T>> {
    serde_json::from_value(name.into())
        .map_err(|error| Error::failed("INVALID_CONFIG", format!("invalid config: {key}: {error}")))
}
