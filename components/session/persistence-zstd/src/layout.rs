//! Finds logs in the store: `<cwd folder>/<id folder>/session.v1.jsonl.zstd`.

use tenon_sdk::{Error, Result, store};

use crate::names::{self, MAX_NAME_BYTES};

const VERSION: u32 = 1;

struct Stored {
    version: u32,
    modified_ms: u64,
}

pub fn new_path(id: &str, cwd: &str) -> Result<String> {
    Ok(format!("{}/{}/{}", names::cwd_folder(cwd), id_folder(id)?, names::log_file(VERSION)))
}

pub async fn find(id: &str) -> Result<String> {
    let id_folder = id_folder(id)?;
    for cwd_folder in folders("").await? {
        let folder = format!("{cwd_folder}/{id_folder}");
        match newest_log(&folder).await {
            Some(Stored { version: VERSION, .. }) => {
                return Ok(format!("{folder}/{}", names::log_file(VERSION)));
            }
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
    Err(Error::failed(
        "NOT_FOUND",
        format!("there is no session `{id}`; check the id, or start a new session"),
    ))
}

/// The last written first.
pub async fn ids(cwd: Option<&str>) -> Result<Vec<String>> {
    let cwd_folders = match cwd {
        Some(cwd) => vec![names::cwd_folder(cwd)],
        None => folders("").await?,
    };
    let mut found = Vec::new();
    for cwd_folder in cwd_folders {
        for id_folder in folders(&cwd_folder).await? {
            if let Some(id) = names::id_of(&id_folder)
                && let Some(log) = newest_log(&format!("{cwd_folder}/{id_folder}")).await
            {
                found.push((log.modified_ms, id));
            }
        }
    }
    found.sort_unstable();
    Ok(found.into_iter().rev().map(|(_, id)| id).collect())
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
