//! Saves drafts as ordinary projects: installed for every agent, or as the rows of a new preset.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tenon_config::{Library, NewPreset, Terms};
use tenon_os::{Error, Result};
use tenon_toolchain::{Language, Project, Template};

use super::draft::{Draft, check_name, library};
use super::wit;
use crate::scope::Scope;
use crate::shared::Core;

pub struct Keeping {
    library: Library,
    drafts: Vec<Arc<Draft>>,
    preset: Option<NewPreset>,
}

fn not_kept(why: impl std::fmt::Display) -> Error {
    Error::failed("NOT_KEPT", format!("{why:#}"))
}

impl Keeping {
    /// Refuses what `save` would, so that nobody is asked in vain.
    pub async fn plan(
        core: &Core,
        scope: &Scope,
        drafts: Vec<Arc<Draft>>,
        preset: Option<wit::NewPreset>,
    ) -> Result<Self> {
        let mut keeping = Self { library: library(core)?.clone(), drafts, preset: None };
        let Some(wit::NewPreset { name, without }) = preset else {
            for draft in &keeping.drafts {
                keeping.library.check_install(&draft.name, &terms(draft)).map_err(not_kept)?;
            }
            return Ok(keeping);
        };
        check_name(&name)?;
        let presets = core.presets.lock().await;
        let base = presets.name_at(&scope.place);
        let base = base.ok_or_else(|| not_kept("this scope has no preset to start from"))?.clone();
        let rows = keeping.drafts.iter().map(|draft| (draft.name.clone(), draft.grants.clone())).collect();
        let preset = NewPreset { name, base, without, rows };
        keeping.library.check_preset(&preset).map_err(not_kept)?;
        keeping.preset = Some(preset);
        Ok(keeping)
    }

    pub fn question(&self) -> String {
        let mut parts: Vec<_> = self.drafts.iter().map(|draft| draft.presentation()).collect();
        let installed = self.library.installed().unwrap_or_default();
        let replaced = self.drafts.iter().filter(|draft| installed.contains_key(&draft.name));
        parts.extend(replaced.map(|draft| {
            format!(
                "It replaces your installed plugin `{}`, and gets what your patches give that row.",
                draft.name
            )
        }));
        parts.push(match &self.preset {
            None => "Keep it, for every agent in every folder?".to_owned(),
            Some(NewPreset { name, base, without, .. }) if without.is_empty() => {
                format!("Keep it in a new preset `{name}`, beside all of `{base}`?")
            }
            Some(NewPreset { name, base, without, .. }) => {
                format!(
                    "Keep it in a new preset `{name}`, beside all of `{base}` but {}?",
                    without.join(", ")
                )
            }
        });
        parts.join("\n")
    }

    /// What makes it take effect is written last. Returns the projects' folders. Blocks.
    pub fn save(self) -> Result<Vec<String>> {
        let mut folders = Vec::new();
        for draft in &self.drafts {
            let wasm = draft.component.chunks().concat();
            let folder = match &self.preset {
                Some(preset) => self.library.preset_folder(&preset.name).join(&draft.name),
                None => self.library.home.join("kept").join(&draft.name),
            };
            let folder = unused(&folder, self.preset.is_some())?;
            write_project(draft, &wasm, &folder).map_err(not_kept)?;
            if self.preset.is_none() {
                let source = folder.join(Project::COMPONENT).display().to_string();
                self.library
                    .install(&draft.name, &wasm, Terms { source, ..terms(draft) })
                    .map_err(not_kept)?;
                draft.is_installed.store(true, Relaxed);
            }
            folders.push(folder.display().to_string());
        }
        self.preset.iter().try_for_each(|preset| self.library.save_preset(preset)).map_err(not_kept)?;
        Ok(folders)
    }
}

fn terms(draft: &Draft) -> Terms {
    Terms { grants: draft.grants.clone(), ..Terms::default() }
}

/// An earlier project may hold the user's edits, so it is never written over.
fn unused(folder: &Path, exactly: bool) -> Result<PathBuf> {
    let numbered = (2..).map(|number| PathBuf::from(format!("{}-{number}", folder.display())));
    let mut candidates = [folder.to_owned()].into_iter().chain(numbered.take_while(|_| !exactly));
    let free = candidates.find(|candidate| !candidate.exists());
    free.ok_or_else(|| not_kept(format_args!("{} exists; pick another name", folder.display())))
}

fn write_project(draft: &Draft, wasm: &[u8], folder: &Path) -> anyhow::Result<()> {
    let language = Language::named(match draft.language {
        wit::Language::Typescript => "ts",
        wit::Language::Javascript => "js",
        wit::Language::Rust => "rust",
    })?;
    let project = Template::around(&draft.name, language, &draft.source)?.write(folder)?;
    Ok(std::fs::write(project.folder.join(Project::COMPONENT), wasm)?)
}
