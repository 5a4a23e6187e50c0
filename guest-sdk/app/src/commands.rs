//! The slash commands that every front end has, beside those of the agent's plugins and its own.
//!
//! An app that calls [`run`] needs the imports `approvals` and `llm-models`.

use serde::Serialize;
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::types::{Provider, Route};
use tenon_sdk::{Error, Result, Scope, approvals, consent, llm_models};

use crate::flags;
use crate::view::Status;

pub const EFFORTS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/// Name, arguments and summary.
pub type Own = (&'static str, &'static str, &'static str);

const COMMON: [Own; 7] = [
    ("approvals", "", "List the calls that are always allowed in this folder"),
    ("effort", "LEVEL", "Reason more or less: off, minimal, low, medium, high, xhigh or max"),
    ("forget", "N", "Ask again about the Nth call that /approvals lists"),
    ("help", "", "List the commands"),
    ("model", "[PROVIDER/MODEL]", "Show the model, or go on with another"),
    ("permission", "[MODE]", "Show the permission, or change it"),
    ("usage", "", "Show this session's tokens, cache hits and cost"),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Command {
    /// Without its slash.
    pub name: String,
    /// What may follow it, such as `[MODE]`. Empty if nothing does, or if that is not known.
    pub arguments: String,
    pub summary: String,
}

pub enum Done {
    /// The line names no command, as when it starts with a path, and is a message for the agent.
    Message,
    /// What to show the person. The command may also have started a turn.
    Said(String),
    /// The person wants this permission, which exists. An agent keeps the one that it started with, so
    /// the front end is to start another on the same session.
    Permission(String),
}

/// The name and the rest of a line that has the shape of a command.
pub fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix('/')?;
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte));
    (is_name && !name.is_empty()).then(|| (name, rest.trim()))
}

/// By name. Of those with one name, the front end's `own` comes first, then the common, then the agent's.
pub async fn list(agent: &Agent, own: &[Own]) -> Vec<Command> {
    merge(of_agent(agent).await, own)
}

/// As [`list`], for an agent's scope, or for a preset's before any agent has started in it.
pub async fn list_at(scope: &Scope, own: &[Own]) -> Vec<Command> {
    merge(registered(agents::commands_at(scope).await), own)
}

fn merge(of_agent: Vec<Command>, own: &[Own]) -> Vec<Command> {
    let fixed = own.iter().chain(&COMMON).map(|&(name, arguments, summary)| Command {
        name: name.into(),
        arguments: arguments.into(),
        summary: summary.into(),
    });
    let mut all: Vec<_> = fixed.chain(of_agent).collect();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    all
}

pub(crate) async fn of_agent(agent: &Agent) -> Vec<Command> {
    registered(agent.commands().await)
}

fn registered(listed: Result<Vec<(String, String)>>) -> Vec<Command> {
    let listed = listed.unwrap_or_default().into_iter();
    listed.map(|(name, summary)| Command { name, arguments: String::new(), summary }).collect()
}

/// Runs a line that none of the front end's `own` commands has taken. `scope` is the agent's.
/// An unknown command, or a known one misused, fails with the code `USAGE`.
pub async fn run(line: &str, agent: &Agent, scope: &Scope, status: &Status, own: &[Own]) -> Result<Done> {
    let Some((name, rest)) = split(line) else { return Ok(Done::Message) };
    Ok(Done::Said(match (name, rest) {
        ("help", _) => help(&list(agent, own).await),
        ("model", "") => show_model(agent, scope).await?,
        // The effort is not carried over, as models differ in the levels that they take.
        ("model", name) => choose_model(agent, flags::route(name).map_err(usage)?).await?,
        ("effort", "") => return Err(usage(format!("/effort takes one of: {}", EFFORTS.join(", ")))),
        ("effort", level) => {
            choose_model(agent, Route { reasoning_effort: Some(level.into()), ..agent.model().await? })
                .await?
        }
        ("permission", "") => {
            let level = consent::level_of(scope).unwrap_or_default();
            format!("The permission is {level}. The choices: {}.", consent::levels().join(", "))
        }
        ("permission", level) => {
            return consent::has_level(scope, level).map(|_| Done::Permission(level.into()));
        }
        ("approvals", _) => list_approvals(scope).await?,
        ("forget", number) => forget(scope, number).await?,
        ("usage", _) => {
            format!("{}. The context holds {} tokens.", status.usage, status.usage.context_tokens)
        }
        _ => (agent.run_command(line.into()).await?)
            .ok_or_else(|| usage(format!("/{name} is not one of the commands; /help lists them")))?,
    }))
}

/// What to say once another agent has taken over with this permission.
pub fn permission_changed(level: &str) -> String {
    format!("The permission is now {level}. Background commands and this session's approvals have ended.")
}

/// As `provider/model`.
pub fn model_name(route: &Route) -> String {
    let part = |part: &Option<String>| part.clone().unwrap_or_default();
    format!("{}/{}", part(&route.provider), part(&route.model))
}

pub(crate) fn help(commands: &[Command]) -> String {
    let line = |Command { name, arguments, summary }: &Command| {
        format!("{:24} {summary}", format!("/{name} {arguments}"))
    };
    commands.iter().map(line).collect::<Vec<_>>().join("\n")
}

async fn show_model(agent: &Agent, scope: &Scope) -> Result<String> {
    let line = |Provider { name, default_model, not_ready, .. }| {
        let model = if default_model.is_empty() { "MODEL".into() } else { default_model };
        format!("\n  {name}/{model}{}", not_ready.map(|why| format!(" ({why})")).unwrap_or_default())
    };
    let providers: String = llm_models::providers(scope).await?.into_iter().map(line).collect();
    Ok(format!("The model is {}. The providers:{providers}", describe(&agent.model().await?)))
}

async fn choose_model(agent: &Agent, route: Route) -> Result<String> {
    Ok(format!("The model is now {}.", describe(&agent.choose_model(route).await?)))
}

fn describe(route: &Route) -> String {
    let effort = route.reasoning_effort.as_ref().map(|effort| format!(", with effort {effort}"));
    model_name(route) + &effort.unwrap_or_default()
}

async fn list_approvals(scope: &Scope) -> Result<String> {
    let saved = approvals::saved(scope).await?;
    let lines =
        saved.iter().zip(1..).map(|(call, number)| format!("{number}. {}", call.replace('\n', "\n   | ")));
    Ok(lines
        .reduce(|all, line| all + "\n" + &line)
        .unwrap_or_else(|| "No approval is saved for this folder.".into()))
}

async fn forget(scope: &Scope, number: &str) -> Result<String> {
    let saved = approvals::saved(scope).await?;
    let call = number.parse::<usize>().ok().and_then(|number| saved.get(number.checked_sub(1)?));
    let call = call.ok_or_else(|| usage("/forget takes a number that /approvals lists"))?;
    approvals::forget(scope, call.clone()).await?;
    Ok(format!("Forgot {call}"))
}

fn usage(mistake: impl Into<String>) -> Error {
    Error::failed("USAGE", mistake.into())
}
