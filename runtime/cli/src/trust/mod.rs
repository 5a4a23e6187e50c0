//! Whether the user trusts the project's files, as they are now, in the folder where they are now.

mod command;
mod settings;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tenon_config::{Composition, Content, Digests, Project, Workspace, replace_file};

pub use self::command::Command;
pub use self::settings::Kept;
use self::settings::Named;
use crate::folders::{self, resolve_links};
use crate::output;

/// What a launch finds in the folder that it starts in.
#[derive(Default)]
pub struct Finding {
    pub standing: Standing,
    /// The files whose change may change the standing.
    pub watched: Vec<PathBuf>,
    /// The user's own files that rows are given, which need no trust.
    pub own_settings: Vec<PathBuf>,
    /// The project's that they are not given, each with whether it was trusted once.
    pub ignored: BTreeMap<PathBuf, bool>,
    trust: Option<Trust>,
}

/// The files that decide it. None need exist.
struct Trust {
    folder: PathBuf,
    /// `None` where the patch in this folder is the user's own, as it is in `~`.
    patch: Option<PathBuf>,
    /// In the home, which nothing that the model runs can write. There is one for each folder.
    record: PathBuf,
}

#[derive(Default)]
pub enum Standing {
    #[default]
    NoPatch,
    Untrusted,
    /// It was trusted. Holds what is different now.
    Changed(String),
    Trusted(Project),
}

impl Finding {
    pub fn of(workspace: Workspace, home: &Path) -> Result<Self> {
        match workspace {
            Workspace::Scratch => Ok(Self::default()),
            Workspace::Current | Workspace::Any => Ok(Self::within(&folders::current()?, home)),
        }
    }

    pub fn within(folder: &Path, home: &Path) -> Self {
        let trust = Trust::of(folder, home);
        let standing = trust.standing();
        let mut watched = standing.files();
        watched.push(trust.record.clone());
        Self { standing, watched, trust: Some(trust), ..Self::default() }
    }

    pub fn has_folder(&self) -> bool {
        self.trust.is_some()
    }

    /// Gives the rows of a composition, once it is patched, the files that they name.
    pub fn provide_settings(&mut self, composition: &mut Composition, home: &Path, kept: &Kept) {
        let Some(trust) = &self.trust else { return };
        let Named { users, projects } = Named::read(composition, &trust.folder, home);
        let trusted = trust.recorded().unwrap_or_default();
        let projects: Vec<_> = projects.into_iter().map(|file| kept.vet(file, &trusted)).collect();
        for file in projects.iter().filter(|file| file.content == Content::Untrusted) {
            let name = file.path.strip_prefix(&trust.folder).unwrap_or(&file.path);
            self.ignored.insert(name.to_owned(), trusted.contains_key(&file.trust_key()));
        }
        let in_effect = users.iter().filter(|file| file.text().is_some());
        self.own_settings = in_effect.map(|file| file.path.clone()).collect();
        self.watched.extend(users.iter().map(|file| file.path.clone()).filter(|path| path.starts_with(home)));
        composition.provide_settings([users, projects].concat());
    }

    pub fn announce(&self) {
        self.notices().iter().for_each(|notice| output::notice(notice));
    }

    /// One for each file that is left out.
    pub fn notices(&self) -> Vec<String> {
        const UNTRUSTED: &str = "you have not trusted it";
        const CHANGED: &str = "it is no longer what you trusted";
        let notice = |file: &dyn Display, why: &str| {
            format!("this project's {file} is ignored, as {why}; `tenon trust` shows what it does")
        };
        let patch =
            self.trust.as_ref().and_then(|trust| trust.patch.as_ref()?.strip_prefix(&trust.folder).ok());
        let patch = patch.unwrap_or(Path::new(Project::PATCH)).display();
        let of_patch = match &self.standing {
            Standing::NoPatch | Standing::Trusted(_) => None,
            Standing::Untrusted => Some(notice(&patch, UNTRUSTED)),
            Standing::Changed(difference) => Some(notice(&patch, &format!("{CHANGED} ({difference})"))),
        };
        let of_settings = (self.ignored.iter()).map(|(file, has_changed)| {
            notice(&file.display(), if *has_changed { CHANGED } else { UNTRUSTED })
        });
        of_patch.into_iter().chain(of_settings).collect()
    }
}

impl Trust {
    fn of(folder: &Path, home: &Path) -> Self {
        let name = format!("{:x}.json", Sha256::digest(folder.as_os_str().as_bytes()));
        let is_projects = |patch: &PathBuf| patch.parent().is_none_or(|parent| resolve_links(parent) != home);
        let patch = Some(Project::locate(folder)).filter(is_projects);
        Self { folder: folder.to_owned(), patch, record: home.join("trust").join(name) }
    }

    fn recorded(&self) -> io::Result<Digests> {
        Ok(serde_json::from_slice(&fs::read(&self.record)?)?)
    }

    /// A patch that has never been trusted is not even opened.
    fn standing(&self) -> Standing {
        let Some(patch) = self.patch.as_ref().filter(|patch| patch.symlink_metadata().is_ok()) else {
            return Standing::NoPatch;
        };
        match self.recorded() {
            Ok(trusted) if !trusted.contains_key(patch) => Standing::Untrusted,
            Ok(trusted) => Project::read(patch, Some(&trusted))
                .map_or_else(|difference| Standing::Changed(difference.to_string()), Standing::Trusted),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Standing::Untrusted,
            Err(error) => Standing::Changed(format!("cannot read {}: {error}", self.record.display())),
        }
    }

    fn give(&self, digests: &Digests) -> Result<()> {
        replace_file(&self.record, &serde_json::to_vec_pretty(digests)?).with_context(|| {
            format!("the project is not trusted, as {} cannot be written", self.record.display())
        })
    }

    /// Whether there was any to take back.
    fn revoke(&self) -> Result<bool> {
        match fs::remove_file(&self.record) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => {
                removed.map(|()| true).with_context(|| format!("cannot remove {}", self.record.display()))
            }
        }
    }
}

impl Standing {
    pub fn project(&self) -> Option<&Project> {
        if let Self::Trusted(project) = self { Some(project) } else { None }
    }

    /// The patch and its plugins, if they are in effect.
    pub fn files(&self) -> Vec<PathBuf> {
        self.project().iter().flat_map(|project| project.digests().keys().cloned()).collect()
    }
}
