//! The lines that start with a slash.

use tenon_app::Attachments;
use tenon_sdk::agents::Agent;
use tenon_sdk::{Error, Result, approvals, consent, scopes};

use crate::{model, screen};

const HELP: &str = "\
/model [NAME]       Show the model, or go on with another PROVIDER/MODEL
/effort LEVEL       Reason more or less: off, minimal, low, medium, high, xhigh or max
/image FILE         Send an image with the next message
/permission [MODE]  Show the permission, or change it
/approvals          List the calls that are always allowed in this folder
/forget N           Ask about the Nth of them again
/quit               Leave, as Ctrl-D does
Ctrl-C cancels a turn. Start a line with a space to send a slash.";

pub enum Next {
    Prompt,
    /// The line is for the agent.
    Send,
    /// The line is one of the agent's own commands.
    Command,
    /// The permission has changed.
    Reopen,
    Quit,
}

pub async fn run(line: &str, agent: &Agent, attachments: &mut Attachments) -> Result<Next> {
    let words: Vec<_> = line.split_whitespace().collect();
    let of_agent =
        if line.starts_with('/') { agent.commands().await.unwrap_or_default() } else { Vec::new() };
    let listed = of_agent.iter().map(|(name, summary)| format!("/{name:18} {summary}\n"));
    let help = listed.collect::<String>() + HELP;
    let (said, next) = match words[..] {
        [] => return Ok(Next::Prompt),
        // A line may also start with a path.
        [first, ..] if !line.starts_with('/') || first[1..].contains(['/', '.']) => return Ok(Next::Send),
        ["/quit" | "/exit"] => return Ok(Next::Quit),
        ["/help"] => (Ok(help), Next::Prompt),
        ["/model"] => (model::show(agent).await, Next::Prompt),
        ["/model", name] => (model::choose(agent, name).await, Next::Prompt),
        ["/effort", level] => (model::choose_effort(agent, level).await, Next::Prompt),
        [command @ "/image", _, ..] => {
            (attach(line[command.len()..].trim(), attachments).await, Next::Prompt)
        }
        ["/permission"] => (Ok(permission()), Next::Prompt),
        ["/permission", level] => (change_permission(level), Next::Reopen),
        ["/approvals"] => (list().await, Next::Prompt),
        ["/forget", number] => (forget(number).await, Next::Prompt),
        [first, ..] if of_agent.iter().any(|(name, _)| *name == first[1..]) => return Ok(Next::Command),
        _ => (Err(Error::failed("USAGE", format!("that is not one of the commands:\n{help}"))), Next::Prompt),
    };
    match said {
        Ok(text) => screen::say(&text).await.map(|()| next),
        Err(error) => screen::say(&format!("error: {error}")).await.map(|()| Next::Prompt),
    }
}

/// A terminal puts quotes around the path of a file that is dropped on it.
async fn attach(path: &str, attachments: &mut Attachments) -> Result<String> {
    attachments.add(path.trim_matches(['\'', '"'])).await?;
    Ok("The image goes with your next message.".into())
}

fn permission() -> String {
    let level = consent::level_of(&scopes::own()).unwrap_or_default();
    format!("The permission is {level}. The choices: {}.", consent::levels().join(", "))
}

fn change_permission(level: &str) -> Result<String> {
    consent::choose_level(level)?;
    Ok(format!("The permission is now {level}. Background commands and this session's approvals have ended."))
}

async fn list() -> Result<String> {
    let saved = approvals::saved(&scopes::own()).await?;
    let lines =
        saved.iter().zip(1..).map(|(call, number)| format!("{number}. {}", call.replace('\n', "\n   | ")));
    Ok(lines
        .reduce(|all, line| all + "\n" + &line)
        .unwrap_or_else(|| "No approval is saved for this folder.".into()))
}

async fn forget(number: &str) -> Result<String> {
    let scope = scopes::own();
    let saved = approvals::saved(&scope).await?;
    let call = number.parse::<usize>().ok().and_then(|number| saved.get(number.checked_sub(1)?));
    let call = call.ok_or_else(|| Error::failed("USAGE", "/forget takes a number that /approvals lists"))?;
    approvals::forget(&scope, call.clone()).await?;
    Ok(format!("Forgot {call}"))
}
