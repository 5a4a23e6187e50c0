//! The slash commands: those that are registered, and those that sources have for one agent.

use std::collections::BTreeMap;
use std::rc::Rc;

use tenon_sdk::exports::command_source_registry::{Guest, Registration};
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope, command, command_source, plugins};

const MAX_NAME_CHARACTERS: usize = 64;
const MAX_FROM_ONE_SOURCE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Timing {
    BetweenTurns,
    Anytime,
}

struct Details {
    summary: String,
    timing: Timing,
}

static COMMANDS: Registry<Details> = Registry::new("command");
/// Each goes by the id of its row.
static SOURCES: Registry<Details> = Registry::new("command source");

struct Command {
    summary: String,
    /// Its own entry, or that of its source.
    provider: Rc<Entry<Details>>,
}

pub fn register(name: String, summary: String, timing: Timing) -> Result<Registered> {
    if !name.is_ascii() || !is_name(&name) {
        let message =
            format!("a command's name is 1 to {MAX_NAME_CHARACTERS} ASCII letters, digits, `-` and `_`");
        return Err(Error::failed("INVALID_COMMAND", message));
    }
    let bytes = summary.len();
    COMMANDS.add_sized(name, Details { summary, timing }, bytes)
}

impl Guest for crate::Agents {
    type Registration = Registered;

    async fn register() -> Result<Registration> {
        let row = plugins::caller().map(|caller| caller.id()).unwrap_or_default();
        SOURCES.stack(row, Details { summary: String::new(), timing: Timing::Anytime }).map(Registration::new)
    }
}

/// Sorted by name.
pub async fn list(scope: &Scope) -> Vec<(String, String)> {
    let mut commands = from_sources(scope).await;
    commands.extend(COMMANDS.visible(scope).into_iter().map(registered));
    commands.into_iter().map(|(name, command)| (name, command.summary)).collect()
}

/// `None` if the line does not start with the name of a command.
pub async fn parse(
    scope: &Scope,
    line: &str,
) -> Option<(Timing, impl AsyncFnOnce(&Scope) -> Result<String> + use<>)> {
    let line = line.strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (name, Command { provider, .. }) = match COMMANDS.find(scope, name) {
        Some(entry) => registered(entry),
        None if is_name(name) => from_sources(scope).await.remove_entry(name)?,
        None => return None,
    };
    let arguments = arguments.trim().to_owned();
    Some((provider.value.timing, async move |scope: &Scope| {
        scope.until_cancelled(command::run(&provider.owner, scope, name, arguments)).await?
    }))
}

fn registered(entry: Rc<Entry<Details>>) -> (String, Command) {
    (entry.name.clone(), Command { summary: entry.value.summary.clone(), provider: entry })
}

/// The nearest source wins a name, and then the first by its row's id. One that fails hides no other.
async fn from_sources(scope: &Scope) -> BTreeMap<String, Command> {
    let (mut sources, lineage) = (SOURCES.visible(scope), scope.lineage());
    sources.sort_by_key(|source| lineage.iter().position(|place| *place == source.owner.place()));
    let mut commands = BTreeMap::new();
    for source in sources {
        let offered = command_source::commands(&source.owner, scope).await.unwrap_or_else(|error| {
            tenon_sdk::warn!("the commands of `{}` are missing: {error}", source.name);
            Vec::new()
        });
        for (name, summary) in offered.into_iter().filter(|(name, _)| is_name(name)).take(MAX_FROM_ONE_SOURCE)
        {
            commands.entry(name).or_insert_with(|| Command { summary, provider: source.clone() });
        }
    }
    commands
}

fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count())
        && name.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
}
