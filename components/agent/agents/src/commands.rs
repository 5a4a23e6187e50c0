//! The registered slash commands.

use tenon_sdk::{Error, Registered, Registry, Result, Scope, command};

const MAX_NAME_BYTES: usize = 64;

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

pub fn register(name: String, summary: String, timing: Timing) -> Result<Registered> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        let message = format!("a command's name is 1 to {MAX_NAME_BYTES} ASCII letters, digits, `-` and `_`");
        return Err(Error::failed("INVALID_COMMAND", message));
    }
    let bytes = summary.len();
    COMMANDS.add_sized(name, Details { summary, timing }, bytes)
}

pub fn list(scope: &Scope) -> Vec<(String, String)> {
    COMMANDS.visible(scope).iter().map(|entry| (entry.name.clone(), entry.value.summary.clone())).collect()
}

/// `None` if the line does not start with the name of a command.
pub fn parse(
    scope: &Scope,
    line: &str,
) -> Option<(Timing, impl AsyncFnOnce(&Scope) -> Result<String> + use<>)> {
    let line = line.strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (found, arguments) = (COMMANDS.find(scope, name)?, arguments.trim().to_owned());
    Some((found.value.timing, async move |scope: &Scope| {
        scope.until_cancelled(command::run(&found.owner, scope, found.name.clone(), arguments)).await?
    }))
}
