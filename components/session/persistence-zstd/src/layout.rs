//! Finds logs in the store: `<cwd folder>/<id folder>/session.v1.jsonl.zstd`.

use std::rc::Rc;

use tenon_sdk::futures::{StreamExt, stream};
use tenon_sdk::store::{self, Stamp};
use tenon_sdk::{Error, Result, State};

use crate::names::{self, MAX_NAME_BYTES};

const VERSION: u32 = 1;

const SURVEYS_AT_ONCE: usize = 8;

/// The last catalog, which saves asking every folder when its logs are then read.
static LAST_SEEN: State<Vec<Listed>> = State::new(Vec::new());

pub struct Listed {
    pub id: String,
    pub stamp: Stamp,
    cwd_folder: Rc<str>,
}

struct Stored {
    version: u32,
    modified_ms: u64,
}

pub fn new_folder(id: &str, cwd: &str) -> Result<String> {
    Ok(format!("{}/{}", names::cwd_folder(cwd), id_folder(id)?))
}

pub fn log_in(folder: &str) -> String {
    format!("{folder}/{}", names::log_file(VERSION))
}

pub fn checkpoint_in(folder: &str) -> String {
    format!("{folder}/checkpoint.zstd")
}

pub fn remember(logs: Vec<Listed>) {
    LAST_SEEN.set(logs);
}

/// The folder of a session.
pub async fn find(id: &str) -> Result<String> {
    let id_folder = id_folder(id)?;
    let seen = LAST_SEEN.with(|logs| Some(logs.swap_remove(logs.iter().position(|log| log.id == id)?)));
    let cwd_folders = match seen {
        Some(log) => vec![log.cwd_folder.to_string()],
        None => folders("").await?,
    };
    for cwd_folder in cwd_folders {
        let folder = format!("{cwd_folder}/{id_folder}");
        match newest_log(&folder).await {
            Some(Stored { version: VERSION, .. }) => return Ok(folder),
            Some(Stored { version, .. }) => {
                let message = format!(
                    "session `{id}` is in format version {version}, and this Tenon reads version {VERSION}; \
                     upgrade Tenon"
                );
                return Err(Error::failed("UNSUPPORTED_FORMAT", message));
            }
            None => {}
        }
    }
    Err(Error::failed("NOT_FOUND", format!("there is no session `{id}`; `tenon session list` shows the ids")))
}

/// In no order. A folder that cannot be read is passed over, so that it does not hide the others.
pub async fn logs(cwd: Option<&str>) -> Result<Vec<Listed>> {
    let cwd_folders = match cwd {
        Some(cwd) => vec![names::cwd_folder(cwd)],
        None => folders("").await?,
    };
    let mut found = Vec::new();
    let survey =
        async |folder: String| (store::survey(folder.clone(), names::log_file(VERSION)).await, folder);
    let mut surveys = stream::iter(cwd_folders).map(survey).buffered(SURVEYS_AT_ONCE);
    while let Some((surveyed, cwd_folder)) = surveys.next().await {
        let surveyed = surveyed.inspect_err(|error| tenon_sdk::warn!("sessions were passed over: {error}"));
        let cwd_folder = Rc::<str>::from(cwd_folder);
        for (id_folder, mut stamp) in surveyed.unwrap_or_default() {
            if stamp.is_none() {
                let other_version = newest_log(&format!("{cwd_folder}/{id_folder}")).await;
                stamp = other_version.map(|log| Stamp { size: 0, modified_ms: log.modified_ms });
            }
            if let (Some(id), Some(stamp)) = (names::id_of(id_folder), stamp) {
                found.push(Listed { id, stamp, cwd_folder: cwd_folder.clone() });
            }
        }
    }
    Ok(found)
}

fn id_folder(id: &str) -> Result<String> {
    names::id_folder(id).ok_or_else(|| {
        Error::failed(
            "INVALID_ID",
            format!("a session id has 1 to {MAX_NAME_BYTES} letters, digits and dashes"),
        )
    })
}

/// The most recently changed first, which is where a session that is asked for tends to be.
async fn folders(parent: &str) -> Result<Vec<String>> {
    let mut entries = store::entries(parent.into()).await?;
    entries.retain(|entry| entry.is_directory);
    entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.modified_ms));
    Ok(entries.into_iter().map(|entry| entry.name).collect())
}

/// A folder that cannot be read counts as empty, so that it does not hide the others.
async fn newest_log(folder: &str) -> Option<Stored> {
    let entries = store::entries(folder.into()).await.ok()?;
    let logs = entries.into_iter().filter_map(|entry| {
        Some(Stored { version: names::version_of(&entry.name)?, modified_ms: entry.modified_ms })
    });
    logs.max_by_key(|log| log.version)
}
