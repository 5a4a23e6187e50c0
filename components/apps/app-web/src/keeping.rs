//! Stored sessions: the list, and what can be done to one as a whole.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::stored;
use tenon_sdk::session_query::{self, Reach};
use tenon_sdk::types::{Cut, ExportFormat, FileFate, ForkOptions, Header};
use tenon_sdk::{Error, Result, scopes, session_archive, session_keeper};

use crate::api::Of;
use crate::live::{self, Choices};
use crate::{changes, transcripts};

const MAX_HITS: u32 = 50;

pub async fn header(id: &str) -> Result<Header> {
    Ok(session_archive::read(&scopes::own(), id.into(), 0).await?.0)
}

#[derive(Deserialize)]
pub struct List {
    query: String,
    limit: usize,
}

pub async fn list(List { query, limit }: List) -> Result<Vec<Value>> {
    if query.contains(char::is_alphanumeric) {
        return search(query).await;
    }
    let listed = stored::latest(&scopes::own(), Reach::Everywhere, limit).await?;
    Ok(listed.iter().map(|summary| json!(summary)).collect())
}

async fn search(mut words: String) -> Result<Vec<Value>> {
    // The person may not have finished the last word.
    words.extend(words.ends_with(|it: char| it.is_ascii_alphanumeric()).then_some('*'));
    let mut found = Vec::new();
    for hit in session_query::search(&scopes::own(), Reach::Everywhere, words, MAX_HITS).await?.hits {
        let Ok(Header { cwd, delegation_depth: 0, .. }) = header(&hit.session).await else { continue };
        found.push(json!({ "id": hit.session, "title": hit.title, "cwd": cwd, "updatedAt": hit.time_ms, "snippet": hit.snippet }));
    }
    Ok(found)
}

#[derive(Deserialize)]
pub struct Rename {
    session: String,
    title: String,
}

pub async fn rename(Rename { session, title }: Rename) -> Result<()> {
    let scope = live::find(&session).map_or_else(scopes::own, |live| live.scope.share());
    session_keeper::rename(&scope, session, title).await?;
    changes::announce_to_list();
    Ok(())
}

#[derive(Deserialize)]
pub struct Fork {
    session: String,
    turn: Option<u32>,
}

pub async fn fork(Fork { session, turn }: Fork) -> Result<Value> {
    let cut = turn.map_or(Cut::LastTurn, Cut::Turn);
    // A fork is the person's own, even of a subagent's work.
    let options = ForkOptions { cut, moves_here: false, preset: None, delegation_depth: Some(0) };
    let copy = session_keeper::fork(&scopes::own(), session.clone(), options).await?;
    live::pass_on_permission(&session, &copy.id);
    changes::announce_to_list();
    Ok(json!({ "id": copy.id, "remarks": copy.remarks }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restore {
    session: String,
    turn: u32,
    carry_out: bool,
}

pub async fn restore(Restore { session, turn, carry_out }: Restore) -> Result<Vec<Value>> {
    // Forks share their files, and a subagent's session is not among the live ones.
    if carry_out {
        let folder = header(&session).await?.cwd;
        for live in live::all().iter().filter(|live| live.scope.ceiling().workspace == folder) {
            live.require_rest().await.map_err(|why| match live.id == session {
                true => why,
                false => Error::failed("BUSY", format!("another session is at work in this folder: {why}")),
            })?;
        }
    }
    let scope = match live::find(&session) {
        Some(live) if live.is_busy() => {
            return Err(Error::failed("BUSY", "stop the agent before you rewind"));
        }
        Some(live) => live.scope.share(),
        None => Choices::default().open_workspace(Some(&session)).await?.scope,
    };
    let describe = |(path, fate)| match fate {
        FileFate::Restore => json!({ "path": path, "fate": "restore" }),
        FileFate::Remove => json!({ "path": path, "fate": "remove" }),
        FileFate::Leave(reason) => json!({ "path": path, "fate": "leave", "reason": reason }),
    };
    Ok(session_keeper::restore_files(&scope, session, turn, carry_out)
        .await?
        .into_iter()
        .map(describe)
        .collect())
}

#[derive(Deserialize)]
pub struct Export {
    session: String,
    markdown: bool,
}

pub async fn export(Export { session, markdown }: Export) -> Result<String> {
    let format = if markdown { ExportFormat::Markdown } else { ExportFormat::JsonLines };
    let (pages, mut text) = (session_archive::export(&scopes::own(), session, format).await?, String::new());
    while let Some(page) = pages.next().await? {
        text += &page;
    }
    Ok(text)
}

pub async fn delete(Of { session }: Of) -> Result<()> {
    live::close(&session).await;
    session_keeper::delete(&scopes::own(), session.clone()).await?;
    transcripts::forget(&session);
    changes::announce_to_list();
    // This drops its text from the index.
    session_query::refresh().await
}
