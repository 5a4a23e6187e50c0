//! Writes a preset into the home: another preset, with plugins added and rows left out.

use std::path::PathBuf;

use serde_json::json;

use crate::disk::write;
use crate::error::{Error, Result};
use crate::installed::without_defaults;
use crate::library::{Kind, Library};
use crate::row::Grants;
use crate::{presets, variables};

pub struct NewPreset {
    pub name: String,
    pub base: String,
    pub without: Vec<String>,
    /// The component of each is `ID/plugin.wasm` in [`Library::preset_folder`].
    pub rows: Vec<(String, Grants)>,
}

impl Library {
    pub fn preset_folder(&self, name: &str) -> PathBuf {
        self.folder(Kind::Preset).join(name)
    }

    /// Every preset is read at every launch, so one that would not compose must never be written.
    pub fn check_preset(&self, NewPreset { name, base, without, rows }: &NewPreset) -> Result<()> {
        if self.names(Kind::Preset).contains(name) {
            return Err(Error::new(format_args!("the preset `{name}` exists")).fix("pick another name"));
        }
        let mut taken: Vec<_> = presets::rows(self, base)?.into_iter().map(|draft| draft.id).collect();
        for id in without {
            let index = taken.iter().position(|other| other == id);
            taken.remove(index.ok_or_else(|| {
                Error::new(format_args!("the row `{id}` is not in the file of the preset `{base}`"))
                    .fix("move it there, so that a new preset can leave it out")
            })?);
        }
        for profile in self.names(Kind::Profile) {
            taken.extend(self.patched(&profile)?.rows.into_iter().map(|draft| draft.id));
        }
        for (id, _) in rows {
            if taken.contains(id) {
                return Err(Error::new(format_args!("the row `{id}` exists")).fix("rename the plugin"));
            }
            taken.push(id.clone());
        }
        Ok(())
    }

    pub fn save_preset(&self, preset: &NewPreset) -> Result<()> {
        self.check_preset(preset)?;
        let NewPreset { name, base, without, rows } = preset;
        let row = |(id, grants): &(String, Grants)| json!({ "id": id, "name": format!("./{name}/{id}/plugin.wasm"), "grants": grants });
        let items = [json!({ "include": base, "without": without })].into_iter().chain(rows.iter().map(row));
        // A plugin chose some of these words, so none may read a variable.
        let line = |item| format!("- {}\n", variables::escape(&without_defaults(item).to_string()));
        write(
            &self.folder(Kind::Preset).join(format!("{name}.yml")),
            items.map(line).collect::<String>().as_bytes(),
        )
    }
}
