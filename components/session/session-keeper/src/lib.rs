//! What front ends do to stored sessions.

mod changes;
mod fork;
mod pages;
mod restore;

use serde_json::json;
use tenon_log::Reader;
use tenon_log::summary::{MAX_TITLE_CHARACTERS, TITLE_EVENT};
use tenon_sdk::exports::session_archive::{self, Pages};
use tenon_sdk::exports::session_keeper;
use tenon_sdk::types::{Copied, ExportFormat, FileFate, ForkOptions, Header, Item};
use tenon_sdk::{
    Error, NoConfig, Plugin, Result, Scope, persistence, plugins, session_reader, session_writer, sessions,
};

use crate::pages::Form;

struct Keeper;

tenon_sdk::plugin!(Keeper, exports: [session_archive, session_keeper]);

impl Plugin for Keeper {
    type Config = NoConfig;
}

impl session_archive::Guest for Keeper {
    type Pages = pages::Pager;

    async fn read(scope: &Scope, id: String, first_seq: u64) -> Result<(Header, Pages)> {
        let reader = within_reach(scope, &id).await?;
        Ok((reader.header.clone().into(), pages::of(reader, Form::Lines { skipped: first_seq }, None)))
    }

    async fn export(scope: &Scope, id: String, format: ExportFormat) -> Result<Pages> {
        let reader = within_reach(scope, &id).await?;
        let (form, heading) = match format {
            ExportFormat::JsonLines => (Form::Lines { skipped: 0 }, reader.header.encode()?),
            ExportFormat::Markdown => (Form::Transcript(Box::default()), format!("# {id}\n")),
        };
        Ok(pages::of(reader, form, Some(heading)))
    }
}

impl session_keeper::Guest for Keeper {
    async fn fork(scope: &Scope, id: String, options: ForkOptions) -> Result<Copied> {
        fork::run(scope, within_reach(scope, &id).await?, options).await
    }

    async fn restore_files(
        scope: &Scope,
        id: String,
        turn: u32,
        carry_out: bool,
    ) -> Result<Vec<(String, FileFate)>> {
        restore::run(scope, within_reach(scope, &id).await?, turn, carry_out).await
    }

    async fn rename(scope: &Scope, id: String, title: String) -> Result<()> {
        within_reach(scope, &id).await?;
        let title = title.trim();
        if !(1..=MAX_TITLE_CHARACTERS).contains(&title.chars().count()) {
            return Err(Error::failed(
                "USAGE",
                format!("give a title of 1 to {MAX_TITLE_CHARACTERS} characters"),
            ));
        }
        let titled = vec![Item::event(TITLE_EVENT, json!({ "title": title, "source": { "kind": "user" } }))];
        if session_reader::current(scope).await.is_ok_and(|head| head.session == id) {
            return session_writer::append(scope, titled, true).await;
        }
        let (scope, _place) = scope.nest();
        let _session = sessions::open(&scope, id).await?;
        session_writer::append(&scope, titled, true).await
    }

    async fn delete(scope: &Scope, id: String) -> Result<()> {
        // A log whose header is damaged names no folder, and must still be able to go.
        if !browses_everywhere() {
            within_reach(scope, &id).await?;
        }
        persistence::open(id).await?.delete().await
    }
}

/// Call it before any await, as it asks who is calling. Another folder's session looks like none.
async fn within_reach(scope: &Scope, id: &str) -> Result<Reader> {
    if browses_everywhere() {
        return Reader::peek(id).await;
    }
    let reader = Reader::peek(id).await.ok().filter(|reader| reader.header.cwd == scope.ceiling().workspace);
    reader.ok_or_else(|| Error::failed("NOT_FOUND", format!("this folder has no readable session `{id}`")))
}

fn browses_everywhere() -> bool {
    plugins::caller().is_some_and(|caller| caller.may("browse", "everywhere").is_ok())
}
