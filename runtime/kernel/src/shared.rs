//! The state that the kernel's fibers share.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use tenon_config::{Library, Row};
use tenon_os::{Ceiling, Error, Result};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use wasmtime::Engine;

use crate::census::Counted;
use crate::fiber::{Clock, harmless};
use crate::graph::{Entry, Graph, Status};
use crate::host::{self, Console};
use crate::plugin::Loader;
use crate::scope::Place;
use crate::workspace::{Opener, Workspace};

/// Gives the name and rows of a preset, or of the default one.
pub type Presets = Arc<dyn Fn(Option<&str>) -> std::result::Result<(String, Vec<Row>), String> + Send + Sync>;

pub struct Core {
    pub engine: Engine,
    pub clock: Clock,
    pub loader: Loader,
    pub home: PathBuf,
    pub ceiling: Arc<Ceiling>,
    pub http: tenon_os::http::Client,
    pub console: Console,
    pub consent: host::Consent,
    pub places: host::Places,
    pub switches: host::Switches,
    pub library: OnceLock<Library>,
    /// Environment variables that some row has used as a secret. No command inherits them.
    pub secret_names: Mutex<BTreeSet<String>>,
    pub root: Arc<Place>,
    pub instances: Counted,
    pub opener: Opener,
    /// Fires when the kernel starts to shut down.
    pub closing: CancellationToken,
    pub presets: tokio::sync::Mutex<OpenPresets>,
    /// The name and place of each open preset, for those who cannot wait for a change to end.
    pub preset_places: Mutex<Vec<(String, u64)>>,
    pub graph: Mutex<Graph>,
    pub changed: watch::Sender<()>,
}

pub struct OpenPresets {
    pub source: Presets,
    pub places: HashMap<String, Arc<Place>>,
    pub workspaces: HashMap<PathBuf, Workspace>,
}

impl OpenPresets {
    pub fn new(source: Presets) -> Self {
        Self { source, places: HashMap::new(), workspaces: HashMap::new() }
    }

    /// The name of the preset that `place` lies in, in whichever workspace.
    pub fn name_at(&self, place: &Place) -> Option<&String> {
        let of_workspaces = self.workspaces.values().flat_map(|workspace| &workspace.presets.places);
        self.places
            .iter()
            .chain(of_workspaces)
            .find(|(_, preset)| place.is_within(preset))
            .map(|(name, _)| name)
    }
}

impl Core {
    pub fn graph(&self) -> MutexGuard<'_, Graph> {
        self.graph.lock()
    }

    /// Changes the graph, and sets off whatever follows from that.
    pub fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Graph) -> T) -> T {
        let mut graph = self.graph();
        let outcome = change(&mut graph);
        graph.advance(self);
        self.changed.send_replace(());
        outcome
    }

    pub async fn until(&self, reached: impl Fn(&Graph) -> bool) {
        let mut changes = self.changed.subscribe();
        while !reached(&self.graph()) && changes.changed().await.is_ok() {}
    }

    pub async fn open_preset(
        self: &Arc<Self>,
        folder: &Path,
        name: Option<&str>,
    ) -> Result<(String, Arc<Place>)> {
        let (core, folder, name) = (self.clone(), folder.to_owned(), name.map(str::to_owned));
        detached(async move {
            let all = &mut *core.presets.lock().await;
            let (parent, presets) = match all.workspaces.get_mut(&folder) {
                Some(Workspace { place, presets }) => (&*place, presets),
                None if folder == core.ceiling.workspace && !core.opener.is_offered() => (&core.root, all),
                None => {
                    return Err(Error::failed(
                        "INVALID_WORKSPACE",
                        format!("{folder:?} has not been opened"),
                    ));
                }
            };
            let (name, rows) =
                (presets.source)(name.as_deref()).map_err(|why| Error::failed("INVALID_PRESET", why))?;
            if !presets.places.contains_key(&name) {
                let place = Place::new(Some(parent));
                core.preset_places.lock().push((name.clone(), place.id()));
                core.boot(&place, rows).await;
                presets.places.insert(name.clone(), place);
            }
            Ok((name.clone(), presets.places[&name].clone()))
        })
        .await
    }

    pub async fn settled(&self) {
        self.until(|graph| graph.is_settled(|_| true)).await;
    }

    pub async fn boot(self: &Arc<Self>, place: &Arc<Place>, rows: Vec<Row>) {
        let entries = self.load(place, rows).await;
        self.change(|graph| graph.configure(place, entries));
        self.until(|graph| graph.is_settled(|entry| entry.place.id() == place.id())).await;
        tenon_os::pages::unmap_constants();
        let graph = self.graph();
        for Status { id, detail, .. } in graph.statuses(Some(place)) {
            if let Some(why) = detail.filter(|_| !graph.stands_by(place, &id)) {
                tracing::warn!(
                    "plugin `{id}` is not running: {}\n  to disable it, add to a patch: - {{ id: {id}, disabled: true }}",
                    harmless(&why)
                );
            }
        }
    }

    pub async fn load(self: &Arc<Self>, place: &Arc<Place>, rows: Vec<Row>) -> Vec<Entry> {
        let (core, place) = (self.clone(), place.clone());
        host::blocking(move || {
            core.secret_names.lock().extend(rows.iter().flat_map(host::secret_names));
            let sources: Vec<_> = rows.iter().map(|row| (&row.source, row.adapter.as_deref())).collect();
            let plugins = core.loader.load_all(&sources);
            let entry = |(row, plugin)| Entry::new(row, place.clone(), plugin);
            rows.into_iter().zip(plugins).map(entry).collect()
        })
        .await
    }
}

/// Runs `work` to its end even if the caller stops waiting, so that nothing is left half done.
pub async fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(|_| Error::Cancelled)?
}

/// An error that lists `failures`, if there are any.
pub fn refuse(failures: &[Status]) -> Result<()> {
    let line = |Status { id, detail, .. }: &Status| {
        format!("plugin `{id}` cannot run: {}", detail.as_deref().unwrap_or("it did not start"))
    };
    match failures {
        [] => Ok(()),
        _ => Err(Error::failed("MOUNT_FAILED", failures.iter().map(line).collect::<Vec<_>>().join("\n"))),
    }
}
