//! `title` and `delete`.

use serde_json::json;
use tenon_log::summary::{MAX_TITLE_CHARACTERS, TITLE_EVENT};
use tenon_sdk::types::Item;
use tenon_sdk::{Result, persistence, scopes, session_query, session_writer, sessions};

use crate::arguments::{self, Arguments, usage};
use crate::screen::remark;

pub async fn title(words: Vec<String>) -> Result<()> {
    let words = Arguments::parse(words, &[])?.words;
    let title = words.get(1..).unwrap_or_default().join(" ");
    if !(1..=MAX_TITLE_CHARACTERS).contains(&title.trim().chars().count()) {
        return Err(usage(format!(
            "give the id of a session, then a title of 1 to {MAX_TITLE_CHARACTERS} characters"
        )));
    }
    let (scope, _place) = scopes::own().nest();
    let _session = sessions::open(&scope, arguments::session(&words[0]).await?).await?;
    let titled = Item::event(TITLE_EVENT, json!({ "title": title.trim(), "source": { "kind": "user" } }));
    session_writer::append(&scope, vec![titled], true).await
}

pub async fn delete(words: Vec<String>) -> Result<()> {
    let mut ids = Vec::new();
    for word in Arguments::parse(words, &[])?.words {
        ids.push(arguments::session(&word).await?);
    }
    if ids.is_empty() {
        return Err(usage("give the id of each session to delete"));
    }
    let deleted = async {
        for id in ids {
            persistence::open(id.clone()).await?.delete().await?;
            remark(&format!("Deleted {id}.")).await;
        }
        Ok(())
    };
    let deleted = deleted.await;
    if let Err(error) = session_query::refresh().await {
        remark(&format!("warning: the search index may still hold deleted text: {error}")).await;
    }
    deleted
}
