//! The slash commands of this front end. The rest are common to all, or the agent's.

use base64::prelude::{BASE64_STANDARD, Engine};
use tenon_app::commands::{self, Done, Own};
use tenon_sdk::types::History;
use tenon_sdk::{Error, Result, session_keeper};

use crate::dialogs::{plugins, sessions, settings, setup};
use crate::session::{self, Arrival};
use crate::ui;

pub const OWN: [Own; 13] = [
    ("clear", "", "The same as /new"),
    ("copy", "", "Put the last reply on the clipboard"),
    ("effort", "[LEVEL]", "Have the model reason more or less"),
    ("fork", "", "Go on in a copy of this session"),
    ("image", "FILE", "Send an image with the next message"),
    ("login", "", "Store an API key"),
    ("new", "", "Start a new session"),
    ("plugins", "", "Show each plugin's state, memory and grants"),
    ("preset", "[NAME]", "Go on with other tools and another prompt"),
    ("quit", "", "Leave, as Ctrl-D does"),
    ("rename", "TITLE", "Name this session"),
    ("resume", "[ID]", "Go on with an earlier session of this folder"),
    ("rewind", "", "Go back to an earlier message, with or without the files"),
];
/// These put another agent in this one's place.
const BETWEEN_TURNS: [&str; 8] =
    ["clear", "fork", "login", "new", "permission", "preset", "resume", "rewind"];
const KEYS: &str = "
Enter                    Send; during a turn, steer it
Tab                      Complete; during a turn, queue for the next
Shift-Enter, Ctrl-J      Start a new line, as does \\ before Enter
Esc                      Interrupt; twice, go back to an earlier message
Shift-Tab                Turn plan mode on or off
Up, Down, Ctrl-R         Recall or search what you typed before
!COMMAND                 Run it in the sandbox; the model sees the output
Ctrl-O                   Unfold reasoning, diffs and output
Ctrl-Z, Ctrl-D           Suspend, quit";

/// Fails with the code `BUSY` if it has to wait for the turn to end.
pub async fn run(line: &str) -> Result<()> {
    let Some((name, rest)) = commands::split(line) else { return Ok(()) };
    if BETWEEN_TURNS.contains(&name) && ui::peek(|ui| ui.transcript.status().running) {
        return Err(Error::failed("BUSY", format!("/{name} has to wait for the turn to end")));
    }
    match (name, rest) {
        ("quit" | "exit", _) => ui::quit(Ok(0)),
        ("new" | "clear", _) => {
            session::switch(History::Fresh, None, Arrival::Quiet("This is a new session.".into())).await?;
        }
        ("copy", _) => copy()?,
        ("fork", _) => sessions::fork().await?,
        ("image", path) => attach(path).await?,
        ("login", _) => setup::login().await?,
        ("plugins", _) => plugins::browse().await?,
        ("preset", name) => settings::change_preset(name).await?,
        ("rename", title) => rename(title).await?,
        ("resume", id) => sessions::resume(id).await?,
        ("rewind", _) => sessions::rewind().await?,
        ("model", "") => run_shared(&format!("/model {}", settings::pick_model().await?)).await?,
        ("effort", "") => run_shared(&format!("/effort {}", settings::pick_effort().await?)).await?,
        ("permission", "") => session::change_permission(&settings::pick_permission().await?).await?,
        _ => run_shared(line).await?,
    }
    Ok(())
}

async fn run_shared(line: &str) -> Result<()> {
    let (session, status) = (session::current()?, ui::peek(|ui| ui.transcript.status().clone()));
    let name = line.split_whitespace().next().unwrap_or_default();
    let running = commands::run(line, &session.agent, &session.scope, &status, &OWN);
    let done = if status.running { running.await? } else { ui::errand(name, running).await? };
    drop(session);
    match done {
        Done::Said(text) if name == "/help" => ui::say(text + "\n" + KEYS),
        Done::Said(text) if !text.is_empty() => ui::say(text),
        Done::Said(_) | Done::Message => {}
        Done::Permission(level) => session::change_permission(&level).await?,
    }
    session::refresh_settings().await
}

async fn attach(path: &str) -> Result<()> {
    let mut attachments = ui::peek(|ui| std::mem::take(&mut ui.attachments));
    let added = attachments.add_dropped(path).await;
    ui::with(|ui| ui.attachments = attachments);
    added.map(|()| ui::say("The image goes with your next message."))
}

async fn rename(title: &str) -> Result<()> {
    let session = session::current()?;
    session_keeper::rename(&session.scope, session.id.clone(), title.into()).await?;
    ui::say(format!("The session is now named {title}."));
    Ok(())
}

/// The terminal does it, so it works over SSH too.
fn copy() -> Result<()> {
    let reply = ui::peek(|ui| {
        ui.transcript.last_reply().map(|reply| BASE64_STANDARD.encode(tenon_app::printable(reply)))
    });
    let reply = reply.ok_or_else(|| Error::failed("NOT_FOUND", "there is no reply to copy yet"))?;
    ui::with(|ui| ui.signals += &format!("\x1b]52;c;{reply}\x07"));
    ui::say("The last reply is on the clipboard, if the terminal allows that.");
    Ok(())
}
