//! The most that work done under a scope may touch.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::{Error, Result, git};

/// All paths are absolute with their links resolved, and each covers what lies under it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Ceiling {
    /// Where relative paths start, unless `moved_to` is set.
    pub workspace: PathBuf,
    /// It has no bearing on what is allowed.
    pub moved_to: Option<PathBuf>,
    /// A private scratch folder that file operations and commands share. It may not exist yet.
    pub temp: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Read-only, even inside a writable folder.
    pub protected: Vec<PathBuf>,
    /// Git folders, which may not exist yet. Their hooks and configuration are protected, with
    /// those of their worktrees and submodules.
    pub git: Vec<PathBuf>,
    /// Neither readable nor writable.
    pub hidden: Vec<PathBuf>,
    /// If set, all that can be read besides `writable`. See [`Ceiling::sealed`].
    pub visible: Option<Vec<PathBuf>>,
    /// Commands may use the machine's network.
    pub network: bool,
    /// Commands run with no sandbox at all.
    pub unconfined: bool,
    /// Where namespaces are blocked, commands may run under Landlock alone.
    pub landlock_only: bool,
    /// A plugin has narrowed it. It then never passes for a permission that allows just the same.
    pub narrowed: bool,
}

impl Ceiling {
    /// For a program that must learn nothing of this machine, such as a compiler given a stranger's
    /// source. It works and writes in `folder`, and sees only that, the `visible` paths and the
    /// system's programs and libraries. It has no network and inherits no environment.
    ///
    /// Commands must name these paths with their links resolved, since the links are out of sight.
    pub fn sealed(folder: &Path, visible: &[PathBuf]) -> io::Result<Self> {
        let resolve = |path: &Path| {
            let named =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            path.canonicalize().map_err(named)
        };
        let folder = resolve(folder)?;
        Ok(Self {
            workspace: folder.clone(),
            temp: folder.clone(),
            writable: vec![folder],
            visible: Some(visible.iter().map(|path| resolve(path)).collect::<io::Result<_>>()?),
            ..Self::default()
        })
    }

    /// Where relative paths start.
    pub fn directory(&self) -> &Path {
        self.moved_to.as_deref().unwrap_or(&self.workspace)
    }

    pub fn unmoved(&self) -> Self {
        Self { moved_to: None, ..self.clone() }
    }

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

    /// Whether `outer` allows all that this does.
    pub fn is_within(&self, outer: &Self) -> bool {
        let all_under = |paths: &[PathBuf], roots| paths.iter().all(|path| covers(roots, path));
        all_under(&self.writable, &outer.writable)
            && all_under(&outer.protected, &self.protected)
            && all_under(&outer.git, &self.git)
            && all_under(&outer.hidden, &self.hidden)
            && (outer.visible.is_none() || outer.visible == self.visible)
            && self.network <= outer.network
            && self.unconfined <= outer.unconfined
            && self.landlock_only <= outer.landlock_only
    }

    /// `path` must have its links resolved.
    pub fn can_read(&self, path: &Path) -> bool {
        let is_on_the_way = |root: &PathBuf| path.starts_with(root) || root.starts_with(path);
        !guards(&self.hidden, path)
            && self.visible.as_ref().is_none_or(|roots| roots.iter().chain(&self.writable).any(is_on_the_way))
    }

    /// `path` must have its links resolved.
    pub fn can_write(&self, path: &Path) -> bool {
        self.can_read(path) && covers(&self.writable, path) && !self.is_protected(path)
    }

    fn is_protected(&self, path: &Path) -> bool {
        guards(&self.protected, path) || self.within_git(path).is_some_and(git::names_a_control)
    }

    /// The rest of a path that leads into a git folder. Unlike a mount, a check of one path can
    /// afford to cover nested repositories too.
    pub(crate) fn within_git<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.git.first()?;
        self.git.iter().find_map(|folder| path.strip_prefix(folder).ok()).or_else(|| {
            let mut parts = path.strip_prefix(&self.workspace).unwrap_or(path).iter();
            parts.find(|part| part.eq_ignore_ascii_case(git::DOT_GIT)).map(|_| parts.as_path())
        })
    }

    pub(crate) fn git_controls(&self) -> Vec<PathBuf> {
        self.git.iter().flat_map(|folder| git::controls(folder)).collect()
    }

    /// Makes `temp`, for its owner alone, unless it is there already.
    pub fn create_temp(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.temp)?;
        // Its parent is usually shared, so somebody else may have taken the name first.
        let found = fs::symlink_metadata(&self.temp)?;
        if found.is_dir() && found.uid() == rustix::process::geteuid().as_raw() {
            return Ok(());
        }
        let temp = self.temp.display();
        Err(io::Error::other(format!("{temp} is a link or belongs to another user; remove it or set TMPDIR")))
    }

    pub(crate) fn admit_read(&self, path: &Path) -> Result<()> {
        if self.can_read(path) {
            return Ok(());
        }
        Err(Error::Denied(format!("the sandbox hides {}, so it cannot be read or written", path.display())))
    }

    pub(crate) fn admit_write(&self, path: &Path) -> Result<()> {
        self.admit_read(path)?;
        if self.can_write(path) {
            return Ok(());
        }
        Err(self.refuse_write(path))
    }

    /// Also refuses a file in the place of a folder that holds something protected: a file named
    /// `.git` would point git at other hooks than those in `.git/hooks`.
    pub(crate) fn admit_file_write(&self, path: &Path) -> Result<()> {
        self.admit_write(path)?;
        if self.protected.iter().any(|protected| protected.starts_with(path))
            || self.within_git(path) == Some(Path::new(""))
        {
            return Err(self.refuse_write(path));
        }
        Ok(())
    }

    fn refuse_write(&self, path: &Path) -> Error {
        let roots: Vec<_> = self.writable.iter().map(|root| root.to_string_lossy()).collect();
        let roots = roots.join(", ");
        let reason = if self.writable.is_empty() {
            "it is read-only, so nothing is writable".to_owned()
        } else if covers(&self.writable, path) {
            format!("that path is protected; other paths under {roots} are writable")
        } else {
            format!("only paths under {roots} are writable")
        };
        Error::Denied(format!("the sandbox denied writing {}: {reason}", path.display()))
    }
}

/// Like [`covers`], but macOS has more spellings of a path: it ignores case, and shows most files
/// a second time under its data volume.
fn guards(roots: &[PathBuf], path: &Path) -> bool {
    if cfg!(not(target_os = "macos")) {
        return covers(roots, path);
    }
    let fold = |path: &Path| {
        // Through upper case, so that letters such as the long s fold too.
        let folded = path.to_string_lossy().to_uppercase().to_lowercase();
        PathBuf::from(folded.strip_prefix("/system/volumes/data").unwrap_or(&folded))
    };
    let path = fold(path);
    roots.iter().any(|root| path.starts_with(fold(root)))
}

fn covers(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| !part_ways(root, path) && path.starts_with(root))
}

/// Whether the two first differ inside a name, which the bytes show far sooner than the components do.
fn part_ways(a: &Path, b: &Path) -> bool {
    let [a, b] = [a, b].map(|path| path.as_os_str().as_encoded_bytes());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    // A further slash, or a lone dot, is only another spelling.
    [a, b].iter().all(|path| !matches!(path[shared..], [] | [b'/', ..] | [b'.'] | [b'.', b'/', ..]))
}
