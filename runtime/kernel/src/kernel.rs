//! The kernel as its embedder sees it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tenon_config::{Library, Row};
use tenon_os::{Ceiling, Error, Result};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use wasmtime::Engine;
use wasmtime::component::Val;

use crate::broker::Message;
use crate::census::Counted;
use crate::fiber::Clock;
use crate::graph::{Entry, Status};
use crate::host::{self, Console};
use crate::plugin::{APP, Builtin, Loader};
use crate::scope::Place;
use crate::shared::{Core, OpenPresets, Presets, detached};
use crate::transaction;
use crate::workspace::{Layer, Opener, WorkspaceRequest};

pub struct Options {
    /// Holds the plugins' stores and the cache of compiled code.
    pub home: PathBuf,
    /// The most that any scope will allow.
    pub ceiling: Ceiling,
    pub builtins: &'static [Builtin],
    pub presets: Presets,
}

/// A running set of plugins. It needs a Tokio runtime, and must be shut down to free them.
pub struct Kernel {
    core: Arc<Core>,
}

impl Kernel {
    pub fn new(Options { home, ceiling, builtins, presets }: Options) -> Result<Self> {
        let failed =
            |error: wasmtime::Error| Error::failed("ENGINE", format!("cannot start Wasmtime: {error:#}"));
        let engine = engine().map_err(failed)?;
        let core = Core {
            clock: Clock::start(engine.clone()).map_err(|error| failed(error.into()))?,
            loader: Loader::new(host::linker(&engine).map_err(failed)?, builtins, home.join("cache")),
            engine,
            home,
            ceiling: Arc::new(ceiling),
            http: tenon_os::http::Client::default(),
            console: Console::default(),
            consent: host::Consent::default(),
            places: host::Places::default(),
            switches: host::Switches::default(),
            library: OnceLock::new(),
            secret_names: Mutex::default(),
            root: Place::new(None),
            instances: Counted::default(),
            opener: Opener::default(),
            closing: CancellationToken::new(),
            presets: OpenPresets::new(presets).into(),
            preset_places: Mutex::default(),
            graph: Mutex::default(),
            changed: watch::Sender::new(()),
        };
        Ok(Self { core: Arc::new(core) })
    }

    /// Gives the app these in place of the process's streams and signals. Only the first call counts.
    pub fn connect(&self, pipes: host::Pipes) {
        self.core.console.pipes.get_or_init(|| pipes);
    }

    /// Names the ceilings that a person may widen a scope to, the narrowest first. Only the first
    /// call counts.
    pub fn offer_levels(&self, levels: Vec<(String, Ceiling)>) {
        self.core.consent.levels.get_or_init(|| levels.into_iter().map(host::Level::from).collect());
    }

    /// Where an app's wishes for workspaces arrive. From now on every agent works in one that
    /// [`Self::mount_workspace`] has mounted, even in the folder of the process's own ceiling.
    pub fn offer_workspaces(&self) -> tokio::sync::mpsc::UnboundedReceiver<WorkspaceRequest> {
        self.core.opener.offer()
    }

    /// `levels` are as for [`Self::offer_levels`], with `folder` as their workspace.
    pub async fn mount_workspace(
        &self,
        folder: PathBuf,
        levels: Vec<(String, Ceiling)>,
        layer: Layer,
    ) -> Result<()> {
        let core = self.core.clone();
        detached(async move { core.mount_workspace(folder, levels, layer).await }).await
    }

    /// Says where the default grants and their wording are found, and where plugins are kept.
    /// Without it the `workshop` capability is unavailable.
    pub fn offer_library(&self, library: Library) {
        self.core.library.get_or_init(|| library);
    }

    /// Where a person's wishes to switch rows arrive. Without it the `switches` capability is unavailable.
    pub fn offer_switches(&self) -> tokio::sync::mpsc::UnboundedReceiver<host::SwitchRequest> {
        self.core.switches.offer()
    }

    /// Mounts the global rows and waits for them to settle. Those that cannot start are reported,
    /// and the rest run.
    pub async fn boot(&self, rows: Vec<Row>) {
        let (core, presets) = (self.core.clone(), self.core.presets.lock().await.source.clone());
        // The app will ask for these once it has started, which takes one core only.
        tokio::task::spawn_blocking(move || {
            let (_, rows) = presets(None).unwrap_or_default();
            core.loader.preload(rows.iter().map(|row| &row.source));
        });
        self.core.boot(&self.core.root, rows).await;
    }

    /// Makes these the global rows and the presets, reading their files again, or changes nothing:
    /// if a row would newly fail, the old ones stay or come back.
    pub async fn recompose(&self, rows: Vec<Row>, presets: Presets) -> Result<()> {
        self.recompose_with(rows, presets, HashMap::new()).await
    }

    /// As [`Self::recompose`], and in the same transaction gives mounted workspaces their new layers.
    pub async fn recompose_with(
        &self,
        rows: Vec<Row>,
        presets: Presets,
        layers: HashMap<PathBuf, Layer>,
    ) -> Result<()> {
        let core = self.core.clone();
        detached(async move { transaction::commit(&core, rows, presets, layers).await }).await
    }

    /// Returns once no plugin is loading, unloading or about to restart.
    pub async fn settled(&self) {
        self.core.settled().await;
    }

    pub fn statuses(&self) -> Vec<Status> {
        self.core.graph().statuses(None)
    }

    /// Calls a global service with values that hold no handles, and returns its `ok` value.
    pub async fn call(&self, service: &str, function: &str, arguments: Vec<Val>) -> Result<Option<Val>> {
        let provider = self.core.graph().provider(service, &self.core.root, None)?;
        provider.call(service, function, Message::plain(arguments)).await?.into_result()
    }

    pub fn has_app(&self) -> bool {
        self.core.graph().provider(APP, &self.core.root, None).is_ok()
    }

    /// Runs the app until it returns or a signal ends it, and gives the exit code.
    pub async fn run_app(&self, arguments: Vec<String>) -> Result<u8> {
        let arguments = vec![Val::List(arguments.into_iter().map(Val::String).collect())];
        tokio::select! {
            biased;
            code = self.core.console.relay_signals() => code,
            returned = self.call(APP, "main", arguments) => match returned? {
                Some(Val::U8(code)) => Ok(code),
                _ => Err(Error::Unavailable("the app returned no exit code".into())),
            },
        }
    }

    /// Unloads every plugin. The app goes first, as what it holds is undone by the others.
    pub async fn shutdown(&self) {
        self.core.closing.cancel();
        if let Ok(app) = self.core.graph().provider(APP, &self.core.root, None) {
            app.abandon_calls();
        }
        let is_app = |entry: &Entry| entry.export(APP).is_some();
        self.core.change(|graph| graph.retire(|_, entry| is_app(entry)));
        self.core.until(|graph| graph.is_settled(is_app)).await;
        self.core.change(|graph| graph.close());
        self.settled().await;
        self.core.console.close();
        self.core.root.sandboxes.close();
        self.core.graph().masks.clear();
        let mut presets = self.core.presets.lock().await;
        presets.places.clear();
        presets.workspaces.clear();
    }
}

pub fn engine() -> wasmtime::Result<Engine> {
    /// Room for a few hundred of the 4 GiB reservations that make bounds checks free.
    const AMPLE_ADDRESS_SPACE: u64 = 1 << 40;
    let mut config = crate::engine::config();
    crate::plugin::embedded::configure(&mut config);
    if getrlimit(Resource::As).current.is_some_and(|limit| limit < AMPLE_ADDRESS_SPACE) {
        config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(32 << 20);
    }
    Engine::new(&config)
}
