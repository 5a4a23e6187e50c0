//! `title` and `delete`.

use tenon_log::summary::MAX_TITLE_CHARACTERS;
use tenon_sdk::{Result, scopes, session_keeper, session_query};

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
    session_keeper::rename(&scopes::own(), arguments::session(&words[0]).await?, title).await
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
            session_keeper::delete(&scopes::own(), id.clone()).await?;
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
