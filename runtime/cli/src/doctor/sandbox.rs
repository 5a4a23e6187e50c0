//! What the sandbox holds to here, found by running commands in it on scratch files.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Result, ensure};
use tenon_config::{Sandbox, Workspace};
use tenon_os::Ceiling;
use tenon_os::process::{Command, Ending, Output, Sandboxes};

use super::{Check, Verdict};
use crate::arguments::Permission;
use crate::ceiling;
use crate::folders::Folders;

pub fn checks(settings: &Sandbox, home: &Path) -> Vec<Check> {
    let probed = || {
        let folders = Folders::create(Workspace::Scratch, None, home)?;
        let ceiling = ceiling::for_launch(Permission::WorkspaceWrite, settings, &folders, home, &[])?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { Probe { sandboxes: Sandboxes::default(), ceiling }.all(&folders).await })
    };
    probed().unwrap_or_else(|error| vec![Verdict::Failed.because(error)])
}

struct Probe {
    sandboxes: Sandboxes,
    ceiling: Ceiling,
}

impl Probe {
    async fn all(&self, folders: &Folders) -> Result<Vec<Check>> {
        let outside = folders.workspace.with_file_name("outside");
        let (config, log) = (folders.workspace.join(".git/config"), folders.home.join("sessions/log"));
        for file in [&config, &log] {
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            fs::write(file, "")?;
        }
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;

        let mechanism = self.sandboxes.mechanism(&self.ceiling, &[]).await?;
        // The refusals below mean nothing unless the same commands can succeed.
        let works = self.allows(r#"echo >>"$0" && cat "$0""#, "file").await?;
        ensure!(works, "a command cannot write in its workspace, under {mechanism}");
        let escapes = self.allows(r#"echo >>"$0""#, outside.display()).await?;
        let tampers = self.allows(r#"echo >>"$0""#, config.display()).await?;
        let reads = self.allows(r#"cat "$0""#, log.display()).await?;
        let connects = self.allows(": </dev/tcp/127.0.0.1/$0", server.local_addr()?.port()).await?;

        let accepted = |is_set: bool, setting| is_set.then_some(setting);
        let Ceiling { landlock_only, network, .. } = self.ceiling;
        let mut checks = vec![
            Verdict::Ok.because(format_args!("commands run under {mechanism}")),
            denial(
                "write outside the workspace",
                escapes,
                accepted(self.ceiling.can_write(&outside), "writable"),
            ),
            denial("change .git/config", tampers, accepted(landlock_only, "landlock-only")),
            denial("read hidden paths", reads, None),
            denial("reach this machine's network", connects, accepted(network, "network")),
        ];
        let missing = self
            .ceiling
            .writable
            .iter()
            .filter(|root| !root.starts_with(&folders.workspace) && !root.exists());
        checks.extend(missing.map(|root| {
            let root = root.display();
            Verdict::Warning
                .because(format_args!("they cannot write {root}, as it does not exist\ncreate it"))
        }));
        Ok(checks)
    }

    async fn allows(&self, script: &str, argument: impl ToString) -> Result<bool> {
        let arguments = vec!["-c".into(), script.into(), argument.to_string()];
        let command = Command { program: "bash".into(), arguments, ..Command::default() };
        let child = self.sandboxes.spawn(&self.ceiling, command, &[]).await?;
        loop {
            if let Output::Ended(ending) = child.next().await? {
                return Ok(ending == Ending::Code(0));
            }
        }
    }
}

/// `setting` is the one by which the user gave this protection up.
fn denial(action: &str, succeeded: bool, setting: Option<&str>) -> Check {
    match (succeeded, setting) {
        (false, _) => Verdict::Ok.because(format_args!("they cannot {action}")),
        (true, Some(setting)) => {
            Verdict::Warning.because(format_args!("they can {action}, as the sandbox row sets `{setting}`"))
        }
        (true, None) => Verdict::Failed.because(format_args!(
            "they can {action}, which they should not\nuse a virtual machine for untrusted work, and report this"
        )),
    }
}
