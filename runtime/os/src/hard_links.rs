//! A ceiling judges paths, and a file with hard links has several. No call lists them, so they are
//! searched for, and only for files that are known to have more than one.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::Ceiling;

/// How many entries of each protected or hidden folder are checked for links, nearest first.
const MAX_GUARDED_ENTRIES: usize = 500;
/// How many entries of each writable folder are searched for a file's other names.
const MAX_SEARCHED_ENTRIES: usize = 200_000;

/// Files with more than one name, by inode.
type Linked = HashMap<u64, Metadata>;

pub(crate) fn has_hidden_name(ceiling: &Ceiling, file: &Metadata) -> bool {
    file.nlink() > 1 && linked_under(&ceiling.hidden).get(&file.ino()).is_some_and(|f| f.dev() == file.dev())
}

/// Whether changing the file in place changes only what the ceiling lets be changed.
pub(crate) fn has_only_writable_names(ceiling: &Ceiling, file: &Metadata) -> bool {
    if file.nlink() == 1 || ceiling.unconfined {
        return true;
    }
    let names = names_in_reach(ceiling, &Linked::from([(file.ino(), file.clone())]));
    names.len() as u64 >= file.nlink() && names.iter().all(|name| ceiling.can_write(name))
}

/// The same ceiling, with the other names of its protected and hidden files guarded alike.
pub(crate) fn guard_other_names(ceiling: &Ceiling) -> Ceiling {
    let other_names = |guarded: &[PathBuf]| names_in_reach(ceiling, &linked_under(guarded)).into_iter();
    let mut guarded = ceiling.clone();
    guarded.hidden.extend(other_names(&ceiling.hidden).filter(|name| ceiling.can_read(name)));
    let protected = [ceiling.protected.clone(), ceiling.git_controls()].concat();
    guarded.protected.extend(other_names(&protected).filter(|name| ceiling.can_write(name)));
    guarded
}

fn linked_under(roots: &[PathBuf]) -> Linked {
    let below = roots.iter().flat_map(|root| entries(root).take(MAX_GUARDED_ENTRIES));
    let found = roots.iter().map(fs::metadata).chain(below.map(|entry| entry.metadata())).flatten();
    found.filter(|file| file.is_file() && file.nlink() > 1).map(|file| (file.ino(), file)).collect()
}

/// The names that these files have in the workspace and the writable folders.
fn names_in_reach(ceiling: &Ceiling, files: &Linked) -> BTreeSet<PathBuf> {
    let wanted: u64 = files.values().map(Metadata::nlink).sum();
    let others = ceiling.writable.iter().filter(|root| !root.starts_with(&ceiling.workspace));
    let roots = [&ceiling.workspace].into_iter().chain(others);
    let mut candidates = roots.flat_map(|root| entries(root).take(MAX_SEARCHED_ENTRIES));
    let mut names = BTreeSet::new();
    while (names.len() as u64) < wanted
        && let Some(entry) = candidates.next()
    {
        if let Some(file) = files.get(&entry.ino())
            && entry.metadata().is_ok_and(|found| found.dev() == file.dev())
        {
            names.insert(entry.path());
        }
    }
    names
}

/// Breadth first, following no link.
fn entries(root: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let mut pending = VecDeque::from([root.to_owned()]);
    let mut current = None;
    std::iter::from_fn(move || {
        loop {
            let Some(Ok(entry)) = current.as_mut().and_then(fs::ReadDir::next) else {
                current = fs::read_dir(pending.pop_front()?).ok();
                continue;
            };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push_back(entry.path());
            }
            return Some(entry);
        }
    })
}
