//! What is known of each model: the user's configuration, or else the built-in figures.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;
use tenon_llm_kit::Effort;
use tenon_sdk::types::Route;
use tenon_sdk::{Error, Result, Scope, State};

use crate::providers;

/// Context windows, by patterns of `PROVIDER/MODEL`. The first that matches counts.
const WINDOWS: [(&str, u32); 15] = [
    // The server's default, whatever the model could take.
    ("ollama/*", 4_096),
    ("*/deepseek-flash*", 1_048_576),
    ("*/deepseek-v4*", 1_048_576),
    ("deepseek/*", 1_048_576),
    ("*/claude-3*", 200_000),
    ("*/claude-*-4*", 200_000),
    ("*/claude-*", 1_000_000),
    ("*/gpt-4o*", 128_000),
    ("*/gpt-4.1*", 1_047_576),
    // Some take more, at a higher price.
    ("*/gpt-5*", 272_000),
    ("*/gpt-6*", 272_000),
    ("*/o1*", 200_000),
    ("*/o3*", 200_000),
    ("*/o4*", 200_000),
    ("*/gemini-*", 1_048_576),
];

/// These drop an image without a word.
const BLIND: [&str; 1] = ["*/deepseek-v4-pro*"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// `PROVIDER/MODEL`.
    default_model: Option<String>,
    /// By patterns of `PROVIDER/MODEL`. For each setting, the longest that matches counts.
    #[serde(default)]
    models: BTreeMap<String, Settings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    context_window: Option<NonZeroU32>,
    max_tokens: Option<NonZeroU32>,
    reasoning_effort: Option<String>,
    images: Option<bool>,
}

static CONFIG: State<Config> = State::new(Config { default_model: None, models: BTreeMap::new() });

pub fn configure(config: Config) -> Result<()> {
    let invalid = |message: String| Err(Error::failed("INVALID_CONFIG", message));
    if let Some(name) = config.default_model.as_ref().filter(|name| !name.contains('/')) {
        return invalid(format!("default-model takes PROVIDER/MODEL, not `{name}`"));
    }
    for (pattern, settings) in &config.models {
        if !pattern.contains('/') && !pattern.starts_with('*') {
            return invalid(format!(
                "a key of `models` is PROVIDER/MODEL; write `*/{pattern}` for any provider"
            ));
        }
        settings.reasoning_effort.as_deref().map(Effort::named).transpose()?;
    }
    CONFIG.set(config);
    Ok(())
}

/// A route with all that it left open filled in.
#[derive(Clone, PartialEq)]
pub struct Model {
    pub provider: String,
    pub name: String,
    pub max_tokens: Option<u32>,
    pub reasoning_effort: Option<String>,
    pub context_window: Option<u32>,
    pub takes_images: bool,
}

impl Model {
    pub fn of(scope: &Scope, mut route: Route) -> Result<Self> {
        route.reasoning_effort.as_deref().map(Effort::named).transpose()?;
        CONFIG.with(|config| {
            if let (None, None) = (&route.provider, &route.model)
                && let Some((provider, model)) =
                    config.default_model.as_ref().and_then(|name| name.split_once('/'))
            {
                (route.provider, route.model) = (Some(provider.into()), Some(model.into()));
            }
            let (provider, name) = providers::choose(scope, &route)?;
            let full_name = format!("{provider}/{name}");
            let is_named = |pattern: &str| matches(pattern, &full_name);
            let built_in = WINDOWS.iter().find(|(pattern, _)| is_named(pattern)).map(|(_, window)| *window);
            Ok(Self {
                max_tokens: route
                    .max_tokens
                    .or(config.setting(&full_name, |of| of.max_tokens.map(u32::from))),
                reasoning_effort: (route.reasoning_effort)
                    .or(config.setting(&full_name, |of| of.reasoning_effort.clone())),
                context_window: config
                    .setting(&full_name, |of| of.context_window.map(u32::from))
                    .or(built_in),
                takes_images: config
                    .setting(&full_name, |of| of.images)
                    .unwrap_or(!BLIND.into_iter().any(is_named)),
                provider,
                name,
            })
        })
    }
}

impl Config {
    fn setting<T>(&self, model: &str, pick: impl Fn(&Settings) -> Option<T>) -> Option<T> {
        let matching = self.models.iter().filter(|(pattern, _)| matches(pattern, model));
        let set = matching.filter_map(|(pattern, settings)| Some((pattern.len(), pick(settings)?)));
        set.max_by_key(|(length, _)| *length).map(|(_, value)| value)
    }
}

/// `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}
