//! Rust: projects, built by cargo, and single files, compiled in the sandbox.

mod confined;
mod diagnostics;
mod libraries;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

pub use self::confined::Confined;
use crate::{Build, Language, Project, disk, program};

const TARGET: &str = "wasm32-wasip2";
const INSTALL_RUST: &str =
    "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- --target wasm32-wasip2";

pub static RUST: Language = Language {
    name: "rust",
    aliases: &["rs"],
    marker: "Cargo.toml",
    source: "src/lib.rs",
    toolchain: || Ok(Rustc::find()?.version),
    build,
};

struct Rustc {
    version: String,
    sysroot: PathBuf,
}

impl Rustc {
    fn find() -> Result<Self> {
        let ask = |arguments: &[&str]| program::probe(Command::new("rustc").args(arguments), INSTALL_RUST);
        let rustc = Self { version: ask(&["--version"])?, sysroot: ask(&["--print", "sysroot"])?.into() };
        if !rustc.sysroot.join("lib/rustlib").join(TARGET).is_dir() {
            let cause = format!("{} lacks the target {TARGET}", rustc.version);
            return Err(program::missing(&cause, &format!("rustup target add {TARGET}")));
        }
        Ok(rustc)
    }
}

fn build(build: &Build) -> Result<Vec<u8>> {
    build.sdk()?;
    let built = Built::by_cargo(build.project, build.cache, &[], build.progress)?;
    let file =
        built.artifacts.iter().rev().flat_map(|it| &it.filenames).find(|file| has_extension(file, "wasm"));
    let file =
        file.context(r#"cargo made no component; Cargo.toml needs `crate-type = ["cdylib"]` under [lib]"#)?;
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

/// What cargo made, dependencies included. All projects share one target folder, so that the SDK is
/// compiled once, and the files stay as they are only while this is held.
struct Built {
    artifacts: Vec<Artifact>,
    _lock: File,
}

#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

impl Built {
    fn by_cargo(project: &Project, cache: &Path, flags: &[&str], progress: &dyn Fn(&str)) -> Result<Self> {
        let _lock = disk::lock(&cache.join("rust/lock"))?;
        let cargo = |subcommand: &[&str]| {
            let mut cargo = Command::new("cargo");
            // Cargo and rustup obey files in every folder above the current one, where a model may write.
            cargo.current_dir("/").args(subcommand).args(flags);
            cargo.args(["--release", "--target", TARGET, "--color", "never"]);
            cargo.arg("--manifest-path").arg(project.folder.join(RUST.marker));
            cargo.arg("--target-dir").arg(cache.join("rust/target"));
            let config = project.folder.join(".cargo/config.toml");
            if config.exists() {
                cargo.arg("--config").arg(config);
            }
            program::run(&mut cargo, progress)
        };
        // Cargo tells projects apart by name and file times alone, and would hand one another's component.
        let (last_built, folder) =
            (cache.join("rust/last-project"), project.folder.as_os_str().as_encoded_bytes());
        if !fs::read(&last_built).is_ok_and(|last| last == folder) {
            cargo(&["clean", "--quiet", "--workspace"])?;
            disk::replace(&last_built, folder)?;
        }
        let messages = cargo(&["build", "--message-format", "json-render-diagnostics"])?;
        Ok(Self {
            artifacts: messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
            _lock,
        })
    }
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension() == Some(extension.as_ref())
}
