//! Finds skills, lists them for the model, and loads one when the model or a person asks for it.

mod catalog;
mod discover;
mod front_matter;
mod library;
mod skill;
mod tool;

use std::collections::BTreeSet;

use serde::Deserialize;
use tenon_common::config::check_range;
use tenon_sdk::types::{Delivery, Message, Position};
use tenon_sdk::{
    PerAgent, Plugin, Result, Scope, State, command_registry, command_source_registry, exports, inbox, keep,
    notice, plugins, pre_step, session_reader, text,
};

use crate::library::Library;
use crate::skill::Skill;

const CATALOG_KIND: &str = "skill-catalog";
const INVOCATION_KIND: &str = "skill-invocation";
const LIST_COMMAND: &str = "skills";
const CATALOG_BYTES_RANGE: std::ops::RangeInclusive<usize> = 256..=1 << 20;
const MAX_NOTICES: usize = 10;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// Searched after the project's own.
    folders: Vec<String>,
    max_catalog_bytes: usize,
}

impl Config {
    const DEFAULT: Self = Self { folders: Vec::new(), max_catalog_bytes: 12 << 10 };
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);
/// The skipped skills that the person has been told of.
static TOLD: PerAgent<BTreeSet<String>> = PerAgent::new();

struct Skills;

tenon_sdk::plugin!(
    Skills,
    tools: [tool::LoadSkill],
    exports: [pre_step, command, command_source, agent_disposed],
    optional: [fs_survey],
    priority: 15,
);

impl Plugin for Skills {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        check_range("max-catalog-bytes", config.max_catalog_bytes, CATALOG_BYTES_RANGE)?;
        CONFIG.set(config);
        let summary = "List the skills, and those that were skipped";
        keep(command_registry::register_anytime(LIST_COMMAND.into(), summary.into()).await?);
        command_source_registry::register().await.map(keep)
    }
}

async fn library(scope: &Scope) -> Result<Library> {
    Library::find(scope, &CONFIG.get().folders).await
}

impl exports::pre_step::Guest for Skills {
    async fn admit(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
        if position.step > 1 && !messages.iter().any(|message| slash_line(message).is_some()) {
            return pre_step::admit(scope, position, messages).await;
        }
        let library = library(scope).await?;
        library.remember(scope);
        tell_of_skipped(scope, &library).await;
        let mut admitted = Vec::from_iter(changed_catalog(scope, &library).await?);
        for message in messages {
            let invocation = invocation(scope, &library, &message).await?;
            admitted.extend([Some(message), invocation].into_iter().flatten());
        }
        pre_step::admit(scope, position, admitted).await
    }
}

async fn changed_catalog(scope: &Scope, library: &Library) -> Result<Option<Message>> {
    let catalog = catalog::message(library, CONFIG.get().max_catalog_bytes);
    let last = session_reader::last_message(scope, CATALOG_KIND.to_owned()).await?;
    if catalog.is_none() && last.is_none() {
        return Ok(None);
    }
    let text = text::reminder(catalog.as_deref().unwrap_or(catalog::NONE_LEFT));
    Ok(last.is_none_or(|last| last.text() != text).then(|| Message::user(CATALOG_KIND, text)))
}

async fn tell_of_skipped(scope: &Scope, library: &Library) {
    let skipped: BTreeSet<_> = library.skipped.iter().map(ToString::to_string).collect();
    let told = TOLD.nearest(scope).unwrap_or_default();
    let mut news = skipped.difference(&told);
    for line in news.by_ref().take(MAX_NOTICES) {
        notice::warn(scope, line).await;
    }
    if let more @ 1.. = news.count() {
        notice::warn(scope, format!("{more} more skills were skipped; /{LIST_COMMAND} lists them")).await;
    }
    if skipped != told && !scope.is_cancelled() {
        TOLD.insert(scope, skipped);
    }
}

/// What follows the slash, in a person's message that starts with one.
fn slash_line(message: &Message) -> Option<String> {
    let text = message.content.iter().rev().find_map(|block| block.as_text())?;
    text.strip_prefix('/').filter(|_| message.source_kind() == "user").map(String::from)
}

/// The instructions of the skill that a person's message starts with.
async fn invocation(scope: &Scope, library: &Library, message: &Message) -> Result<Option<Message>> {
    let Some(line) = slash_line(message) else { return Ok(None) };
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
    let is_named = |skill: &&Skill| skill.for_person && skill.name == name.to_lowercase();
    let Some(skill) = library.skills.iter().find(is_named) else { return Ok(None) };
    let instructions = skill.load(scope, Some(arguments.trim())).await?;
    let text = format!("The user has started this skill. It is loaded; follow it now.\n{instructions}");
    Ok(Some(Message::user(INVOCATION_KIND, text::reminder(&text))))
}

impl exports::command_source::Guest for Skills {
    async fn commands(_: &plugins::Plugin, scope: &Scope) -> Result<Vec<(String, String)>> {
        let command = |Skill { name, description, argument_hint, .. }| {
            (name, text::one_line(&format!("{} {description}", argument_hint.unwrap_or_default()), 100))
        };
        Ok(library(scope).await?.skills.into_iter().filter(|skill| skill.for_person).map(command).collect())
    }
}

impl exports::command::Guest for Skills {
    async fn run(_: &plugins::Plugin, scope: &Scope, name: String, arguments: String) -> Result<String> {
        if name == LIST_COMMAND {
            return Ok(catalog::for_person(&library(scope).await?));
        }
        // The log keeps what the person typed, and `admit` adds the instructions.
        let line = format!("/{name} {arguments}");
        inbox::deliver(scope, Message::user("user", line.trim_end()), Delivery::FollowUp).await?;
        Ok(String::new())
    }
}

impl exports::agent_disposed::Guest for Skills {
    async fn disposed(scope: &Scope) -> Result<()> {
        TOLD.remove(scope);
        library::forget(scope);
        Ok(())
    }
}
