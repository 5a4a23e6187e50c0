//! Layers, of which the last wins: bundles, the profile's own patch, installed plugins, the user's
//! patch for that profile, the home patch, a trusted project's patch, each `--patch`, then flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::disk::as_saved;
use crate::document::Document;
use crate::draft::{Draft, Layer, ROW_KEYS};
use crate::error::{Error, Location, Result};
use crate::library::{Kind, Library, is_name_character};
use crate::project::{Digests, Project};
use crate::row::{Grants, HttpGrant, Row, Source};
use crate::settings::{SettingsFile, SettingsGrant};
use crate::shared_home::SharedHome;
use crate::variables::Environment;
use crate::yaml::Node;
use crate::{grants, presets};

pub(crate) const ROWS: &str = "`- { id: weather, name: ./weather.wasm }`, one for each row";

/// Where a profile's plugins work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workspace {
    /// The folder that the process starts in.
    #[default]
    Current,
    /// Each folder that the app opens. A project's files then count only in its own folder.
    Any,
    /// An empty workspace and an empty home for state, both removed at exit.
    Scratch,
}

/// The config of the `sandbox` row. Paths are as written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sandbox {
    pub network: bool,
    pub writable: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub landlock_only: bool,
}

/// A profile's rows and every preset's, with variables still unexpanded.
#[derive(Clone)]
pub struct Composition {
    pub(crate) profile: String,
    pub(crate) rows: Vec<Draft>,
    pub(crate) presets: BTreeMap<String, Vec<Draft>>,
    pub(crate) default_preset: Option<String>,
    pub(crate) default_grants: Option<Node>,
    workspace: Workspace,
    home: Option<SharedHome>,
    /// Another profile, whose user's patch counts here too.
    stands_in_for: Option<String>,
    superseded: Option<String>,
    /// The files of the project, if its patch is applied.
    pinned: Digests,
    settings: Vec<SettingsFile>,
    library: Library,
}

impl Composition {
    /// The profile `name` as it is defined, before any of the user's patches.
    pub fn load(library: Library, name: &str) -> Result<Self> {
        let Document { root: profile, folder } = library.find(Kind::Profile, name)?;
        profile.entries(
            &["bundles", "preset", "workspace", "home", "stands-in-for", "patch"],
            "`bundles: [base]`",
        )?;
        let mut composition = Self {
            profile: name.to_owned(),
            rows: vec![Draft::sandbox()],
            presets: BTreeMap::new(),
            default_preset: None,
            superseded: None,
            default_grants: library.builtin("default-grants.yml")?.map(|document| document.root),
            workspace: profile.get("workspace").map(Node::read).transpose()?.unwrap_or_default(),
            home: profile.get("home").map(Node::read).transpose()?,
            stands_in_for: profile.get("stands-in-for").map(Node::read).transpose()?,
            pinned: Digests::new(),
            settings: Vec::new(),
            library,
        };
        for name in composition.library.names(Kind::Preset) {
            composition.presets.insert(name.clone(), Vec::new());
            for draft in presets::rows(&composition.library, &name)? {
                composition.add(Some(&name), draft)?;
            }
        }
        if let Some(preset) = profile.get("preset") {
            composition.default_preset = Some(composition.preset_named(preset)?);
        }
        for bundle in profile.get("bundles").map_or(Ok(&[][..]), |list| list.items("`[base]`"))? {
            let found = composition.library.find(Kind::Bundle, bundle.text()?);
            let found = found.map_err(|error| error.or_at(&bundle.at))?;
            composition.apply(&found)?;
            if let (None, Some(_), Some(patch)) = (&folder, &found.folder, profile.get("patch")) {
                composition.supply_rows(bundle.text()?, patch)?;
            }
        }
        if let Some(patch) = profile.get("patch") {
            composition.apply(&Document { root: patch.clone(), folder })?;
        }
        Ok(composition)
    }

    /// Makes [`Self::patch`] drop the installed plugin `id` ahead of its `files`, which mount another
    /// build of it.
    pub fn supersede_installed(&mut self, id: String) {
        self.superseded = Some(id);
    }

    /// Adds the installed plugins. Then applies the patches in the home directory, that of a `project`
    /// that the user trusts, and `files`.
    pub fn patch(&mut self, project: Option<&Project>, files: &[PathBuf]) -> Result<()> {
        let installed = self.library.installed_rows()?;
        let superseded = self.superseded.take().filter(|id| installed.iter().any(|draft| draft.id == *id));
        for draft in installed {
            let fix = format!("run `tenon plugin remove {}`, and add it again with another --id", draft.id);
            self.add(None, draft).map_err(|error| error.fix(fix))?;
        }
        let of_profile = |name| self.library.folder(Kind::Profile).join(format!("{name}.patch.yml"));
        let of_profiles: Vec<_> = self.stands_in_for.iter().chain([&self.profile]).map(of_profile).collect();
        for path in of_profiles.into_iter().chain([self.library.home.join("patch.yml")]) {
            if let Some(document) = Document::read_if_present(&as_saved(path)?)? {
                self.apply(&document)?;
            }
        }
        if let Some(project) = project {
            as_saved(project.path.clone())?;
            self.apply(&project.patch)?;
            self.pinned = project.digests().clone();
        }
        self.rows.retain(|draft| superseded.as_ref() != Some(&draft.id));
        files.iter().try_for_each(|path| self.apply(&Document::read(path)?))
    }

    /// Adds a row with the default grants, and returns the id that it made from the file's name.
    pub fn add_plugin(&mut self, file: &Path) -> Result<String> {
        let at = Location::whole("--plugin");
        let path = std::path::absolute(file).map_err(|error| at.error(error))?;
        let text = path.to_str().ok_or_else(|| at.error("the path is not UTF-8").fix("rename the file"))?;
        let stem = path.file_stem().map_or("plugin".into(), |stem| stem.to_string_lossy());
        let stem = stem.replace(|c| !is_name_character(c), "-");
        let mut id = stem.clone();
        for number in 2.. {
            if self.drafts().all(|draft| draft.id != id) {
                break;
            }
            id = format!("{stem}-{number}");
        }
        self.rows.push(Draft::from_file(&id, text, at));
        Ok(id)
    }

    /// The files that the enabled rows of the profile and of every preset name.
    pub fn settings_grants(&self, environment: Environment) -> BTreeSet<SettingsGrant> {
        self.drafts().flat_map(|draft| draft.settings_grants(environment)).collect()
    }

    /// What those rows are handed. Without this call they get no file.
    pub fn provide_settings(&mut self, files: Vec<SettingsFile>) {
        self.settings = files;
    }

    pub fn workspace(&self) -> Workspace {
        self.workspace
    }

    pub fn sandbox(&self, environment: Environment) -> Result<Sandbox> {
        let row = self.rows.iter().find(|draft| draft.is_sandbox());
        let mut sandbox = row.map_or(Ok(Sandbox::default()), |row| row.read("config", environment))?;
        sandbox.hidden.extend(self.home.iter().flat_map(|home| home.hidden(environment)));
        Ok(sandbox)
    }

    /// The profile's enabled rows.
    pub fn rows(&self, environment: Environment) -> Result<Vec<Row>> {
        self.resolve(&self.rows, environment)
    }

    pub fn default_preset(&self) -> Option<&str> {
        self.default_preset.as_deref()
    }

    /// The name and enabled rows of a preset. `None` is the profile's default.
    pub fn preset(&self, name: Option<&str>, environment: Environment) -> Result<(String, Vec<Row>)> {
        let name = name.or(self.default_preset()).ok_or_else(|| {
            Error::new(format_args!("the profile `{}` has no default preset", self.profile))
                .fix("add `preset: NAME` to it")
        })?;
        let drafts = self.presets.get(name).ok_or_else(|| self.unknown_preset(name))?;
        Ok((name.to_owned(), self.resolve(drafts, environment)?))
    }

    fn resolve(&self, drafts: &[Draft], environment: Environment) -> Result<Vec<Row>> {
        let defaults: Grants =
            self.default_grants.as_ref().map(grants::read).transpose()?.unwrap_or_default();
        let adapter = self.library.adapter()?;
        let mut rows = Vec::new();
        for draft in drafts {
            let Some(row) = draft.resolve(&defaults, environment)? else { continue };
            let row = self.with_settings(self.pin(Row { adapter: adapter.clone(), ..row }), environment);
            let is_configured = !row.config.is_null() || row.has_settings();
            if is_configured || !draft.read::<bool>("if-configured", environment)? {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    fn with_settings(&self, mut row: Row, environment: Environment) -> Row {
        for grant in &row.grants.settings {
            let Some(file) = self.settings.iter().find(|file| file.grant == *grant) else { continue };
            // In the user's home folder, a file of theirs and one of the project may be the same.
            if row.settings.iter().all(|earlier| earlier.trust_key() != file.trust_key()) {
                row.settings.push(file.expanded(environment));
                // As they were shown, with no variable filled in.
                for (program, widening) in file.widenings().unwrap_or_default() {
                    row.widen.entry(program).or_insert(widening);
                }
            }
        }
        row.grants.http.extend(row.settings.iter().flat_map(SettingsFile::origins).map(HttpGrant::Origin));
        row
    }

    /// A plugin is loaded a while after its project is checked, and a preset's much later.
    fn pin(&self, mut row: Row) -> Row {
        if let Source::File(path) = &row.source
            && let Some(sha256) = self.pinned.get(path)
        {
            row.source = Source::Pinned { path: path.clone(), sha256: sha256.clone() };
        }
        row
    }

    pub(crate) fn apply(&mut self, Document { root, folder }: &Document) -> Result<()> {
        const SHAPE: &str = "`- id: ROW` and the fields to replace, or `- insert:` and a list of rows";
        let keys = [&ROW_KEYS[..], &["insert"]].concat();
        for change in root.items(SHAPE)? {
            let entries = change.entries(&keys, SHAPE)?;
            match (change.get("id"), change.get("insert")) {
                (preset, Some(rows)) => {
                    change.entries(&["id", "insert"], SHAPE).map_err(|error| {
                        error.fix("beside `insert` goes only a preset's `id`; indent a row's fields under it")
                    })?;
                    let preset = preset.map(|name| self.preset_named(name)).transpose()?;
                    self.insert(preset.as_deref(), rows, folder.as_ref())?;
                }
                (Some(id), None) => {
                    let name = id.text()?;
                    if self.drafts().all(|draft| draft.id != name) {
                        let known: BTreeSet<_> = self.drafts().map(|draft| &draft.id).collect();
                        return Err(Error::unknown("row", name, known).or_at(&id.at));
                    }
                    let layer = Layer { folder: folder.as_ref(), builtin_plugins: &self.library.plugins };
                    let drafts = self.rows.iter_mut().chain(self.presets.values_mut().flatten());
                    for draft in drafts.filter(|draft| draft.id == name) {
                        draft.set(entries, layer)?;
                        draft.changed_by.push(change.at.file.clone());
                    }
                }
                (None, None) => return Err(change.expected("an `id` or an `insert`", SHAPE)),
            }
        }
        Ok(())
    }

    fn insert(&mut self, preset: Option<&str>, rows: &Node, folder: Option<&PathBuf>) -> Result<()> {
        for node in rows.items(ROWS)? {
            let draft = Draft::parse(node, Layer { folder, builtin_plugins: &self.library.plugins })?;
            self.add(preset, draft)?;
        }
        Ok(())
    }

    /// Presets may share an id, so that one patch reaches the row in each. Nothing else may.
    fn add(&mut self, preset: Option<&str>, mut draft: Draft) -> Result<()> {
        while let Some(other) = self.namesake(preset, &draft.id) {
            // The same plugin twice is a mistake, and no coincidence of names.
            let name = |draft: &Draft| Some(draft.field("name")?.text().ok()?.to_owned());
            if name(other) == name(&draft) || !(other.step_aside() || draft.step_aside()) {
                let Draft { id, at, .. } = other;
                return Err((draft.at.error(format_args!("the row `{id}` already exists, from {at}")))
                    .fix(format_args!("pick another id, or change that row with `- id: {id}`")));
            }
        }
        preset.and_then(|name| self.presets.get_mut(name)).unwrap_or(&mut self.rows).push(draft);
        Ok(())
    }

    fn namesake(&mut self, preset: Option<&str>, id: &str) -> Option<&mut Draft> {
        let presets = self.presets.iter_mut().filter(|(name, _)| preset.is_none_or(|own| own == *name));
        self.rows.iter_mut().chain(presets.flat_map(|(_, drafts)| drafts)).find(|other| other.id == id)
    }

    /// A built-in profile may change a row that the user's copy of a bundle lacks. It then comes from
    /// the built-in bundle.
    fn supply_rows(&mut self, bundle: &str, patch: &Node) -> Result<()> {
        let Some(builtin) = self.library.builtin(&format!("bundles/{bundle}.yml"))? else { return Ok(()) };
        let has_id =
            |node: &Node, id: &str| node.get("id").is_some_and(|own| own.text().is_ok_and(|own| own == id));
        let changes = patch.items(ROWS)?;
        for rows in builtin.root.items(ROWS)?.iter().filter_map(|change| change.get("insert")) {
            for node in rows.items(ROWS)? {
                let draft =
                    Draft::parse(node, Layer { folder: None, builtin_plugins: &self.library.plugins })?;
                let is_wanted = changes.iter().any(|change| has_id(change, &draft.id));
                if is_wanted && self.namesake(None, &draft.id).is_none() {
                    self.rows.push(draft);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn drafts(&self) -> impl Iterator<Item = &Draft> {
        self.rows.iter().chain(self.presets.values().flatten())
    }

    fn preset_named(&self, node: &Node) -> Result<String> {
        let name = node.text()?;
        match self.presets.contains_key(name) {
            true => Ok(name.to_owned()),
            false => Err(self.unknown_preset(name).or_at(&node.at)),
        }
    }

    fn unknown_preset(&self, name: &str) -> Error {
        Error::unknown("preset", name, self.presets.keys())
    }
}
