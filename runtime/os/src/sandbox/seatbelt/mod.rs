//! macOS: each command runs under `sandbox-exec`.
//!
//! This has never run on a Mac, so it is trusted only once a probe has seen it forbid a write. Its
//! parts that need no Seatbelt are tested on Linux.

mod keeper;
mod profile;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::wire::{Ends, Launch};
use crate::{Ceiling, Error, Result, hard_links};

/// By its full path, as `PATH` may lead into the workspace.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) fn serve_if_requested() {}

pub(crate) struct Sandbox(Arc<Shared>);

struct Shared {
    enforcer: PathBuf,
    ceiling: Ceiling,
    environment: Vec<(OsString, OsString)>,
    closed: CancellationToken,
}

impl Sandbox {
    pub(crate) async fn start(ceiling: &Ceiling, environment: Vec<(OsString, OsString)>) -> Result<Self> {
        Self::start_with(Path::new(SANDBOX_EXEC), ceiling, environment).await
    }

    async fn start_with(
        enforcer: &Path,
        ceiling: &Ceiling,
        environment: Vec<(OsString, OsString)>,
    ) -> Result<Self> {
        let mut ceiling = ceiling.clone();
        if !ceiling.unconfined {
            probe(enforcer, &ceiling).await.map_err(|cause| {
                Error::Denied(format!(
                    "the command was not run: Seatbelt failed its check on this machine ({cause}).\n\
                     The user can run Tenon outside any other sandbox, or in a Linux virtual machine."
                ))
            })?;
            ceiling = hard_links::guard_other_names(&ceiling);
        }
        (ceiling.create_temp())
            .map_err(|error| Error::Unavailable(format!("the sandbox did not start: {error}")))?;
        let (enforcer, closed) = (enforcer.to_owned(), CancellationToken::new());
        Ok(Self(Arc::new(Shared { enforcer, ceiling, environment, closed })))
    }

    pub(crate) async fn submit(&self, ends: Ends<BorrowedFd<'_>>) -> io::Result<()> {
        let [channel, input, out, out_writer, err, err_writer] = ends.map(|end| end.try_clone_to_owned());
        tokio::spawn(keeper::run(self.0.clone(), [channel?, input?, out?, out_writer?, err?, err_writer?]));
        Ok(())
    }

    pub(crate) fn terminal_source(&self) -> PathBuf {
        "/dev/ptmx".into()
    }

    pub(crate) fn mechanism(&self) -> String {
        if self.0.ceiling.unconfined { "none" } else { "Seatbelt (untested by Tenon's own suite)" }.to_owned()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    pub(crate) fn close(&self) {
        self.0.closed.cancel();
    }
}

impl Shared {
    fn command(&self, launch: Launch) -> Command {
        let mut command = match self.ceiling.unconfined {
            true => Command::new(&launch.program),
            false => confined(&self.enforcer, &self.ceiling, &launch.program),
        };
        let is_passed_on = |name: &OsString| !launch.withheld.iter().any(|secret| name == secret.as_str());
        command.env_clear().envs(self.environment.iter().filter(|(name, _)| is_passed_on(name)).cloned());
        command.env("TMPDIR", &self.ceiling.temp).env("PWD", &launch.directory).envs(launch.environment);
        command.args(launch.arguments).current_dir(launch.directory);
        command
    }
}

fn confined(enforcer: &Path, ceiling: &Ceiling, program: &str) -> Command {
    let mut command = Command::new(enforcer);
    command.args(profile::arguments(ceiling)).arg("--").arg(program);
    command
}

/// The allowed write matters too: a profile that fails to load forbids everything.
async fn probe(enforcer: &Path, ceiling: &Ceiling) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().canonicalize()?;
    let [allowed, protected, outside] = ["work/allowed", "work/protected", "outside"].map(|p| root.join(p));
    std::fs::create_dir(root.join("work"))?;
    let trial =
        Ceiling { writable: vec![root.join("work")], protected: vec![protected.clone()], ..ceiling.clone() };
    let mut command = confined(enforcer, &trial, "/bin/sh");
    command.args(["-c", r#"for path; do echo >"$path"; done"#, "sh"]).args([&allowed, &protected, &outside]);
    let output = command.env_clear().current_dir(root.join("work")).stdin(Stdio::null()).output().await?;
    if !allowed.exists() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!("an allowed write failed: {}", said.trim())));
    }
    if protected.exists() || outside.exists() {
        return Err(io::Error::other("a forbidden write succeeded"));
    }
    Ok(())
}
