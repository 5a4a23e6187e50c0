//! Undoes logged changes to files, but only where nothing else has touched them.

use tenon_common::ceilings::can_write;
use tenon_log::Reader;
use tenon_log::change::{FileChange, hash};
use tenon_sdk::types::FileFate;
use tenon_sdk::{Blob, Error, Result, Scope, files};

use crate::changes;

/// Above all that `write` and `edit` can make.
const MAX_FILE_BYTES: u64 = 16 << 20;
const CHANGED: &str = "something else has changed it";

/// `None` is a file that does not exist.
type Content = Option<Vec<u8>>;

/// One file is held at a time, so that memory follows the largest and not their sum.
pub async fn run(
    scope: &Scope,
    reader: Reader,
    turn: u32,
    carry_out: bool,
) -> Result<Vec<(String, FileFate)>> {
    let folder = &reader.header.cwd;
    if *folder != scope.ceiling().workspace {
        return Err(Error::failed(
            "WRONG_FOLDER",
            format!("its files are in {folder}; rewind it from there"),
        ));
    }
    let mut fates = Vec::new();
    for (path, changes) in changes::after(reader, turn).await? {
        let fate = match earlier(scope, &path, &changes).await {
            Ok(None) => continue,
            Ok(Some(content)) => {
                if carry_out {
                    put_back(scope, &path, content.as_deref()).await.map_err(|why| {
                        Error::failed(
                            "IO",
                            format!("stopped at {path}: {why}\n  run it again to go on from there"),
                        )
                    })?;
                }
                if content.is_some() { FileFate::Restore } else { FileFate::Remove }
            }
            Err(why) => FileFate::Leave(why),
        };
        fates.push((path, fate));
    }
    Ok(fates)
}

async fn put_back(scope: &Scope, path: &str, content: Option<&[u8]>) -> Result<()> {
    match content {
        Some(bytes) => files::write(scope, path.into(), &Blob::from_bytes(bytes)?).await,
        None => files::remove(scope, path.into()).await,
    }
}

/// What the file held before all of `changes`, unless it holds that now; or why it is to be left.
async fn earlier(scope: &Scope, path: &str, changes: &[FileChange]) -> Result<Option<Content>, String> {
    if path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err("it is git's".into());
    }
    let mut content = current(scope, path).await?;
    let mut state = content.as_deref().map(hash);
    if changes.first().is_none_or(|first| first.before == state) {
        return Ok(None);
    }
    for change in changes.iter().rev() {
        // A change is logged first, so one that then failed is in the log too.
        if state == change.before {
            continue;
        }
        let after = content.filter(|_| state.as_ref() == Some(&change.after)).ok_or(CHANGED)?;
        let undo = |_| change.undo(&after).ok_or("the log does not have its earlier content");
        content = change.before.as_ref().map(undo).transpose()?;
        state.clone_from(&change.before);
    }
    if !can_write(&scope.ceiling(), path) {
        return Err("it is outside what --permission allows".into());
    }
    Ok(Some(content))
}

async fn current(scope: &Scope, path: &str) -> Result<Content, String> {
    match files::stat(scope, path.into()).await {
        Err(error) if error.code() == "FS_NOT_FOUND" => Ok(None),
        Err(error) => Err(error.to_string()),
        // Logged paths have no links in them, so one has been put in the way.
        Ok(info) if info.path != path || info.size > MAX_FILE_BYTES => Err(CHANGED.into()),
        Ok(_) => match files::read(scope, path.into(), 0, MAX_FILE_BYTES).await {
            Ok(blob) => Ok(Some(blob.to_vec())),
            Err(error) => Err(error.to_string()),
        },
    }
}
