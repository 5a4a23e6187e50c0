//! Applies edited patches and replaced components to the running process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use notify::{Event, RecursiveMode, Watcher};
use tenon_config::{Composition, ListedRow, Row, Sandbox};
use tenon_kernel::{Kernel, SwitchRequest, WorkspaceRequest};
use tenon_os::Ceiling;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

use crate::folders::resolve_links;
use crate::launch::{Blueprint, ReadIn, variable};
use crate::output;
use crate::trust::{Finding, Standing};
use crate::workspaces::{self, Workspaces};

/// Closing a watch takes the system longer than a short run lasts, so such a run never opens one.
const START_AFTER: Duration = Duration::from_millis(500);
/// An editor or a linker takes several steps to save, and a half-saved patch may lack a rule.
const QUIET: Duration = Duration::from_millis(100);
const FOLDERS_IN_HOME: [&str; 4] = ["", "bundles", "presets", "profiles"];

pub struct Reloader<'a> {
    /// Reads the configuration again.
    pub read: &'a dyn Fn() -> Result<Blueprint>,
    pub read_in: Option<ReadIn<'a>>,
    pub home: &'a Path,
    /// The global rows that are in effect.
    pub rows: Vec<Row>,
    pub composition: Arc<Composition>,
    /// The rows that a person has turned on or off. They outlast changes to the files.
    pub switches: BTreeMap<String, bool>,
    pub launch: Followed,
    pub workspaces: Workspaces<'a>,
    pub read_at: SystemTime,
}

/// What is in effect for the launch, or for a workspace that was opened later.
pub struct Followed {
    files: Vec<PathBuf>,
    pub project: Finding,
    sandbox: Sandbox,
    /// What the model can write there without asking.
    ceiling: Ceiling,
}

pub struct Requests {
    pub workspaces: Option<mpsc::UnboundedReceiver<WorkspaceRequest>>,
    pub switches: mpsc::UnboundedReceiver<SwitchRequest>,
}

impl Followed {
    pub fn new(Blueprint { files, project, sandbox, .. }: Blueprint, ceiling: Ceiling) -> Self {
        Self { files, project, sandbox, ceiling }
    }

    fn admit(&mut self, Blueprint { files, project, sandbox, .. }: &Blueprint) -> Result<()> {
        self.files.clone_from(files);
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
        ensure!(*sandbox == self.sandbox, "the sandbox row changed; restart Tenon to apply it");
        Ok(())
    }

    fn adopt(&mut self, mut project: Finding) {
        // A trusted patch that has gone may come back, as when a branch is checked out again.
        project.watched.extend(self.project.standing.files());
        self.project = project;
    }
}

impl Reloader<'_> {
    pub async fn follow(mut self, kernel: &Kernel, mut requests: Requests) -> Infallible {
        let start = Instant::now() + START_AFTER;
        while Instant::now() < start {
            self.serve_until(kernel, &mut requests, tokio::time::sleep_until(start)).await;
        }
        let Err(error) = self.watch(kernel, &mut requests).await;
        tracing::warn!(
            "changes to the configuration will need a restart, as it cannot be watched: {error:#}"
        );
        loop {
            self.serve_until(kernel, &mut requests, std::future::pending()).await;
        }
    }

    /// Returns at the `end`, or after one request, which may have added files to watch.
    async fn serve_until(&mut self, kernel: &Kernel, requests: &mut Requests, end: impl Future<Output = ()>) {
        let next = async { Some((requests.workspaces.as_mut()?.recv().await?, self.read_in?)) };
        tokio::select! {
            () = end => {}
            Some((WorkspaceRequest { folder, reply }, read_in)) = next => {
                let read = |folder: &Path| read_in(folder)?.switched(&self.switches);
                let opened = self.workspaces.open(kernel, &folder, &self.rows, read).await;
                reply.send(opened.map_err(|error| format!("{error:#}"))).ok();
            }
            Some(SwitchRequest { change, reply }) = requests.switches.recv() => {
                reply.send(self.switch(kernel, change).await.map_err(|error| format!("{error:#}"))).ok();
            }
        }
    }

    async fn switch(&mut self, kernel: &Kernel, change: Option<(String, bool)>) -> Result<Vec<ListedRow>> {
        if let Some((id, enabled)) = change {
            Composition::clone(&self.composition).switch(&id, enabled, &variable)?;
            let before = self.switches.clone();
            self.switches.insert(id, enabled);
            self.apply(kernel).await.inspect_err(|_| self.switches = before)?;
        }
        Ok(self.composition.listed(&variable)?)
    }

    async fn watch(&mut self, kernel: &Kernel, requests: &mut Requests) -> Result<Infallible> {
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
                self.serve_until(kernel, requests, touched.notified()).await;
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
        let blueprint = (self.read)()?.switched(&self.switches)?;
        self.launch.admit(&blueprint)?;
        let (mut layers, mut projects) = (HashMap::new(), Vec::new());
        for ((folder, followed), read_in) in
            self.workspaces.opened.iter_mut().zip(self.read_in.iter().cycle())
        {
            let there = read_in(folder).and_then(|there| there.switched(&self.switches));
            let there = there.and_then(|there| followed.admit(&there).map(|()| there));
            let there = there.with_context(|| format!("in {}", folder.display()))?;
            layers.insert(folder.clone(), workspaces::layer(&blueprint.rows, &there));
            projects.push(there.project);
        }
        let Blueprint { composition, rows, presets, project, .. } = blueprint;
        kernel.recompose_with(rows.clone(), presets, layers).await?;
        (self.rows, self.composition) = (rows, composition);
        self.launch.adopt(project);
        self.workspaces
            .opened
            .values_mut()
            .zip(projects)
            .for_each(|(followed, project)| followed.adopt(project));
        Ok(())
    }

    fn named_files(&self) -> impl Iterator<Item = &PathBuf> {
        let all = [&self.launch].into_iter().chain(self.workspaces.opened.values());
        all.flat_map(|followed| followed.files.iter().chain(&followed.project.watched))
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
