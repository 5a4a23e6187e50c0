//! A folder that holds the source of one plugin.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{fs, os};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;

use crate::{LANGUAGES, Language, disk, kit, program, script, template};

#[derive(Clone)]
pub struct Project {
    /// Absolute, with links resolved.
    pub folder: PathBuf,
    pub language: &'static Language,
}

/// Loads the built-in compiler of scripts, given the cache.
pub type Scripts = fn(&Path) -> Result<Arc<script::Compiler>>;

/// What a language's `build` has to work with.
pub struct Build<'a> {
    pub project: &'a Project,
    /// Kept between builds, and shared by all projects.
    pub cache: &'a Path,
    pub scripts: Scripts,
    /// An empty folder, removed after the build.
    pub scratch: &'a Path,
    /// Takes each line that the toolchain prints.
    pub progress: &'a dyn Fn(&str),
}

impl Project {
    pub const COMPONENT: &str = "plugin.wasm";
    /// Mounts the component, with its config and grants.
    pub const PATCH: &str = "patch.yml";
    pub const TESTS: &str = "tests.yml";
    /// A link to the unpacked SDKs, which has `guest-sdk/` and `wit/`.
    pub const SDK: &str = ".sdk";

    pub fn open(folder: &Path) -> Result<Self> {
        const FIX: &str = "`tenon plugin new DIR --lang LANGUAGE` makes one";
        let shown = folder.display();
        ensure!(folder.is_dir(), "{shown} is not a folder, so not a plugin project; {FIX}");
        let language = LANGUAGES.iter().find(|language| folder.join(language.marker).exists());
        let language = language.with_context(|| {
            format!(
                "{shown} is not a plugin project, as it has none of {}; {FIX}",
                Language::all(|it| it.marker)
            )
        })?;
        Ok(Self { folder: folder.canonicalize().with_context(|| format!("cannot open {shown}"))?, language })
    }

    /// Made from the folder's name, for languages whose projects state none.
    pub fn name(&self) -> Result<String> {
        template::plugin_name(&self.folder.file_name().unwrap_or_default().to_string_lossy())
    }

    /// Replaces `plugin.wasm` in one step, and only if the build succeeds. The project's code may
    /// run, as a build script does, with the user's rights.
    pub fn build(&self, cache: &Path, scripts: Scripts, progress: &dyn Fn(&str)) -> Result<()> {
        (self.language.toolchain)()?;
        let scratch = tempfile::tempdir().context("cannot create a temporary folder; set TMPDIR")?;
        let wasm = (self.language.build)(&Build {
            project: self,
            cache,
            scripts,
            scratch: scratch.path(),
            progress,
        })?;
        disk::replace(&self.folder.join(Self::COMPONENT), &wasm)
    }

    /// Points `.sdk` at this binary's SDKs, for compilers and editors, and returns where they are.
    pub fn link_sdk(&self, cache: &Path) -> Result<PathBuf> {
        let (sdk, link) = (kit::unpack(cache)?, self.folder.join(Self::SDK));
        let linked = match fs::read_link(&link) {
            Ok(target) if target == sdk => Ok(()),
            Ok(_) => fs::remove_file(&link).and_then(|()| os::unix::fs::symlink(&sdk, &link)),
            Err(error) if error.kind() == ErrorKind::NotFound => os::unix::fs::symlink(&sdk, &link),
            Err(_) => Err(std::io::Error::other("something else has that name; move it away")),
        };
        linked.with_context(|| format!("cannot link {} to the SDK", link.display()))?;
        Ok(sdk)
    }

    /// Changes when a source file does. Hidden files and those in `.gitignore` do not count.
    pub fn fingerprint(&self) -> u64 {
        let not_sources = [Self::COMPONENT, Self::PATCH, Self::TESTS].map(|name| self.folder.join(name));
        let mut walk = WalkBuilder::new(&self.folder);
        let mut hasher = DefaultHasher::new();
        for entry in walk.parents(false).require_git(false).sort_by_file_path(Path::cmp).build().flatten() {
            let path = entry.into_path();
            if path.is_file() && !not_sources.contains(&path) {
                (&path, fs::read(&path).ok()).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

impl Build<'_> {
    /// The folder that has this binary's `guest-sdk/` and `wit/`.
    pub fn sdk(&self) -> Result<PathBuf> {
        self.project.link_sdk(self.cache)
    }

    /// Runs a program to its end, in the project's folder unless `command` names another, and
    /// returns its standard output.
    pub fn run(&self, command: &mut Command) -> Result<String> {
        if command.get_current_dir().is_none() {
            command.current_dir(&self.project.folder);
        }
        program::run(command, self.progress)
    }
}
