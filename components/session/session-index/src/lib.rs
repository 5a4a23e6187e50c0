//! Lists, searches and traces stored sessions. The index is a cache: the logs alone are the truth.

mod family;
mod index;
mod refresh;
mod search;
mod trace;
mod words;

use serde::Deserialize;
use tenon_log::Reader;
use tenon_sdk::exports::session_query::{Findings, Guest, Reach};
use tenon_sdk::{Error, Plugin, Result, Scope, State, plugins};

use crate::index::{Index, integer, optional, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    max_mb: Option<std::num::NonZeroU32>,
}

static MAX_BYTES: State<u64> = State::new(256 << 20);

struct SessionIndex;

tenon_sdk::plugin!(SessionIndex, exports: [session_query]);

impl Plugin for SessionIndex {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        if let Some(megabytes) = config.max_mb {
            MAX_BYTES.set(u64::from(megabytes.get()) << 20);
        }
        Ok(())
    }
}

/// The sessions that one call is about.
#[derive(Default)]
struct View {
    /// `None` for every folder.
    cwd: Option<String>,
    only: Option<String>,
    except: Option<String>,
}

impl View {
    /// Call it before any await, since it asks who is calling.
    fn of(scope: &Scope, reach: Reach) -> Result<Self> {
        let cwd = Some(scope.ceiling().workspace);
        Ok(match reach {
            Reach::Workspace => Self { cwd, ..Self::default() },
            Reach::Besides(id) => Self { cwd, except: Some(id), only: None },
            Reach::Everywhere => may_browse().map(|()| Self::default())?,
            Reach::Session(id) => Self { cwd: may_browse().err().and(cwd), only: Some(id), except: None },
        })
    }

    /// A condition on the table `sessions`, which takes the first three parameters.
    fn condition(&self) -> (String, Vec<tenon_sdk::database::Value>) {
        let parts = [(&self.cwd, "cwd = ?1"), (&self.only, "id = ?2"), (&self.except, "id != ?3")];
        let used = parts.iter().filter(|(value, _)| value.is_some()).map(|(_, test)| *test);
        let tests: Vec<_> = ["modified IS NOT NULL"].into_iter().chain(used).collect();
        (tests.join(" AND "), parts.map(|(value, _)| optional(value.as_deref())).into())
    }

    /// Another folder's session looks just like one that does not exist.
    async fn open(&self, id: &str) -> Result<Reader> {
        match (Reader::peek(id).await, &self.cwd) {
            (opened, None) => opened,
            (Ok(reader), Some(cwd)) if reader.header.cwd == *cwd => Ok(reader),
            _ => Err(Error::failed("NOT_FOUND", format!("this folder has no readable session `{id}`"))),
        }
    }
}

fn may_browse() -> Result<()> {
    plugins::caller()
        .ok_or_else(|| Error::Denied("only a plugin may browse".into()))?
        .may("browse", "everywhere")
}

/// Answers from an index that is up to date. One that turns out to be damaged is built again.
async fn answer<T>(view: &View, question: impl AsyncFn(&Index) -> Result<T>) -> Result<T> {
    let attempt = async || {
        let index = Index::open().await?;
        match refresh::run(&index, view.cwd.as_deref()).await {
            // On a full disk, a list is what shows which sessions to delete.
            Err(error) if error.code() == "IO" => tenon_sdk::warn!("the answer may be out of date: {error}"),
            refreshed => refreshed?,
        }
        question(&index).await
    };
    match attempt().await {
        Err(error) if error.code() == "CORRUPT" => {
            index::discard().await?;
            attempt().await
        }
        answered => answered,
    }
}

impl Guest for SessionIndex {
    async fn summaries(scope: &Scope, reach: Reach, offset: u32, limit: u32) -> Result<Vec<String>> {
        let view = View::of(scope, reach)?;
        let page = async |index: &Index| {
            let (condition, mut parameters) = view.condition();
            parameters.extend([integer(limit.into()), integer(offset.into())]);
            let sql = format!(
                "SELECT summary FROM sessions WHERE {condition} ORDER BY modified DESC LIMIT ?4 OFFSET ?5"
            );
            Ok(index.query(&sql, parameters).await?.into_iter().map(|mut row| row.text(0)).collect())
        };
        if offset == 0 { answer(&view, page).await } else { page(&Index::open().await?).await }
    }

    async fn search(scope: &Scope, reach: Reach, words: String, limit: u32) -> Result<Findings> {
        let view = View::of(scope, reach)?;
        let query = text(&words::query(&words)?);
        if let Some(id) = &view.only {
            view.open(id).await?;
        }
        answer(&view, async |index| search::run(index, &view, &query, limit as usize).await).await
    }

    async fn lineage(scope: &Scope, id: String) -> Result<Vec<(u32, String)>> {
        let view = View { only: None, ..View::of(scope, Reach::Session(id.clone()))? };
        view.open(&id).await?;
        answer(&view, async |index| family::of(index, &view, &id).await).await
    }

    async fn event(scope: &Scope, id: String, seq: u64) -> Result<String> {
        let view = View::of(scope, Reach::Session(id.clone()))?;
        Ok(trace::find(view.open(&id).await?, seq).await?.line)
    }

    async fn trace(scope: &Scope, id: String, seq: u64) -> Result<String> {
        let view = View::of(scope, Reach::Session(id.clone()))?;
        let found = trace::find(view.open(&id).await?, seq).await?;
        trace::follow(view.open(&id).await?, found).await
    }

    async fn refresh() -> Result<()> {
        may_browse()?;
        answer(&View::default(), async |_| Ok(())).await
    }

    async fn rebuild() -> Result<()> {
        may_browse()?;
        index::discard().await?;
        refresh::run(&Index::open().await?, None).await
    }
}
