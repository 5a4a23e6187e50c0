//! Where a repository keeps what makes git run programs. The user's git runs outside any sandbox,
//! so these files are protected while the rest of a repository stays writable.

pub(crate) mod config;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::files::location::CAUTIOUS;

pub(crate) const DOT_GIT: &str = ".git";
pub(crate) const HOOKS: &str = "hooks";
pub(crate) const CONFIGS: [&str; 2] = ["config", "config.worktree"];
/// These name other folders, whose hooks and configuration git then uses.
const REDIRECTS: [&str; 2] = ["commondir", "gitdir"];

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The folder that a commit made in `workspace` writes to.
///
/// A `.git` file is believed only if the folder that it names points back, since anyone who could
/// write the workspace could otherwise claim another repository.
pub fn folder_of(workspace: &Path) -> Option<PathBuf> {
    let top = workspace.ancestors().find(|folder| folder.join(DOT_GIT).symlink_metadata().is_ok())?;
    let entry = top.join(DOT_GIT);
    let folder = if entry.symlink_metadata().ok()?.is_dir() {
        entry
    } else {
        let own = top.join(read(&entry)?.strip_prefix("gitdir: ")?.trim_end()).canonicalize().ok()?;
        if own.starts_with(workspace) || pointer_to(&own)? != entry {
            return None;
        }
        match own.parent()? {
            parent if parent.ends_with("worktrees") => parent.parent()?.to_owned(),
            _ => own,
        }
    };
    (folder.join("HEAD").is_file() && !workspace.starts_with(&folder)).then_some(folder)
}

/// The paths that control the repository in `folder`, its worktrees and its submodules. Many do
/// not exist, and would take effect if they did.
pub(crate) fn controls(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    collect_controls(folder, &mut found);
    found
}

fn collect_controls(folder: &Path, found: &mut Vec<PathBuf>) {
    found.extend(CONFIGS.iter().chain(&REDIRECTS).chain(&[HOOKS]).map(|name| folder.join(name)));
    found.extend(pointer_to(folder).filter(|pointer| pointer.is_file()));
    for worktree in subfolders(&folder.join("worktrees")) {
        collect_controls(&worktree, found);
    }
    // A submodule's name may hold slashes.
    let mut pending = subfolders(&folder.join("modules"));
    while let Some(module) = pending.pop() {
        match module.join("config").is_file() {
            true => collect_controls(&module, found),
            false => pending.extend(subfolders(&module)),
        }
    }
}

/// Whether a path within a git folder is one of its controls, judged by name alone.
pub(crate) fn names_a_control(within: &Path) -> bool {
    within.iter().any(|part| part.eq_ignore_ascii_case(HOOKS))
        || (within.file_name())
            .is_some_and(|last| CONFIGS.iter().chain(&REDIRECTS).any(|name| last.eq_ignore_ascii_case(name)))
}

/// The `.git` file of the worktree or submodule that `folder` says it serves.
fn pointer_to(folder: &Path) -> Option<PathBuf> {
    let top = match read(&folder.join("gitdir")) {
        Some(pointer) => Path::new(pointer.trim_end()).parent()?.to_owned(),
        None => config::worktree(&read(&folder.join("config"))?)?.into(),
    };
    Some(folder.join(top).canonicalize().ok()?.join(DOT_GIT))
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|e| e.path()).collect()
}

/// `None` for a link, a pipe, a huge file or anything else that git would not have written.
pub(crate) fn read(path: &Path) -> Option<String> {
    let file = File::from(rustix::fs::open(path, OFlags::RDONLY | CAUTIOUS, Mode::empty()).ok()?);
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?;
    let mut text = String::new();
    file.take(MAX_FILE_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}
