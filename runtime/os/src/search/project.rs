//! The files that a person would call the project's, for completing a name.

use ignore::{DirEntry, WalkBuilder};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::grep::{blocking_rules, refuse_blocking_rules};
use super::walk::{display, is_folder, walk};
use crate::{Ceiling, Result};

const MAX_FILES: u32 = 100_000;

/// In no order. Includes hidden files, but not ignored ones or `.git`.
pub fn project_files(ceiling: &Ceiling, limit: u32, cancel: &CancellationToken) -> Result<Vec<String>> {
    refuse_blocking_rules(&ceiling.workspace)?;
    let mut builder = WalkBuilder::new(&ceiling.workspace);
    builder.current_dir(&ceiling.workspace).hidden(false).require_git(false);
    builder.filter_entry(|entry| {
        entry.file_name() != ".git" && (!is_folder(entry) || blocking_rules(entry.path()).is_none())
    });
    let found = Mutex::new(Vec::new());
    walk(&builder, ceiling, cancel, || {
        |entry: &DirEntry| {
            let mut found = found.lock();
            let has_room = found.len() < limit.min(MAX_FILES) as usize;
            found.extend((has_room && !is_folder(entry)).then(|| display(ceiling, entry.path())));
            has_room
        }
    })?;
    Ok(found.into_inner())
}
