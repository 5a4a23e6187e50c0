//! Workspaces that an app opens while the process runs. Each has a place of its own under the root,
//! for the rows in which its project differs from the process, and its own presets inside that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tenon_config::Row;
use tenon_os::{Ceiling, Error, Result};
use tokio::sync::{mpsc, oneshot};

use crate::graph::{Entry, Graph, State};
use crate::host::Level;
use crate::plugin::{APP, Interface, Kind, LIFECYCLE};
use crate::scope::Place;
use crate::shared::{Core, OpenPresets, Presets, refuse};

/// Each keeps its plugins until the process ends.
const MAX_WORKSPACES: usize = 64;

/// The configuration of one workspace.
#[derive(Clone)]
pub struct Layer {
    /// The global rows that the process lacks, or has in another form.
    pub rows: Vec<Row>,
    /// The ids of the process's rows that it lacks, or has in another form.
    pub masks: Vec<String>,
    pub presets: Presets,
}

/// An app's wish for a folder. The embedder sees to it that the workspace is mounted, then replies
/// with the folder's true path and anything to tell the person.
pub struct WorkspaceRequest {
    pub folder: PathBuf,
    pub reply: oneshot::Sender<std::result::Result<(PathBuf, Vec<String>), String>>,
}

pub struct Workspace {
    pub place: Arc<Place>,
    pub presets: OpenPresets,
}

#[derive(Default)]
pub struct Opener(OnceLock<mpsc::UnboundedSender<WorkspaceRequest>>);

impl Layer {
    /// What makes `wanted` of the process's `rows`.
    pub fn between(rows: &[Row], wanted: Vec<Row>, presets: Presets) -> Self {
        let masks = rows.iter().filter(|row| !wanted.contains(row)).map(|row| row.id.clone()).collect();
        Self { rows: wanted.into_iter().filter(|row| !rows.contains(row)).collect(), masks, presets }
    }
}

impl Opener {
    pub fn offer(&self) -> mpsc::UnboundedReceiver<WorkspaceRequest> {
        let (sender, requests) = mpsc::unbounded_channel();
        self.0.get_or_init(|| sender);
        requests
    }

    pub fn is_offered(&self) -> bool {
        self.0.get().is_some()
    }
}

impl Core {
    /// The place and ceiling of a folder at a level, and what to tell the person.
    pub async fn workspace_scope(
        &self,
        folder: &Path,
        level: Option<&str>,
    ) -> Result<(Arc<Place>, Arc<Ceiling>, Vec<String>)> {
        let (folder, notices) = self.open_workspace(folder).await?;
        let launch = self.consent.chosen().unwrap_or_else(|| self.ceiling.clone());
        let ceiling = match level.map(str::to_owned).or_else(|| Some(self.consent.level_of(&launch)?.name)) {
            Some(name) => self.consent.level(&folder, &name)?.ceiling,
            None if folder == launch.workspace => launch,
            None => return Err(Error::failed("UNKNOWN_LEVEL", "name the permission to open it with")),
        };
        let place =
            self.presets.lock().await.workspaces.get(&folder).map(|workspace| workspace.place.clone());
        Ok((place.unwrap_or_else(|| self.root.clone()), ceiling, notices))
    }

    async fn open_workspace(&self, folder: &Path) -> Result<(PathBuf, Vec<String>)> {
        let invalid = |why| Error::failed("INVALID_WORKSPACE", format!("cannot work in {folder:?}: {why}"));
        if !folder.is_absolute() {
            return Err(invalid("give the folder's absolute path".to_owned()));
        }
        let Some(requests) = self.opener.0.get() else {
            let own = &self.ceiling.workspace;
            if folder.canonicalize().is_ok_and(|folder| folder == *own) {
                return Ok((own.clone(), Vec::new()));
            }
            let why = format!("this profile works in {own:?} alone; to allow more, give it `workspace: any`");
            return Err(invalid(why));
        };
        let (reply, replied) = oneshot::channel();
        requests.send(WorkspaceRequest { folder: folder.to_owned(), reply }).map_err(|_| Error::Cancelled)?;
        replied.await.map_err(|_| Error::Cancelled)?.map_err(invalid)
    }

    pub async fn mount_workspace(
        self: &Arc<Self>,
        folder: PathBuf,
        levels: Vec<(String, Ceiling)>,
        Layer { rows, masks, presets }: Layer,
    ) -> Result<()> {
        let mut opened = self.presets.lock().await;
        if opened.workspaces.len() >= MAX_WORKSPACES {
            return Err(Error::Denied(format!("{MAX_WORKSPACES} workspaces are open; start Tenon again")));
        }
        self.graph().admit_masks(&self.root, &masks, &rows)?;
        let is_essential = |row: &&Row| row.required.iter().any(|name| name == APP);
        let essential: Vec<_> = rows.iter().filter(is_essential).map(|row| row.id.clone()).collect();

        let place = Place::new(Some(&self.root));
        self.boot(&place, rows).await;
        let mut missing = self.graph().statuses(Some(&place));
        missing.retain(|status| status.state != State::Active && essential.contains(&status.id));
        if !missing.is_empty() {
            self.change(|graph| graph.configure(&place, Vec::new()));
            return refuse(&missing);
        }
        self.graph().masks.insert(place.id(), (place.clone(), masks));
        self.consent.add_workspace(folder.clone(), levels.into_iter().map(Level::from).collect());
        opened.workspaces.insert(folder, Workspace { place, presets: OpenPresets::new(presets) });
        Ok(())
    }
}

/// By the id of each workspace's place.
pub type Masks = HashMap<u64, (Arc<Place>, Vec<String>)>;

impl Graph {
    /// The place of the workspace that `place` lies in, and the rows that it masks.
    pub fn workspace_of(&self, place: &Place) -> Option<&(Arc<Place>, Vec<String>)> {
        place.lineage.iter().rev().nth(1).and_then(|id| self.masks.get(id))
    }

    /// Whether the row hears the events of `place`.
    pub fn reaches(&self, entry: &Entry, place: &Place) -> bool {
        let is_masked =
            |(_, masks): &(_, Vec<String>)| entry.place.lineage.len() == 1 && masks.contains(&entry.row.id);
        place.is_within(&entry.place) && !self.workspace_of(place).is_some_and(is_masked)
    }

    /// A mask only keeps events from a row. So it is refused where the row would go on serving the
    /// workspace in some other way, and the project's wish would silently not hold.
    pub fn admit_masks(&self, root: &Place, masks: &[String], own: &[Row]) -> Result<()> {
        let global = self.entries(root);
        for masked in global.iter().filter(|entry| masks.contains(&entry.row.id)) {
            let Ok(plugin) = &masked.plugin else { continue };
            let is_bound_to = |other: &Entry| {
                let mut imports = other.plugin.iter().flat_map(|plugin| plugin.imports.values());
                imports.any(|it| is_service(it) && !it.optional && masked.export(&it.name).is_some())
            };
            let lingers = match own.iter().any(|row| row.id == masked.row.id) {
                true => {
                    masked.export(APP).is_some()
                        || global.iter().any(|it| it.row != masked.row && is_bound_to(it))
                }
                false => {
                    plugin.exports.values().any(|export| is_service(export) && &*export.name != LIFECYCLE)
                        || plugin.imports.values().any(|import| !import.resources.is_empty())
                }
            };
            if lingers {
                return Err(Error::Denied(format!(
                    "its project changes the row `{}`, which serves every workspace of this process; \
                     move that change to your own patch",
                    masked.row.id
                )));
            }
        }
        Ok(())
    }
}

fn is_service(interface: &Interface) -> bool {
    interface.kind == Kind::Service && !interface.functions.is_empty()
}
