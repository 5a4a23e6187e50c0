//! Going to another session: a stored one, a copy, or an earlier point of this one.

use tenon_app::{background, stored};
use tenon_log::summary;
use tenon_sdk::session_query::Reach;
use tenon_sdk::types::{Cut, FileFate, ForkOptions, History};
use tenon_sdk::{Error, Result, session_keeper};

use super::menu::{self, Item, Menu};
use crate::draw::text::counted;
use crate::session::{self, Arrival};
use crate::{show, ui};

const MAX_LISTED: usize = 500;
const MAX_FILES_NAMED: usize = 20;

pub async fn resume(id: &str) -> Result<()> {
    let id = if id.is_empty() { pick().await? } else { id.to_owned() };
    session::resume(id).await
}

async fn pick() -> Result<String> {
    let (scope, current) = session::current().map(|it| (it.scope.share(), it.id.clone()))?;
    let listing = stored::latest(&scope, Reach::Besides(current), MAX_LISTED);
    let mut summaries = ui::errand("Listing sessions", listing).await?;
    summaries.retain(|summary| summary.turns > 0);
    if summaries.is_empty() {
        return Err(Error::failed("NOT_FOUND", "this folder has no other session"));
    }
    let items = summaries.iter().map(|it| {
        Item::new(&it.title, &format!("{} · {}", age(it.updated_at), counted(it.turns as usize, "turn")))
    });
    let index = menu::choose(Menu::new("Resume a session", items).searchable()).await?;
    Ok(summaries.swap_remove(index).id)
}

pub async fn fork() -> Result<()> {
    let original = session::current()?.id.clone();
    let note = format!("This is a copy. The original is {original}.");
    go_to_copy(Cut::LastTurn, None, Arrival::Quiet(note)).await
}

/// The original stays as it is, so a rewind can itself be undone with `/resume`.
pub async fn rewind() -> Result<()> {
    let turns: Vec<_> = ui::peek(|ui| ui.transcript.turns.iter().rev().cloned().collect());
    if turns.is_empty() {
        return Err(Error::failed("NOT_FOUND", "there is no earlier message to go back to"));
    }
    let items = turns.iter().map(|(turn, text)| Item::new(&summary::title(text), &format!("turn {turn}")));
    let (turn, text) =
        &turns[menu::choose(Menu::new("Go back to before which message?", items).searchable()).await?];
    let kept = turn.saturating_sub(1) as u32;
    let restored = offer_to_restore_files(kept).await?;
    let note = format!("Back before turn {turn}{restored}. /resume still has the session as it was.");
    go_to_copy(Cut::Turn(kept), None, Arrival::Reprinted(note)).await?;
    ui::with(|ui| ui.composer.editor.set(text));
    Ok(())
}

/// Returns words on what was done.
async fn offer_to_restore_files(turn: u32) -> Result<String> {
    let session = session::current()?;
    let restore =
        |carry_out| session_keeper::restore_files(&session.scope, session.id.clone(), turn, carry_out);
    let fates = restore(false).await?;
    if fates.is_empty() {
        return Ok(String::new());
    }
    let workspace = show::workspace() + "/";
    let line = |(path, fate): &(String, FileFate)| {
        let path = path.strip_prefix(&workspace).unwrap_or(path);
        match fate {
            FileFate::Restore => format!("restore {path}"),
            FileFate::Remove => format!("remove {path}"),
            FileFate::Leave(why) => format!("leave {path}: {why}"),
        }
    };
    let mut lines: Vec<_> = fates.iter().take(MAX_FILES_NAMED).map(line).collect();
    lines.extend(
        (fates.len() > MAX_FILES_NAMED).then(|| format!("and {} more", fates.len() - MAX_FILES_NAMED)),
    );
    lines.push("What shell commands changed is not undone.".into());
    let items = [Item::new("Only the conversation", ""), Item::new("The conversation and these files", "")];
    if menu::choose(Menu::new("What is to go back?", items).text(&lines.join("\n"))).await? == 0 {
        return Ok(String::new());
    }
    background::require_none(&session.agent, ui::peek(|ui| background::jobs(ui.transcript.status()))).await?;
    // A report may have started a turn while the menu was open.
    if ui::peek(|ui| ui.transcript.status().running) {
        return Err(Error::failed("BUSY", "no file was restored, as a turn is running; Esc stops it"));
    }
    let done = restore(true).await?.into_iter().filter(|(_, fate)| !matches!(fate, FileFate::Leave(_)));
    Ok(format!(", with {} put back", counted(done.count(), "file")))
}

pub async fn go_to_copy(cut: Cut, preset: Option<String>, arrival: Arrival) -> Result<()> {
    let copied = {
        let session = session::current()?;
        let options = ForkOptions { cut, moves_here: false, preset: preset.clone(), delegation_depth: None };
        session_keeper::fork(&session.scope, session.id.clone(), options).await?
    };
    session::note_made(&copied.id);
    session::switch(History::Resume(copied.id), preset, arrival).await?;
    copied.remarks.into_iter().for_each(ui::say);
    Ok(())
}

fn age(time_ms: u64) -> String {
    match (show::now_ms().saturating_sub(time_ms) / 60_000) as usize {
        0 => "just now".into(),
        minutes @ ..60 => counted(minutes, "minute") + " ago",
        minutes @ ..1440 => counted(minutes / 60, "hour") + " ago",
        minutes => counted(minutes / 1440, "day") + " ago",
    }
}
