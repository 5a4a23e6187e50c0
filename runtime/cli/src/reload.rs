//! Applies edited patches and replaced components to the running process.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use notify::{Event, RecursiveMode, Watcher};
use tenon_config::Sandbox;
use tenon_kernel::Kernel;
use tenon_os::Ceiling;
use tokio::sync::Notify;

use crate::folders::resolve_links;
use crate::launch::Blueprint;
use crate::output;
use crate::trust::{Finding, Standing};

/// Closing a watch takes the system longer than a short run lasts, so such a run never opens one.
const START_AFTER: Duration = Duration::from_millis(500);
/// An editor or a linker takes several steps to save, and a half-saved patch may lack a rule.
const QUIET: Duration = Duration::from_millis(100);
const FOLDERS_IN_HOME: [&str; 4] = ["", "bundles", "presets", "profiles"];

pub struct Reloader<'a> {
    /// Reads the configuration again.
    pub read: &'a dyn Fn() -> Result<Blueprint>,
    pub home: &'a Path,
    pub files: Vec<PathBuf>,
    pub project: Finding,
    pub sandbox: Sandbox,
    pub ceiling: Ceiling,
    pub read_at: SystemTime,
}

impl Reloader<'_> {
    pub async fn follow(self, kernel: &Kernel) -> Infallible {
        tokio::time::sleep(START_AFTER).await;
        let Err(error) = self.watch(kernel).await;
        tracing::warn!(
            "changes to the configuration will need a restart, as it cannot be watched: {error:#}"
        );
        std::future::pending().await
    }

    async fn watch(mut self, kernel: &Kernel) -> Result<Infallible> {
        let touched = Arc::new(Notify::new());
        let mut watcher = notify::recommended_watcher({
            let touched = touched.clone();
            move |event: notify::Result<Event>| {
                if event.is_ok_and(|event| !event.kind.is_access()) {
                    touched.notify_one();
                }
            }
        })?;
        let mut watched = BTreeSet::new();
        // What was changed before the watch began counts as a change too.
        let mut known = self.versions();
        known.retain(|(_, changed)| *changed < self.read_at);
        loop {
            for folder in self.folders().filter(|folder| folder.is_dir()) {
                if watched.insert(folder.clone()) {
                    watcher.watch(&folder, RecursiveMode::NonRecursive)?;
                }
            }
            let mut current = self.versions();
            if current == known {
                touched.notified().await;
                continue;
            }
            while current != known {
                tokio::time::sleep(QUIET).await;
                known = std::mem::replace(&mut current, self.versions());
            }
            let started = SystemTime::now();
            match self.apply(kernel).await {
                Ok(()) => tracing::info!("the changed configuration is in effect"),
                Err(error) => {
                    output::error(&format!("the change was not applied, and all runs as before: {error:#}"))
                }
            }
            known = self.versions();
            known.retain(|(_, changed)| *changed < started);
        }
    }

    async fn apply(&mut self, kernel: &Kernel) -> Result<()> {
        let Blueprint { rows, presets, files, project, sandbox, .. } = (self.read)()?;
        self.files = files;
        // Leaving the patch out would lift its deny rules in the middle of a turn.
        if let (Standing::Trusted(_), Standing::Changed(difference)) =
            (&self.project.standing, &project.standing)
        {
            anyhow::bail!("{difference}; review it with `tenon trust`");
        }
        // The launch protects the files that it loaded, and cannot protect more later.
        let exposed = self.files.iter().find(|file| self.ceiling.can_write(&resolve_links(file)));
        if let (Some(file), false) = (exposed, self.ceiling.unconfined) {
            anyhow::bail!("the model can write {}; restart Tenon to load it", file.display());
        }
        ensure!(sandbox == self.sandbox, "the sandbox row changed; restart Tenon to apply it");
        kernel.recompose(rows, presets).await?;
        // A trusted patch that has gone may come back, as when a branch is checked out again.
        let watched = [project.watched, self.project.standing.files()].concat();
        self.project = Finding { watched, ..project };
        Ok(())
    }

    fn named_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.project.watched)
    }

    fn home_folders(&self) -> impl Iterator<Item = PathBuf> + use<> {
        FOLDERS_IN_HOME.map(|name| self.home.join(name)).into_iter()
    }

    /// Folders are watched rather than files, because saving often replaces the file.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let named =
            self.named_files().flat_map(|file| [std::path::absolute(file).ok(), Some(resolve_links(file))]);
        self.home_folders().chain(named.filter_map(|file| Some(file?.parent()?.to_owned())))
    }

    /// When each file of the configuration was last written or renamed.
    fn versions(&self) -> BTreeSet<(PathBuf, SystemTime)> {
        let in_home = self.home_folders().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let in_home =
            in_home.map(|entry| entry.path()).filter(|path| path.extension() == Some("yml".as_ref()));
        let version = |path: PathBuf| {
            let found = path.metadata().ok()?;
            Some((
                path,
                SystemTime::UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32),
            ))
        };
        in_home.chain(self.named_files().cloned()).filter_map(version).collect()
    }
}
