//! Finding files by name.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkBuilder};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::walk::{display, is_folder, walk};
use super::{FoundFiles, MAX_RESULTS, invalid_pattern};
use crate::files::FileKind;
use crate::files::location::Location;
use crate::{Ceiling, Error, Result};

/// Includes hidden and ignored files, but not `.git`. A pattern with no `/` matches at any depth.
pub fn glob(
    ceiling: &Ceiling,
    pattern: &str,
    path: &str,
    limit: u32,
    cancel: &CancellationToken,
) -> Result<FoundFiles> {
    let start = Location::resolve(ceiling, path)?;
    if FileKind::of(&start.status()?) != FileKind::Directory {
        let message = format!("{} is not a folder; give the folder to search in", start.path().display());
        return Err(Error::failed("FS_NOT_FOUND", message));
    }
    let (folders, rest) = split_literal_folders(pattern);
    let root = Location::resolve(ceiling, start.path().join(folders))?;
    let names = NamePattern::new(rest, pattern.contains('/'))?;

    let limit = limit.min(MAX_RESULTS) as usize;
    let found = Mutex::new((BinaryHeap::new(), 0));
    let mut builder = WalkBuilder::new(root.path());
    builder.standard_filters(false).max_depth(names.max_depth());
    walk(&builder, ceiling, cancel, || {
        |entry: &DirEntry| {
            if entry.depth() == 0 {
                return true;
            }
            if is_folder(entry) {
                return entry.file_name() != ".git";
            }
            if names.matches(root.path(), entry.path())
                && let Some(modified) = modified(ceiling, entry)
            {
                let (newest, total) = &mut *found.lock();
                *total += 1;
                newest.push((Reverse(modified), entry.path().to_owned()));
                if newest.len() > limit {
                    newest.pop();
                }
            }
            true
        }
    })?;

    let (newest, total) = found.into_inner();
    let paths = (newest.into_sorted_vec().iter())
        // The walk goes by name, so a folder may have become a link to a hidden one meanwhile.
        .filter(|(_, path)| Location::resolve(ceiling, path).is_ok())
        .map(|(_, path)| display(ceiling, path))
        .collect();
    Ok(FoundFiles { paths, total })
}

/// The time of a regular file, or of the one behind a link. `None` for anything else.
fn modified(ceiling: &Ceiling, entry: &DirEntry) -> Option<std::time::SystemTime> {
    let metadata = if entry.path_is_symlink() {
        Location::resolve(ceiling, entry.path()).ok()?.path().symlink_metadata().ok()?
    } else {
        entry.metadata().ok()?
    };
    metadata.modified().ok().filter(|_| metadata.is_file())
}

/// Splits `src/ui/*.rs` into `src/ui/` and `*.rs`, so that only `src/ui` is walked.
fn split_literal_folders(pattern: &str) -> (&str, &str) {
    let literal = pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..literal].rfind('/').map_or(0, |slash| slash + 1))
}

pub(super) struct NamePattern {
    matcher: GlobMatcher,
    /// Matches the whole path from the root of the search, not just the file's name.
    anchored: bool,
}

impl NamePattern {
    pub(super) fn new(pattern: &str, anchored: bool) -> Result<Self> {
        let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
        Ok(Self { matcher: glob.map_err(invalid_pattern)?.compile_matcher(), anchored })
    }

    pub(super) fn matches(&self, root: &Path, path: &Path) -> bool {
        let subject =
            if self.anchored { path.strip_prefix(root).ok() } else { path.file_name().map(Path::new) };
        subject.is_some_and(|subject| self.matcher.is_match(subject))
    }

    fn max_depth(&self) -> Option<usize> {
        let pattern = self.matcher.glob().glob();
        (self.anchored && !pattern.contains("**")).then(|| pattern.split('/').count())
    }
}
