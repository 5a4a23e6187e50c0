//! The opening section of the system prompt.

use serde::Deserialize;
use tenon_sdk::{Plugin, Result, keep, prompt_registry};

const CODING_AGENT: &str = include_str!("persona.txt");
/// Ahead of sections that do not ask for a place.
const ORDER: i32 = -100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    text: Option<String>,
}

struct Persona;

impl Plugin for Persona {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        let text = config.text.unwrap_or_else(|| CODING_AGENT.to_owned());
        prompt_registry::register("persona".to_owned(), ORDER, text).await.map(keep)
    }
}

tenon_sdk::plugin!(Persona);
