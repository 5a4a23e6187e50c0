//! From a profile's name and the launcher's flags to a running app.

use std::path::Path;

use anyhow::Result;
use tenon_config::{Composition, Library, Workspace};
use tenon_kernel::Pipes;

use crate::arguments::Flags;
use crate::launch::{Blueprint, Launch, Setting};
use crate::trust::{Finding, Kept};

pub struct Recipe<'a> {
    pub library: Library,
    pub profile: String,
    pub flags: &'a Flags,
    /// Takes the place of the current folder.
    pub folder: Option<&'a Path>,
    pub kept: Kept,
}

impl Recipe<'_> {
    /// `opened` is a folder that the app has opened, in a profile that lets it. Also gives the rows
    /// of `--plugin`.
    pub fn compose(&self, opened: Option<&Path>) -> Result<(Composition, Finding, Vec<String>)> {
        let Self { library, profile, flags, folder, kept } = self;
        let home = &library.home;
        let mut composition = Composition::load(library.clone(), profile)?;
        let mut finding = match (composition.workspace(), folder) {
            (Workspace::Any, _) => opened.map(|folder| Finding::within(folder, home)).unwrap_or_default(),
            (Workspace::Current, Some(folder)) => Finding::within(folder, home),
            (workspace, _) => Finding::of(workspace, home)?,
        };
        composition.patch(finding.standing.project(), &flags.patch)?;
        finding.provide_settings(&mut composition, home, kept);
        let demanded =
            flags.plugin.iter().map(|file| composition.add_plugin(file)).collect::<Result<_, _>>()?;
        Ok((composition, finding, demanded))
    }

    pub fn blueprint(&self, opened: Option<&Path>) -> Result<Blueprint> {
        let (composition, finding, demanded) = self.compose(opened)?;
        Blueprint::new(composition, finding, &self.flags.patch, demanded)
    }

    /// The app's exit code.
    pub fn launch(&self, pipes: Option<Pipes>, arguments: Vec<String>) -> Result<u8> {
        let setting =
            Setting { read_in: Some(&|folder| self.blueprint(Some(folder))), folder: self.folder, pipes };
        Launch { read: &|| self.blueprint(None), flags: self.flags, library: &self.library }
            .run_in(setting, arguments)
    }
}
