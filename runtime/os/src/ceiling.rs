//! The most that work done under a scope may touch.

use std::path::{Path, PathBuf};

/// All paths are absolute with their links resolved, and each covers what lies under it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ceiling {
    /// Where relative paths start.
    pub workspace: PathBuf,
    /// A private scratch folder that file operations and commands share. It may not exist yet.
    pub temp: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Read-only, even inside a writable folder.
    pub protected: Vec<PathBuf>,
    /// Neither readable nor writable.
    pub hidden: Vec<PathBuf>,
    /// Commands may use the machine's network.
    pub network: bool,
    /// Commands run with no sandbox at all.
    pub unconfined: bool,
    /// Where namespaces are blocked, commands may run under Landlock alone.
    pub landlock_only: bool,
}

impl Ceiling {
    /// The same ceiling with writing limited to `roots`. It never gains a path.
    pub fn writing_only(&self, roots: &[PathBuf]) -> Self {
        let narrower = |a: &PathBuf, b: &PathBuf| {
            (a.starts_with(b).then(|| a.clone())).or_else(|| b.starts_with(a).then(|| b.clone()))
        };
        let writable = roots
            .iter()
            .flat_map(|root| self.writable.iter().filter_map(|held| narrower(root, held)))
            .collect();
        Self { writable, unconfined: false, ..self.clone() }
    }

    /// `path` must have its links resolved.
    pub fn can_read(&self, path: &Path) -> bool {
        !covers(&self.hidden, path)
    }

    /// `path` must have its links resolved.
    pub fn can_write(&self, path: &Path) -> bool {
        self.can_read(path) && covers(&self.writable, path) && !covers(&self.protected, path)
    }
}

fn covers(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| path.starts_with(root))
}
