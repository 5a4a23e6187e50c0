//! `tenon plugin build`, with which `test` and `dev` begin too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tenon_config::{Composition, Library, Source};
use tenon_toolchain::{Project, script};

use crate::arguments::Flags;
use crate::launch::Blueprint;
use crate::trust::{Finding, Kept};
use crate::{FAILURE, SUCCESS, embedded, output};

#[derive(clap::Args)]
pub struct Build {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Build {
    pub fn run(self, home: &Path) -> Result<u8> {
        if !succeeds(&Project::open(&self.folder)?, home) {
            return Ok(FAILURE);
        }
        output::print(&output::lines(&[format!(
            "Built {}",
            self.folder.join(Project::COMPONENT).display()
        )]))?;
        Ok(SUCCESS)
    }
}

/// Builds, showing the toolchain's progress and any failure.
pub fn succeeds(project: &Project, home: &Path) -> bool {
    let built = project.build(&cache(home), scripts, &|line| output::note(&line));
    built.inspect_err(|error| output::error(error)).is_ok()
}

pub fn scripts(cache: &Path) -> Result<Arc<script::Compiler>> {
    tenon_kernel::script_compiler(embedded::PLUGINS, cache).map_err(anyhow::Error::msg)
}

pub fn cache(home: &Path) -> PathBuf {
    home.join("cache")
}

/// A profile with the project's plugin mounted: by its patch, or else with the default grants.
pub fn mounted(library: &Library, profile: &str, project: &Project, flags: &Flags) -> Result<Blueprint> {
    let mut composition = Composition::load(library.clone(), profile)?;
    let mut finding = Finding::of(composition.workspace(), &library.home)?;
    let (patch, component) = (project.folder.join(Project::PATCH), project.folder.join(Project::COMPONENT));
    let patches = [Vec::from_iter(patch.exists().then(|| patch.clone())), flags.patch.clone()].concat();
    if let Ok(name) = project.name() {
        composition.supersede_installed(name);
    }
    composition.patch(finding.standing.project(), &patches)?;
    finding.provide_settings(&mut composition, &library.home, &Kept::default());
    if !patch.exists() {
        composition.add_plugin(&component)?;
    }
    let demanded = flags.plugin.iter().map(|file| composition.add_plugin(file)).collect::<Result<_, _>>()?;
    let mut blueprint = Blueprint::new(composition, finding, &patches, demanded)?;
    let own =
        blueprint.rows.iter().filter(|row| matches!(&row.source, Source::File(file) if *file == component));
    blueprint.demanded.extend(own.map(|row| row.id.clone()));
    Ok(blueprint)
}
