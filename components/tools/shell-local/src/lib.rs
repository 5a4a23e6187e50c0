//! Runs scripts with this machine's `bash`, in the host's sandbox.

mod capture;

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::process::{self, Child, Command, Ending, Output};
use tenon_sdk::types::{Finished, Script};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, exports, timers};

use capture::Capture;

/// Linux refuses a longer argument.
const MAX_SCRIPT_BYTES: usize = 128 * 1024 - 1;

/// Nobody is there to page, edit or answer.
const UNATTENDED: [(&str, &str); 9] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
];

struct LocalShell;

impl Plugin for LocalShell {
    type Config = NoConfig;
}

impl exports::shell::Guest for LocalShell {
    async fn run(scope: &Scope, script: Script) -> Result<Finished> {
        let child = process::spawn(scope, command(script.source, script.directory)?).await?;
        let deadline = pin!(timers::sleep(scope, script.timeout_ms));
        let ((stdout, stderr, ending), timed_out) = match select(deadline, pin!(collect(&child))).await {
            Either::Right((collected, _)) => (collected?, false),
            Either::Left((slept, rest)) => {
                child.kill().await;
                slept?;
                (rest.await?, true)
            }
        };
        if scope.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let (exit_code, signal) = match ending {
            Ending::Code(code) => (Some(code), None),
            Ending::Signal(signal) => (None, Some(signal)),
        };
        let (stdout, stderr) = (stdout.finish(scope, "stdout").await, stderr.finish(scope, "stderr").await);
        Ok(Finished { stdout, stderr, exit_code, signal, timed_out })
    }
}

fn command(source: String, directory: Option<String>) -> Result<Command> {
    let invalid = |message: String| Err(Error::failed("INVALID_COMMAND", message));
    if source.len() > MAX_SCRIPT_BYTES {
        return invalid(format!(
            "the command has {} bytes, and the limit is {MAX_SCRIPT_BYTES}; write it to a file and run that",
            source.len()
        ));
    }
    if source.contains('\0') {
        return invalid(r"a command cannot hold a NUL character; produce one with printf '\0'".to_owned());
    }
    Ok(Command {
        program: "bash".to_owned(),
        arguments: vec!["-c".to_owned(), "--".to_owned(), source],
        directory,
        environment: UNATTENDED.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
    })
}

async fn collect(child: &Child) -> Result<(Capture, Capture, Ending)> {
    let (mut stdout, mut stderr) = (Capture::default(), Capture::default());
    loop {
        match child.next().await? {
            Output::Stdout(bytes) => stdout.push(&bytes),
            Output::Stderr(bytes) => stderr.push(&bytes),
            Output::Ended(ending) => return Ok((stdout, stderr, ending)),
        }
    }
}

tenon_sdk::plugin!(LocalShell, exports: [shell]);
