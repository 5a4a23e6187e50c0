//! Keeps both ends of a large tool result, and saves the whole in a file that the model can read.

use serde::Deserialize;
use tenon_sdk::types::{Block, Output, ToolCall};
use tenon_sdk::{Blob, Plugin, Result, Scope, State, abridge, exports, fs_writer, post_execute};

/// In the id of a call that a program made. A program needs the whole, and the model does not see it.
const NESTED: &str = ":nested:";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    above_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { above_bytes: 64 << 10 }
    }
}

static ABOVE_BYTES: State<usize> = State::new(0);

struct Spill;

tenon_sdk::plugin!(Spill, exports: [post_execute], priority: -100);

impl Plugin for Spill {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        ABOVE_BYTES.set(config.above_bytes);
        Ok(())
    }
}

impl exports::post_execute::Guest for Spill {
    async fn review(scope: &Scope, call: ToolCall, output: Output) -> Result<Output> {
        let is_for_model = !call.id.contains(NESTED);
        // Last, so that what another listener removes does not survive in the file.
        let mut output = post_execute::review(scope, call, output).await?;
        let texts: Vec<_> = output.content.iter().filter_map(Block::as_text).collect();
        if !is_for_model || texts.iter().map(|text| text.len()).sum::<usize>() <= ABOVE_BYTES.get() {
            return Ok(output);
        }
        let text = texts.join("\n");
        let path = format!("{}/result-{}.txt", scope.ceiling().temp, uuid::Uuid::new_v4().simple());
        let advice = match fs_writer::write(scope, path.clone(), &Blob::from_bytes(text.as_bytes())?).await {
            Ok(()) => format!("Until Tenon exits, read or grep the whole in {path}"),
            Err(error) => format!("The whole could not be saved ({error}); ask for less at a time"),
        };
        output.content.retain(|block| matches!(block, Block::Image(_)));
        output.content.insert(0, Block::Text(abridge(&text, ABOVE_BYTES.get() / 4, &advice)));
        Ok(output)
    }
}
