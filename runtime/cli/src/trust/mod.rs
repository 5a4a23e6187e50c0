//! Whether the user trusts the project's patch, as it is now, in the folder where it is now.

mod command;

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tenon_config::{Digests, Project, Workspace};

pub use self::command::Command;
use crate::folders::{self, resolve_links};
use crate::output;

/// What a launch finds in the folder that it starts in.
#[derive(Default)]
pub struct Finding {
    pub standing: Standing,
    /// The files whose change may change the standing.
    pub watched: Vec<PathBuf>,
}

/// The two files that decide it. Neither need exist.
struct Trust {
    patch: PathBuf,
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
        let Some(trust) = Trust::of(folder, home) else { return Self::default() };
        let standing = trust.standing();
        let mut watched = standing.files();
        watched.push(trust.record);
        Self { standing, watched }
    }
}

impl Trust {
    /// `None` where the patch in this folder is the user's own, as it is in `~`.
    fn of(folder: &Path, home: &Path) -> Option<Self> {
        let patch = folder.join(Project::PATCH);
        let name = format!("{:x}.json", Sha256::digest(folder.as_os_str().as_bytes()));
        let is_users = patch.parent().is_some_and(|parent| resolve_links(parent) == home);
        (!is_users).then(|| Self { patch, record: home.join("trust").join(name) })
    }

    /// A patch that has never been trusted is not even opened.
    fn standing(&self) -> Standing {
        if self.patch.symlink_metadata().is_err() {
            return Standing::NoPatch;
        }
        let trusted = match fs::read(&self.record) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Standing::Untrusted,
            read => read.and_then(|json| Ok(serde_json::from_slice::<Digests>(&json)?)),
        };
        match trusted.map(|trusted| Project::read(&self.patch, Some(&trusted))) {
            Ok(Ok(project)) => Standing::Trusted(project),
            Ok(Err(difference)) => Standing::Changed(difference.to_string()),
            Err(error) => Standing::Changed(format!("cannot read {}: {error}", self.record.display())),
        }
    }

    fn give(&self, project: &Project) -> Result<()> {
        let write = || -> io::Result<()> {
            let folder = self.record.parent().unwrap_or(&self.record);
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec_pretty(project.digests())?)?;
            Ok(file.persist(&self.record).map(drop)?)
        };
        write().with_context(|| {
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

    /// Tells the user of a patch that is left out.
    pub fn announce(&self) {
        self.notices().iter().for_each(|notice| output::notice(notice));
    }

    pub fn notices(&self) -> Vec<String> {
        let why = match self {
            Self::NoPatch | Self::Trusted(_) => return Vec::new(),
            Self::Untrusted => "you have not trusted it".to_owned(),
            Self::Changed(difference) => format!("it is no longer what you trusted ({difference})"),
        };
        vec![format!(
            "this project's {} is ignored, as {why}; `tenon trust` shows what it does",
            Project::PATCH
        )]
    }
}
