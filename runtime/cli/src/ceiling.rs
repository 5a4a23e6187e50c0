//! The launch's ceiling: the most that any work in this process may touch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tenon_config::Sandbox;
use tenon_os::Ceiling;

use crate::arguments::Permission;
use crate::folders::{Folders, resolve_links};

/// What is written here runs later, outside any sandbox.
const PROTECTED_IN_WORKSPACE: [&str; 3] = [".git/hooks", ".git/config", ".tenon"];

const HIDDEN_IN_TENON_HOME: [&str; 2] = ["sessions", "credentials"];

const HIDDEN_IN_USER_HOME: [&str; 14] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".netrc",
    ".pypirc",
    ".git-credentials",
    ".password-store",
    ".docker/config.json",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".local/share/keyrings",
];

/// `home` is the user's `TENON_HOME`, which a scratch launch guards beside its own. `loaded` are
/// the patches and plugins of this launch, which must not be able to rewrite the next.
pub fn for_launch(
    permission: Permission,
    sandbox: &Sandbox,
    folders: &Folders,
    home: &Path,
    loaded: &[PathBuf],
) -> Result<Ceiling> {
    let Folders { workspace, temp, .. } = folders;
    let user_home = std::env::home_dir();
    let locate = |path: &PathBuf| match path.strip_prefix("~") {
        Ok(rest) => (user_home.as_ref().map(|home| home.join(rest)))
            .with_context(|| format!("the sandbox row names {}, but HOME is not set", path.display())),
        Err(_) => Ok(workspace.join(path)),
    };
    let locate_all = |paths: &[PathBuf]| paths.iter().map(locate).collect::<Result<Vec<_>>>();

    let writable = match permission {
        Permission::ReadOnly => vec![temp.clone()],
        Permission::WorkspaceWrite => {
            [vec![workspace.clone(), temp.clone()], locate_all(&sandbox.writable)?].concat()
        }
        Permission::DangerFullAccess => vec![PathBuf::from("/")],
    };

    let homes = [home, &folders.home];
    let mut protected = Vec::from(homes.map(Path::to_owned));
    protected.extend(loaded.iter().filter_map(|path| path.canonicalize().ok()));
    let mut hidden = locate_all(&sandbox.hidden)?;
    hidden.extend(homes.iter().flat_map(|home| HIDDEN_IN_TENON_HOME.map(|name| home.join(name))));

    let unconfined = permission == Permission::DangerFullAccess;
    if !unconfined {
        // In a linked worktree `.git` is a file, which says where the hooks and config are.
        let git = workspace.join(".git");
        protected.extend(git.is_file().then_some(git.clone()));
        protected.extend(PROTECTED_IN_WORKSPACE.map(|name| workspace.join(name)));
        hidden.extend(user_home.iter().flat_map(|home| HIDDEN_IN_USER_HOME.map(|name| home.join(name))));
    }

    Ok(Ceiling {
        workspace: workspace.clone(),
        temp: temp.clone(),
        writable: resolved(&writable),
        protected: resolved(&protected),
        hidden: resolved(&hidden),
        visible: None,
        network: unconfined || sandbox.network,
        unconfined,
        landlock_only: sandbox.landlock_only,
    })
}

fn resolved(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut distinct = Vec::new();
    for path in paths.iter().map(|path| resolve_links(path)) {
        if !distinct.contains(&path) {
            distinct.push(path);
        }
    }
    distinct
}
