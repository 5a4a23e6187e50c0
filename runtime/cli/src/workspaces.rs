//! The folders that an app opens while it runs. Each gets what a launch in it would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tenon_config::Row;
use tenon_kernel::{Kernel, Layer};

use crate::ceiling::Levels;
use crate::folders::Folders;
use crate::launch::Blueprint;
use crate::reload::Followed;

pub struct Workspaces<'a> {
    pub folders: &'a Folders,
    pub home: &'a Path,
    pub opened: BTreeMap<PathBuf, Followed>,
}

impl Workspaces<'_> {
    /// Returns the folder's true path, and what to tell the person. `global` are the process's rows.
    pub async fn open(
        &mut self,
        kernel: &Kernel,
        folder: &Path,
        global: &[Row],
        read: impl Fn(&Path) -> Result<Blueprint>,
    ) -> Result<(PathBuf, Vec<String>)> {
        let folder = folder.canonicalize()?;
        ensure!(folder.is_dir(), "it is not a folder");
        folder.to_str().context("its path is not UTF-8")?;
        if !self.opened.contains_key(&folder) {
            let blueprint = read(&folder)?;
            let folders = self.folders.beside(folder.clone(), self.opened.len())?;
            let levels = Levels::new(&blueprint, &folders, self.home)?;
            kernel.mount_workspace(folder.clone(), levels.named(), layer(global, &blueprint)).await?;
            self.opened.insert(folder.clone(), Followed::new(blueprint, levels.guarded()));
        }
        let notices = self.opened[&folder].project.notices();
        Ok((folder, notices))
    }
}

pub fn layer(global: &[Row], blueprint: &Blueprint) -> Layer {
    Layer::between(global, blueprint.rows.clone(), blueprint.presets.clone())
}
