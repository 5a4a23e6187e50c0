//! The SDK and its dependencies, compiled once, for `rustc` to link against without cargo.

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::{Built, RUST, Rustc, TARGET, has_extension};
use crate::{Project, Template, disk, kit};

/// The template's dependencies, so that a source which compiles here does in a project too.
const CRATES: [&str; 4] = ["schemars", "serde", "serde_json", "tenon_sdk"];
const INPUTS: [&str; 4] = ["Cargo.toml", "guest-sdk/rust/", "guest-sdk/templates/rust/", "wit/"];

/// A folder that never changes, named after the compiler and the SDK. It has the WIT in `wit/`.
pub(super) struct Libraries {
    pub folder: PathBuf,
}

impl Libraries {
    /// Builds them if need be, which takes the network once and about a minute.
    pub fn ensure(rustc: &Rustc, cache: &Path, progress: &dyn Fn(&str)) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        rustc.version.hash(&mut hasher);
        let inputs = kit::FILES.iter().filter(|(path, _)| INPUTS.iter().any(|input| path.starts_with(input)));
        inputs.for_each(|file| file.hash(&mut hasher));
        let folder = cache.join(format!("rust/libraries/{:x}", hasher.finish()));
        if !folder.exists() {
            progress("building the Rust SDK, which takes about a minute and is needed only once");
            let (crates, remarks) = (Cell::new(0), RefCell::new(String::new()));
            let summarise = |line: &str| {
                if !line.trim_start().starts_with("Compiling") {
                    return remarks.borrow_mut().extend([line, "\n"]);
                }
                crates.set(crates.get() + 1);
                if crates.get() % 10 == 0 {
                    progress(&format!("building the Rust SDK: {} crates so far", crates.get()));
                }
            };
            build(cache, &folder, &summarise)
                .map_err(|error| anyhow!("cannot build the Rust SDK:\n{}{error:#}", remarks.borrow()))?;
        }
        Ok(Self { folder: folder.canonicalize()? })
    }

    /// The arguments that put them at `rustc`'s disposal.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let files: Vec<_> = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).collect();
        let mut arguments = vec![format!("-Ldependency={}", self.folder.display())];
        for name in CRATES {
            let is_it = |file: &OsStr| file.to_string_lossy().starts_with(&format!("lib{name}-"));
            let file = files.iter().find(|file| file.file_name().is_some_and(is_it));
            let file =
                file.with_context(|| format!("{} lacks `{name}`; remove it", self.folder.display()))?;
            arguments.push(format!("--extern={name}={}", file.display()));
        }
        Ok(arguments)
    }
}

/// Builds the template, which is Tenon's own code, and keeps what it was linked against.
fn build(cache: &Path, folder: &Path, progress: &dyn Fn(&str)) -> Result<()> {
    let seed = cache.join("rust/seed");
    for (path, text) in Template::new("seed", &RUST, None)?.files() {
        disk::replace(&seed.join(path), text.as_bytes())?;
    }
    let seed = Project::open(&seed)?;
    seed.link_sdk(cache)?;
    let built = Built::by_cargo(&seed, cache, &["--locked"], progress)?;
    // Another process may have held the lock for the same purpose.
    if folder.exists() {
        return Ok(());
    }

    let all_versions = folder.parent().context("the cache has no parent")?;
    if all_versions.exists() {
        fs::remove_dir_all(all_versions)?;
    }
    let partial = all_versions.join("partial");
    for (path, text) in kit::under("wit") {
        disk::replace(&partial.join("wit").join(path), text.as_bytes())?;
    }
    for file in built.artifacts.iter().flat_map(|artifact| &artifact.filenames) {
        let is_library = has_extension(file, "rlib") && file.iter().any(|part| part == TARGET);
        if is_library || has_extension(file, std::env::consts::DLL_EXTENSION) {
            fs::copy(file, partial.join(file.file_name().unwrap_or_default()))?;
        }
    }
    Ok(fs::rename(partial, folder)?)
}
