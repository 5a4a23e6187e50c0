//! A waterfall listener: blanks out the configured words in every tool's result.

use tenon_sdk::types::{Block, Output, ToolCall};
use tenon_sdk::{Plugin, Result, Scope, State, exports, post_execute};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    words: Vec<String>,
}

static WORDS: State<Vec<String>> = State::new(Vec::new());

struct Redact;

impl Plugin for Redact {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        WORDS.set(config.words);
        Ok(())
    }
}

impl exports::post_execute::Guest for Redact {
    async fn review(scope: &Scope, call: ToolCall, mut output: Output) -> Result<Output> {
        for block in &mut output.content {
            if let Block::Text(text) = block {
                WORDS.get().iter().for_each(|word| *text = text.replace(word, "[redacted]"));
            }
        }
        // The import is the waterfall's `next`. Return without it to have the last word.
        post_execute::review(scope, call, output).await
    }
}

tenon_sdk::plugin!(Redact, exports: [post_execute]);
