//! Gives the model the AGENTS.md and CLAUDE.md files that apply to its work, whenever they change, and
//! the files that a person names with `@`.

mod discover;
mod mention;
mod nested;
mod references;
mod render;

use std::collections::BTreeSet;

use serde::Deserialize;
use tenon_common::config::check_range;
use tenon_sdk::types::{Message, Position, ToolCall};
use tenon_sdk::{PerAgent, Plugin, Result, Scope, State, exports, notice, pre_step, session_reader};

use crate::discover::Reader;

const SOURCE_KIND: &str = "agent-instructions";
const DEFAULT_MAX_BYTES: usize = 64 * 1024;
const MAX_BYTES_RANGE: std::ops::RangeInclusive<usize> = 1024..=1024 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// For all the files of one message together.
    max_bytes: Option<usize>,
}

static MAX_BYTES: State<usize> = State::new(DEFAULT_MAX_BYTES);
/// The problems that the person has been told of.
static TOLD: PerAgent<BTreeSet<String>> = PerAgent::new();

struct Instructions;

impl Plugin for Instructions {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        let max_bytes = config.max_bytes.unwrap_or(DEFAULT_MAX_BYTES);
        check_range("max-bytes", max_bytes, MAX_BYTES_RANGE)?;
        MAX_BYTES.set(max_bytes);
        Ok(())
    }
}

impl exports::pre_step::Guest for Instructions {
    async fn admit(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
        let mut admitted = Vec::new();
        if position.step == 1 {
            nested::begin_turn(scope);
            let mut reader = Reader::new(scope, MAX_BYTES.get());
            reader.read_standing().await?;
            admitted.extend(news(scope, reader, None).await?);
        }
        let (root, entered) = nested::take_entered(scope).await.unwrap_or_default();
        for folder in entered {
            let mut reader = Reader::new(scope, MAX_BYTES.get());
            reader.read(discover::paths_in(scope, &folder).await, &root).await?;
            if reader.files.is_empty() {
                nested::mark_bare(scope, &folder);
            }
            admitted.extend(news(scope, reader, Some(&folder)).await?);
        }
        for message in messages {
            let attached = references::of(scope, &message).await?;
            admitted.extend([Some(message), attached].into_iter().flatten());
        }
        pre_step::admit(scope, position, admitted).await
    }
}

/// The instructions, unless the model already has them as they stand. Each nested folder has a kind of its
/// own, so the surface alone says what the model has, also after a resume or a compaction.
async fn news(scope: &Scope, reader: Reader<'_>, folder: Option<&str>) -> Result<Option<Message>> {
    let (Reader { mut files, mut problems, .. }, max_bytes) = (reader, MAX_BYTES.get());
    render::fit(&mut files, max_bytes);
    problems.extend(files.iter().filter(|file| file.cut).map(|file| {
        format!(
            "{} was cut: instruction files may hold {max_bytes} bytes in all. Shorten it, or raise \
             `max-bytes` in the config of the row `instructions`",
            file.path
        )
    }));
    for problem in problems {
        if TOLD.with(scope, |told| told.insert(problem.clone())) {
            notice::warn(scope, problem).await;
        }
    }
    let kind = folder.map_or(SOURCE_KIND.to_owned(), |folder| format!("{SOURCE_KIND}:{folder}"));
    let text = render::message(&files, folder);
    let is_news = match session_reader::last_message(scope, kind.clone()).await? {
        Some(last) => last.text() != text,
        None => !files.is_empty(),
    };
    Ok(is_news.then(|| Message::user(&kind, text)))
}

/// It refuses nothing. Of the events that show a call, this one gives a listener the least power.
impl exports::tool_guard::Guest for Instructions {
    async fn check(scope: &Scope, call: ToolCall) -> Result<()> {
        nested::note(scope, &call);
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Instructions {
    async fn disposed(scope: &Scope) -> Result<()> {
        nested::forget(scope);
        TOLD.remove(scope);
        Ok(())
    }
}

tenon_sdk::plugin!(
    Instructions,
    exports: [pre_step, tool_guard, agent_disposed],
    optional: [fs_survey, session_writer, tool_guard, agent_disposed],
    priority: 20,
);
