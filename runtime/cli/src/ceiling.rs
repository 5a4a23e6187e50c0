//! The launch's ceiling: the most that any work in this process may touch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tenon_config::Sandbox;
use tenon_os::{Ceiling, git};

use crate::arguments::Permission;
use crate::folders::{Folders, resolve_links};
use crate::launch::Blueprint;

const PROJECT_CONFIGURATION: &str = ".tenon";

/// `plugins` has each plugin's private store, and so its tokens.
const HIDDEN_IN_TENON_HOME: [&str; 3] = ["sessions", tenon_os::credentials::FOLDER, "plugins"];

const HIDDEN_IN_USER_HOME: &[&str] = &[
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
    ".cargo/credentials",
    ".gem/credentials",
    ".pgpass",
    ".vault-token",
    ".terraform.d/credentials.tfrc.json",
    ".cache/huggingface/token",
    ".config/git/credentials",
    ".config/gcloud",
    ".config/gh",
    ".local/share/keyrings",
    "Library/Keychains",
    // A browser keeps cookies here, and the token of a page that Tenon serves.
    ".mozilla",
    ".config/mozilla",
    ".config/google-chrome",
    ".config/chromium",
    ".config/microsoft-edge",
    ".config/BraveSoftware",
    "snap/firefox",
    "snap/chromium",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
    "Library/Application Support/BraveSoftware",
];

/// The ceiling of each permission in one workspace. All are fixed at once, before anything that the
/// model runs there can move a link under them.
pub struct Levels([Ceiling; 3]);

impl Levels {
    const PERMISSIONS: [Permission; 3] =
        [Permission::ReadOnly, Permission::WorkspaceWrite, Permission::DangerFullAccess];

    pub fn new(blueprint: &Blueprint, folders: &Folders, home: &Path) -> Result<Self> {
        let Blueprint { sandbox, files, project, protected, .. } = blueprint;
        let loaded = [files.clone(), project.standing.files(), protected.clone()].concat();
        let [a, b, c] =
            Self::PERMISSIONS.map(|permission| for_launch(permission, sandbox, folders, home, &loaded));
        Ok(Self([a?, b?, c?]))
    }

    pub fn of(&self, permission: Permission) -> Ceiling {
        self.0[permission as usize].clone()
    }

    pub fn named(&self) -> Vec<(String, Ceiling)> {
        Self::PERMISSIONS.map(|permission| (permission.name(), self.of(permission))).into()
    }

    /// The widest that has a sandbox. A person can let a read-only agent write in the workspace.
    pub fn guarded(&self) -> Ceiling {
        self.of(Permission::WorkspaceWrite)
    }
}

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

    // A repository of the whole home holds dot files, and is not the project of each folder in it.
    let is_the_homes =
        |folder: &PathBuf| user_home.iter().any(|home| *folder == resolve_links(home).join(".git"));
    let repository =
        git::folder_of(workspace).filter(|folder| !folder.starts_with(workspace) && !is_the_homes(folder));

    let writable = match permission {
        Permission::ReadOnly => vec![temp.clone()],
        Permission::WorkspaceWrite => {
            let own = [workspace, temp].into_iter().chain(&repository).cloned();
            own.chain(locate_all(&sandbox.writable)?).collect()
        }
        Permission::DangerFullAccess => vec![PathBuf::from("/")],
    };

    let homes = [home, &folders.home];
    let mut protected = Vec::from(homes.map(Path::to_owned));
    protected.extend(loaded.iter().filter_map(|path| path.canonicalize().ok()));
    let mut hidden = locate_all(&sandbox.hidden)?;
    hidden.extend(homes.iter().flat_map(|home| HIDDEN_IN_TENON_HOME.map(|name| home.join(name))));

    let unconfined = permission == Permission::DangerFullAccess;
    let mut protected = resolved(&protected);
    let mut git = Vec::new();
    if !unconfined {
        git.extend(with_target(workspace.join(".git")).into_iter().chain(repository));
        protected.extend(with_target(workspace.join(PROJECT_CONFIGURATION)));
        // File operations judge a path by where it leads, and these are often links into the project.
        let hooks = git.iter().map(|folder| folder.join("hooks")).filter(|hooks| hooks.is_symlink());
        protected.extend(hooks.map(|hooks| resolve_links(&hooks)));
        hidden
            .extend(user_home.iter().flat_map(|home| HIDDEN_IN_USER_HOME.iter().map(|name| home.join(name))));
        hidden.extend(user_home.iter().map(|home| home.join(".npmrc")).filter(|file| has_npm_login(file)));
    }

    Ok(Ceiling {
        workspace: workspace.clone(),
        temp: temp.clone(),
        writable: resolved(&writable),
        protected,
        git,
        hidden: resolved(&hidden),
        visible: None,
        moved_to: None,
        network: unconfined || sandbox.network,
        unconfined,
        landlock_only: sandbox.landlock_only,
        narrowed: false,
    })
}

/// Most such files only name a registry, which npm needs to know.
fn has_npm_login(file: &Path) -> bool {
    let text = std::fs::read(file).unwrap_or_default().to_ascii_lowercase();
    ["_auth", "_password", "@"].iter().any(|mark| {
        String::from_utf8_lossy(&text).lines().any(|line| line.trim_start_matches('@').contains(mark))
    })
}

/// A link is guarded in its own right, or it could be replaced.
fn with_target(path: PathBuf) -> Vec<PathBuf> {
    let mut both = vec![resolve_links(&path), path];
    both.dedup();
    both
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
