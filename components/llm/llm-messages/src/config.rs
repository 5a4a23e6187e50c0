use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub provider: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    base_url: String,
    pub default_model: String,
    pub dialect: Dialect,
    #[serde(default)]
    pub rank: i32,
    /// These two apply when the route leaves them out.
    pub max_tokens: Option<u32>,
    pub reasoning_effort: Option<String>,
    pub idle_timeout_ms: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    DeepSeek,
    Anthropic,
}

impl Config {
    pub fn url(&self) -> String {
        format!("{}/v1/messages", self.base_url.trim().trim_end_matches('/'))
    }
}
