//! Finding lines across a tree.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use parking_lot::RwLock;
use rustix::fs::{Mode, OFlags};
use tokio_util::sync::CancellationToken;

use super::glob::NamePattern;
use super::lines::{Line, LineFinder, compile};
use super::walk::{display, is_folder, walk};
use super::{FoundLines, LineMatch, MAX_LINE_BYTES, MAX_RESULTS, TextQuery};
use crate::files::location::{CAUTIOUS, Location};
use crate::files::{FileKind, failure};
use crate::{Ceiling, Error, Result};

/// Skips hidden, ignored and binary files, though the query's own path may be hidden or ignored.
pub fn grep(ceiling: &Ceiling, query: &TextQuery, cancel: &CancellationToken) -> Result<FoundLines> {
    let root = Location::resolve(ceiling, &query.path)?;
    let matcher = compile(&query.pattern)?;
    let include = query.include.as_deref().filter(|glob| !glob.is_empty()).map(Include::new).transpose()?;
    let limit = query.max_matches.min(MAX_RESULTS) as usize;
    let line_bytes = query.max_line_bytes.min(MAX_LINE_BYTES) as usize;
    // One match beyond the limit tells that there are more.
    let finder = || LineFinder::new(matcher.clone(), limit + 1, line_bytes, cancel);
    let first = RwLock::new(FirstLines { capacity: limit + 1, count: 0, files: BTreeMap::new() });

    if FileKind::of(&root.status()?) == FileKind::Directory {
        refuse_blocking_rules(root.path())?;
        let mut builder = WalkBuilder::new(root.path());
        builder.current_dir(&ceiling.workspace);
        builder.filter_entry(|entry| !is_folder(entry) || blocking_rules(entry.path()).is_none());
        walk(&builder, ceiling, cancel, || {
            let (mut finder, first, include, root) = (finder(), &first, &include, root.path());
            move |entry: &DirEntry| {
                let path = entry.path();
                if !first.read().has_room_for(path) {
                    return false;
                }
                if entry.file_type().is_some_and(|kind| kind.is_file())
                    && include.as_ref().is_none_or(|include| include.admits(ceiling, root, path))
                    && let Some(lines) = search_entry(ceiling, &mut finder, path)
                {
                    first.write().add(path, lines);
                }
                true
            }
        })?;
    } else {
        let lines = finder().find(&root.open()?.0);
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        first.write().add(root.path(), lines.map_err(|error| failure(root.path(), error))?);
    }
    Ok(first.into_inner().finish(ceiling, limit))
}

/// Opens by name, which is quick, and pays for a careful open only if there is something to show:
/// that must reach the very same file.
fn search_entry(ceiling: &Ceiling, finder: &mut LineFinder, path: &Path) -> Option<Vec<Line>> {
    let file = File::from(rustix::fs::open(path, OFlags::RDONLY | CAUTIOUS, Mode::empty()).ok()?);
    let lines = finder.find(&file).ok().filter(|lines| !lines.is_empty())?;
    let searched = rustix::fs::fstat(&file).ok()?;
    let (_, allowed) = Location::resolve(ceiling, path).ok()?.open().ok()?;
    ((searched.st_dev, searched.st_ino) == (allowed.st_dev, allowed.st_ino)).then_some(lines)
}

/// The walker reads ignore rules with a plain open, which would wait for ever on a pipe.
pub(super) fn blocking_rules(folder: &Path) -> Option<PathBuf> {
    [".gitignore", ".ignore", ".git/info/exclude"]
        .into_iter()
        .map(|name| folder.join(name))
        .find(|rules| rules.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()))
}

pub(super) fn refuse_blocking_rules(root: &Path) -> Result<()> {
    match root.ancestors().find_map(blocking_rules) {
        Some(rules) => Err(crate::files::not_regular(&rules, FileKind::Other)),
        None => Ok(()),
    }
}

struct Include {
    names: NamePattern,
    negated: bool,
}

impl Include {
    fn new(glob: &str) -> Result<Self> {
        let (glob, negated) = glob.strip_prefix('!').map_or((glob, false), |rest| (rest, true));
        Ok(Self { names: NamePattern::new(glob.trim_start_matches("./"), glob.contains('/'))?, negated })
    }

    /// People write such a glob from the folder that they search as often as from the workspace.
    fn admits(&self, ceiling: &Ceiling, root: &Path, path: &Path) -> bool {
        self.negated != (self.names.matches(root, path) || self.names.matches(ceiling.directory(), path))
    }
}

/// The files that hold the first `capacity` matches in path order, of those seen so far.
struct FirstLines {
    capacity: usize,
    count: usize,
    files: BTreeMap<PathBuf, Vec<Line>>,
}

impl FirstLines {
    /// A folder sorts before all that it holds, so a refusal covers its whole tree.
    fn has_room_for(&self, path: &Path) -> bool {
        self.count < self.capacity
            || self.files.last_key_value().is_some_and(|(last, _)| path < last.as_path())
    }

    fn add(&mut self, path: &Path, lines: Vec<Line>) {
        self.count += lines.len();
        self.files.insert(path.to_owned(), lines);
        while let Some(last) = self.files.last_entry()
            && self.count - last.get().len() >= self.capacity
        {
            self.count -= last.remove().len();
        }
    }

    fn finish(self, ceiling: &Ceiling, limit: usize) -> FoundLines {
        let matches = self.files.into_iter().flat_map(|(path, lines)| {
            let path = display(ceiling, &path);
            lines.into_iter().map(move |Line { number, text, cut }| LineMatch {
                path: path.clone(),
                line: number,
                text,
                cut,
            })
        });
        FoundLines { matches: matches.take(limit).collect(), more: self.count > limit }
    }
}
