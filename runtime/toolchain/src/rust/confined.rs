//! Compiles one file that nobody has reviewed. Compiling is running: `include_str!` reads files and
//! `env!` the environment. So `rustc` runs alone, sealed off from all but its toolchain and the SDK.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, os};

use anyhow::{Context, Result, ensure};
use tenon_os::Ceiling;
use tenon_os::process::{Child, Command, Ending, Output, Sandboxes};

use super::libraries::Libraries;
use super::{Rustc, TARGET, diagnostics};
use crate::Project;
use crate::script::{Diagnostic, MAX_SOURCE_BYTES};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_MEMORY_MB: usize = 1024;
const MAX_FILE_MB: usize = 32;
const MAX_PRINTED_BYTES: usize = 4 << 20;
const OUTPUT: &str = "plugin.wasm";

pub struct Confined {
    sysroot: PathBuf,
    libraries: Libraries,
}

impl Confined {
    /// Finds the toolchain, and on first use builds the SDK under `cache`, telling `progress`. Blocks.
    pub fn prepare(cache: &Path, progress: &dyn Fn(&str)) -> Result<Self> {
        let rustc = Rustc::find()?;
        Ok(Self {
            libraries: Libraries::ensure(&rustc, cache, progress)?,
            sysroot: rustc.sysroot.canonicalize()?,
        })
    }

    /// The component, or what is wrong with `source`. The outer error is one of this machine's.
    /// Dropping the future ends the compiler.
    pub async fn compile(
        &self,
        name: &str,
        source: &str,
        landlock_only: bool,
    ) -> Result<Result<Vec<u8>, Vec<Diagnostic>>> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        ensure!(
            is_plain && name.starts_with(char::is_alphanumeric),
            "name it with letters, digits, `-` and `_`"
        );
        let file = format!("{name}.rs");
        let refuse = |message| Ok(Err(vec![Diagnostic { file: file.clone(), line: 0, column: 0, message }]));
        if source.len() > MAX_SOURCE_BYTES {
            return refuse(format!("it is larger than the limit of {MAX_SOURCE_BYTES} bytes"));
        }
        let folder = tempfile::tempdir().context("cannot create a temporary folder; set TMPDIR")?;
        fs::write(folder.path().join(&file), source)?;
        os::unix::fs::symlink(&self.libraries.folder, folder.path().join(Project::SDK))?;

        let visible = [self.sysroot.clone(), self.libraries.folder.clone()];
        let ceiling = Ceiling { landlock_only, ..Ceiling::sealed(folder.path(), &visible)? };
        let sandbox = Sandboxes::default();
        let rustc = sandbox.spawn(&ceiling, self.command(name, &file)?, &[]).await?;
        let Ok(finished) = tokio::time::timeout(TIME_LIMIT, finish(&rustc)).await else {
            return refuse(format!("it did not compile within {TIME_LIMIT:?}; do less at compile time"));
        };
        let (ending, printed) = finished?;
        if ending == Some(Ending::Code(0)) {
            return Ok(Ok(fs::read(folder.path().join(OUTPUT))?));
        }
        let printed = String::from_utf8_lossy(&printed);
        match diagnostics::errors(&printed, &file) {
            errors if !errors.is_empty() => Ok(Err(errors)),
            _ => refuse(format!(
                "the compiler gave up, probably at its limit of {MAX_MEMORY_MB} MB of memory or {MAX_FILE_MB} MB \
                 of output; simplify it. {}",
                diagnostics::last_words(&printed)
            )),
        }
    }

    fn command(&self, name: &str, file: &str) -> Result<Command> {
        // The shell counts memory in KiB and files in blocks of 512 bytes.
        let (memory, blocks) = (MAX_MEMORY_MB << 10, MAX_FILE_MB << 11);
        let limited = format!(r#"ulimit -c 0 && ulimit -d {memory} && ulimit -f {blocks} && exec "$0" "$@""#);
        let rustc = self.sysroot.join("bin/rustc").display().to_string();
        let mut arguments =
            Vec::from(["-c", &limited, &rustc, file, "-o", OUTPUT, "--target", TARGET].map(String::from));
        let options = "--crate-name=plugin --crate-type=cdylib --edition=2024 --error-format=json --json=diagnostic-short \
                       -Awarnings -Copt-level=s -Cpanic=abort -Cstrip=symbols";
        arguments.extend(options.split_whitespace().map(String::from));
        arguments.extend(self.libraries.arguments()?);
        // The SDK's macros read these.
        let environment =
            [("CARGO_PKG_NAME", name), ("CARGO_PKG_VERSION", "0.1.0"), ("CARGO_MANIFEST_DIR", ".")];
        let environment = environment.map(|(name, value)| (name.into(), value.into())).into();
        Ok(Command { program: "/bin/sh".into(), arguments, environment, ..Command::default() })
    }
}

/// How it ended and what it printed. There is no ending if it printed too much.
async fn finish(child: &Child) -> Result<(Option<Ending>, Vec<u8>)> {
    let mut printed = Vec::new();
    while printed.len() <= MAX_PRINTED_BYTES {
        match child.next().await? {
            Output::Stdout(bytes) | Output::Stderr(bytes) => printed.extend(bytes),
            Output::Ended(ending) => return Ok((Some(ending), printed)),
        }
    }
    Ok((None, printed))
}
