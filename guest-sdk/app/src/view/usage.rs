//! Tokens, cache hits and cost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// By `provider/model`. Tenon ships none: a front end takes them as `prices` in its row's config.
pub type Prices = BTreeMap<String, Price>;

/// Dollars for a million tokens. Cached input costs as other input does, unless it has its own price.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
}

/// As the provider reported them. `input_tokens` leaves out both cache counts.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Of the whole session, summaries and titles included.
    #[serde(flatten)]
    pub total: Tokens,
    /// The last request with its reply. Compare it with the `context-window` of `llm-models.current`.
    pub context_tokens: u64,
    /// The share of all prompts that the provider's cache served.
    pub cache_hit_percent: Option<u8>,
    /// `None` unless every model that was used has a price.
    pub dollars: Option<f64>,
    #[serde(skip)]
    lacks_a_price: bool,
}

impl Price {
    pub fn of(self, tokens: Tokens) -> f64 {
        let items = [
            (tokens.input_tokens, self.input),
            (tokens.cache_read_tokens, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write_tokens, self.cache_write.unwrap_or(self.input)),
            (tokens.output_tokens, self.output),
        ];
        items.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6
    }
}

impl Tokens {
    /// From the `usage` of a logged reply.
    pub fn of(usage: &Value) -> Self {
        let count = |field: &str| usage[field].as_u64().unwrap_or_default();
        Self {
            input_tokens: count("inputTokens"),
            cache_read_tokens: count("cacheReadTokens"),
            cache_write_tokens: count("cacheWriteTokens"),
            output_tokens: count("outputTokens"),
        }
    }

    pub fn add(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cache_read_tokens += more.cache_read_tokens;
        self.cache_write_tokens += more.cache_write_tokens;
        self.output_tokens += more.output_tokens;
    }

    pub fn prompt(self) -> u64 {
        self.input_tokens + self.cache_read_tokens + self.cache_write_tokens
    }
}

impl Usage {
    pub(crate) fn add(&mut self, tokens: Tokens, price: Option<&Price>) {
        self.total.add(tokens);
        let hits = self.total.cache_read_tokens.saturating_mul(100).checked_div(self.total.prompt());
        self.cache_hit_percent = hits.map(|percent| percent as u8);
        self.lacks_a_price |= price.is_none();
        self.dollars =
            price.filter(|_| !self.lacks_a_price).map(|price| self.dollars.unwrap_or(0.0) + price.of(tokens));
    }
}

/// As `1200 tokens in (75% from the cache), 40 out, $0.0012`.
impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} tokens in", self.total.prompt())?;
        if let Some(percent) = self.cache_hit_percent.filter(|&percent| percent > 0) {
            write!(out, " ({percent}% from the cache)")?;
        }
        write!(out, ", {} out", self.total.output_tokens)?;
        self.dollars.map_or(Ok(()), |dollars| write!(out, ", ${dollars:.4}"))
    }
}
