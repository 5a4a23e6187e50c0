//! Gives the model the project's AGENTS.md and CLAUDE.md files, whenever they change.

mod discover;
mod render;

use serde::Deserialize;
use tenon_sdk::types::{Message, Position};
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, pre_step, session_reader};

const SOURCE_KIND: &str = "agent-instructions";
const DEFAULT_MAX_BYTES: usize = 64 * 1024;
const MAX_BYTES_RANGE: std::ops::RangeInclusive<usize> = 1024..=1024 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// For all the files together.
    max_bytes: Option<usize>,
}

static MAX_BYTES: State<usize> = State::new(DEFAULT_MAX_BYTES);

struct Instructions;

impl Plugin for Instructions {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        let max_bytes = config.max_bytes.unwrap_or(DEFAULT_MAX_BYTES);
        if !MAX_BYTES_RANGE.contains(&max_bytes) {
            let (least, most) = MAX_BYTES_RANGE.into_inner();
            return Err(Error::failed(
                "INVALID_CONFIG",
                format!("`max-bytes` must be from {least} to {most}"),
            ));
        }
        MAX_BYTES.set(max_bytes);
        Ok(())
    }
}

impl exports::pre_step::Guest for Instructions {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        if position.step == 1
            && let Some(text) = news(scope).await?
        {
            messages.insert(0, Message::user(SOURCE_KIND, text));
        }
        pre_step::admit(scope, position, messages).await
    }
}

/// The instructions, unless the model already has them as they stand.
async fn news(scope: &Scope) -> Result<Option<String>> {
    let max_bytes = MAX_BYTES.get();
    let mut files = discover::files(scope, max_bytes).await?;
    render::fit(&mut files, max_bytes);
    let text = render::message(&files);
    let is_news = match session_reader::last_message(scope, SOURCE_KIND.to_owned()).await? {
        Some(last) => last.text() != text,
        None => !files.is_empty(),
    };
    if is_news {
        for file in files.iter().filter(|file| file.cut) {
            tenon_sdk::warn!(
                "{} was cut: instruction files may hold {max_bytes} bytes in all. Shorten it, or raise \
                 `max-bytes` in the config of this row",
                file.path
            );
        }
    }
    Ok(is_news.then_some(text))
}

tenon_sdk::plugin!(Instructions, exports: [pre_step], priority: 20);
