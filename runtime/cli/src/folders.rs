//! The folders that one launch works in.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tenon_config::Workspace;
use tenon_os::credentials::{self, Credentials};

/// All paths have their links resolved. Dropping it removes what it created.
pub struct Folders {
    pub workspace: PathBuf,
    /// Where plugins keep their state.
    pub home: PathBuf,
    pub temp: PathBuf,
    private: Arc<TempDir>,
}

impl Folders {
    /// `folder` takes the place of the current one.
    pub fn create(workspace: Workspace, folder: Option<&Path>, home: &Path) -> Result<Self> {
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let private = (tempfile::Builder::new().prefix("tenon-").permissions(owner_only).tempdir())
            .context("cannot create a temporary folder; set TMPDIR to a writable one")?;
        let create = |name: &str| {
            let path = private.path().join(name);
            fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
            anyhow::Ok(resolve_links(&path))
        };
        let (workspace, home) = match workspace {
            Workspace::Current | Workspace::Any => {
                // A sandbox can hide only what exists when a command starts, and a key may be stored
                // while one runs. Where the folder cannot be made, no key can be stored either.
                let _ = Credentials::in_home(home).create_folder();
                (folder.map_or_else(current, |folder| Ok(folder.to_owned()))?, home.to_owned())
            }
            Workspace::Scratch => {
                let scratch = create("home")?;
                // Stored keys serve wherever those of the environment do.
                std::os::unix::fs::symlink(
                    home.join(credentials::FOLDER),
                    scratch.join(credentials::FOLDER),
                )?;
                (create("workspace")?, scratch)
            }
        };
        Ok(Self { workspace, home, temp: create("tmp")?, private: Arc::new(private) })
    }

    /// Those of a further workspace, which has a temporary folder of its own.
    pub fn beside(&self, workspace: PathBuf, number: usize) -> Result<Self> {
        let temp = resolve_links(self.private.path()).join(format!("tmp-{number}"));
        fs::create_dir_all(&temp).with_context(|| format!("cannot create {}", temp.display()))?;
        Ok(Self { workspace, home: self.home.clone(), temp, private: self.private.clone() })
    }
}

pub fn current() -> Result<PathBuf> {
    std::env::current_dir().context("the current folder is gone; change to another")
}

/// `TENON_HOME`, the variable that stands in for it, or `~/.tenon`. It may not exist yet.
pub fn home(stand_in: Option<&str>) -> Result<PathBuf> {
    let mut values = ["TENON_HOME"].into_iter().chain(stand_in).filter_map(std::env::var_os);
    let home = match values.find(|value| !value.is_empty()) {
        Some(value) => PathBuf::from(value),
        None => std::env::home_dir().context("there is no home folder; set TENON_HOME")?.join(".tenon"),
    };
    home_at(home)
}

pub fn home_at(home: PathBuf) -> Result<PathBuf> {
    let home = resolve_links(&std::path::absolute(home).context("cannot locate TENON_HOME")?);
    ensure!(home.is_dir() || !home.exists(), "{} is not a folder; set TENON_HOME to one", home.display());
    Ok(home)
}

/// Like `canonicalize`, for an absolute path whose end may not exist yet.
pub fn resolve_links(path: &Path) -> PathBuf {
    // Most guarded paths do not exist, which one call shows, where resolving takes one for each part.
    if path.exists()
        && let Ok(resolved) = path.canonicalize()
    {
        return resolved;
    }
    let mut parts = path.components();
    match parts.next_back() {
        Some(Component::Normal(name)) => resolve_links(parts.as_path()).join(name),
        Some(Component::ParentDir) => {
            let mut resolved = resolve_links(parts.as_path());
            resolved.pop();
            resolved
        }
        _ => path.to_owned(),
    }
}
