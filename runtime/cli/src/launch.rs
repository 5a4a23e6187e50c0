//! Boots a composition, runs its app and shuts it down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail};
use tenon_config::{Composition, Library, Row, Sandbox, Source, Workspace};
use tenon_kernel::{Kernel, Options, Pipes, Presets, State};

use crate::arguments::Flags;
use crate::ceiling::Levels;
use crate::folders::Folders;
use crate::reload::{Followed, Reloader, Requests};
use crate::trust::Finding;
use crate::workspaces::Workspaces;
use crate::{FAILURE, embedded, output};

/// A composition with its variables expanded, ready for the kernel.
pub struct Blueprint {
    pub composition: Arc<Composition>,
    pub rows: Vec<Row>,
    pub presets: Presets,
    pub sandbox: Sandbox,
    pub workspace: Workspace,
    /// The patches and components that it was read from, beyond those of the home and the project.
    pub files: Vec<PathBuf>,
    pub project: Finding,
    /// The rows from `--plugin`. The user asked for these by name, so the run does not go on without them.
    pub demanded: Vec<String>,
    /// More paths that the model must not write.
    pub protected: Vec<PathBuf>,
}

impl Blueprint {
    pub fn new(
        composition: Composition,
        project: Finding,
        patches: &[PathBuf],
        demanded: Vec<String>,
    ) -> Result<Self> {
        let mut rows = composition.rows(&variable)?;
        // Which files such a row is given depends on the folder, so each workspace mounts its own.
        if composition.workspace() == Workspace::Any && !project.has_folder() {
            rows.retain(|row| row.grants.settings.is_empty());
        }
        let preset_rows = match composition.default_preset() {
            Some(name) => composition.preset(Some(name), &variable)?.1,
            None => Vec::new(),
        };
        let mut files = [patches, &project.own_settings].concat();
        files.extend(rows.iter().chain(&preset_rows).filter_map(|row| match &row.source {
            Source::File(path) => Some(path.clone()),
            Source::Builtin(_) | Source::Pinned { .. } => None,
        }));
        let composition = Arc::new(composition);
        Ok(Self {
            composition: composition.clone(),
            rows,
            sandbox: composition.sandbox(&variable)?,
            workspace: composition.workspace(),
            presets: Arc::new(move |name| composition.preset(name, &variable).map_err(|e| e.to_string())),
            files,
            project,
            demanded,
            protected: Vec::new(),
        })
    }

    /// With these rows turned on or off. One that the configuration lacks is passed over.
    pub fn switched(self, switches: &BTreeMap<String, bool>) -> Result<Self> {
        if switches.is_empty() {
            return Ok(self);
        }
        let mut composition = Composition::clone(&self.composition);
        for row in composition.listed(&variable)? {
            if let Some(&enabled) = switches.get(&row.id) {
                composition.switch(&row.id, enabled, &variable)?;
            }
        }
        let switched = Self::new(composition, self.project, &self.files, self.demanded)?;
        Ok(Self { protected: self.protected, ..switched })
    }
}

pub type ReadIn<'a> = &'a dyn Fn(&Path) -> Result<Blueprint>;

#[derive(Default)]
pub struct Setting<'a> {
    /// If the profile has `workspace: any`, this reads the configuration of each folder that the app
    /// opens, and [`Launch::read`] that of the process, which has no project.
    pub read_in: Option<ReadIn<'a>>,
    /// Takes the place of the current folder.
    pub folder: Option<&'a Path>,
    pub pipes: Option<Pipes>,
}

pub struct Launch<'a> {
    /// Reads the configuration: at the start, and again whenever its files change.
    pub read: &'a dyn Fn() -> Result<Blueprint>,
    pub flags: &'a Flags,
    pub library: &'a Library,
}

impl Launch<'_> {
    /// The app's exit code. An error is one of usage or configuration.
    pub fn run(self, arguments: Vec<String>) -> Result<u8> {
        self.run_in(Setting::default(), arguments)
    }

    pub fn run_in(self, setting: Setting, arguments: Vec<String>) -> Result<u8> {
        let Setting { read_in, folder, pipes } = setting;
        let Self { read, flags, library } = self;
        let home = library.home.as_path();
        let read_at = SystemTime::now();
        let blueprint = read()?;
        blueprint.project.announce();
        let folders = Folders::create(blueprint.workspace, folder, home)?;
        let levels = Levels::new(&blueprint, &folders, home)?;
        let (rows, presets, demanded) =
            (blueprint.rows.clone(), blueprint.presets.clone(), blueprint.demanded.clone());
        let ceiling = levels.of(flags.permission);
        let guarded = if ceiling.unconfined { ceiling.clone() } else { levels.guarded() };
        let options = Options { home: folders.home.clone(), ceiling, builtins: embedded::PLUGINS, presets };
        let read_in = read_in.filter(|_| blueprint.workspace == Workspace::Any);
        let workspaces = Workspaces { folders: &folders, home, opened: BTreeMap::new() };
        let (composition, switches) = (blueprint.composition.clone(), BTreeMap::new());
        let launch = Followed::new(blueprint, guarded);
        let reloader = Reloader {
            read,
            read_in,
            home,
            rows: rows.clone(),
            composition,
            switches,
            launch,
            workspaces,
            read_at,
        };

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let kernel = Kernel::new(options)?;
            if let Some(pipes) = pipes {
                kernel.connect(pipes);
            }
            kernel.offer_levels(levels.named());
            let requests = Requests {
                workspaces: read_in.map(|_| kernel.offer_workspaces()),
                switches: kernel.offer_switches(),
            };
            kernel.offer_library(library.clone());
            let essential = essential_rows(&rows);
            kernel.boot(rows).await;
            let outcome = tokio::select! {
                outcome = serve(&kernel, &demanded, &essential, arguments) => outcome,
                never = reloader.follow(&kernel, requests) => match never {},
            };
            kernel.shutdown().await;
            outcome
        });
        // A read of standard input cannot be interrupted, so nothing may wait for its thread.
        runtime.shutdown_background();
        outcome
    }
}

/// The rows without which the app must not run, such as the one that holds the user's deny rules.
fn essential_rows(rows: &[Row]) -> Vec<String> {
    let essential = rows.iter().filter(|row| row.required.iter().any(|name| name == tenon_kernel::APP));
    essential.map(|row| row.id.clone()).collect()
}

async fn serve(
    kernel: &Kernel,
    demanded: &[String],
    essential: &[String],
    arguments: Vec<String>,
) -> Result<u8> {
    let is_missing = |id, state| demanded.contains(id) && !matches!(state, &State::Active);
    let statuses = kernel.statuses();
    if let Some(status) = statuses.iter().find(|status| is_missing(&status.id, &status.state)) {
        let cause = status.detail.as_deref().unwrap_or("it is not active");
        bail!("the plugin `{}` did not start: {cause}\n  fix it, or leave it out", status.id);
    }
    if let Some(status) =
        statuses.iter().find(|row| essential.contains(&row.id) && row.state != State::Active)
    {
        let cause = status.detail.as_deref().unwrap_or("it is not active");
        bail!(
            "the required row `{}` did not start: {cause}\n  fix it; --dump-config shows where it is set",
            status.id
        );
    }
    let has_app = kernel.has_app();
    match kernel.run_app(arguments).await {
        Ok(code) => Ok(code),
        Err(error) if !has_app => {
            bail!("{error}\n  --dump-config shows this profile's rows, one of which must be an app")
        }
        Err(error) => {
            output::last_error("APP_FAILED", &error);
            Ok(FAILURE)
        }
    }
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}
