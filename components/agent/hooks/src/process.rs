//! Runs one hook's command.

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::process::{self, Child, Command, Ending, Output};
use tenon_sdk::{Result, Scope};

use crate::files::Hook;

/// Room for a rewritten call or result.
const MAX_OUTPUT_BYTES: usize = 4 << 20;
const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

pub struct Ran {
    /// Its exit code, or what became of it instead.
    pub exit: Result<i32, String>,
    pub stdout: String,
    pub stderr: String,
}

impl Hook {
    /// Its name under the row's `widen`.
    pub fn owner(&self) -> &'static str {
        if self.origin.project.is_some() { "project" } else { "user" }
    }
}

/// Fails if the hook could not be started at all.
pub async fn run(scope: &Scope, hook: &Hook, input: String, timeout_ms: u64) -> Result<Ran> {
    let project = hook.origin.project.clone().unwrap_or_else(|| scope.ceiling().workspace);
    let arguments = match &hook.arguments {
        None => vec!["-c".to_owned(), "--".to_owned(), hook.command.clone()],
        // Through the shell all the same, so that a missing program is an exit code like any other.
        Some(arguments) => {
            let fill = |word: &String| word.replace(&format!("${{{PROJECT_VARIABLE}}}"), &project);
            let words = [&hook.command].into_iter().chain(arguments).map(fill);
            ["-c", r#"exec -- "$@""#, "hook"].map(String::from).into_iter().chain(words).collect()
        }
    };
    let environment = vec![(PROJECT_VARIABLE.to_owned(), project)];
    let command = Command { program: "bash".to_owned(), arguments, directory: None, environment };
    let child = process::spawn_piped(scope, command, Some(hook.owner().to_owned())).await?;

    let mut printed = Default::default();
    let exit = match scope.within(timeout_ms, converse(&child, input, &mut printed)).await? {
        Some(exit) => exit?,
        None => Err(format!("took more than {} s, and was killed", timeout_ms as f64 / 1000.0)),
    };
    if exit.is_err() {
        child.kill().await;
    }
    let [stdout, stderr] = printed.map(|bytes| tenon_sdk::text::decode(&bytes).trim().to_owned());
    Ok(Ran { exit, stdout, stderr })
}

async fn converse(child: &Child, input: String, printed: &mut [Vec<u8>; 2]) -> Result<Result<i32, String>> {
    let feed = async {
        // Many hooks never read it.
        child.write(input.into_bytes()).await.ok();
        child.close_input().await;
    };
    match select(pin!(collect(child, printed)), pin!(feed)).await {
        Either::Left((exit, _)) => exit,
        Either::Right(((), collecting)) => collecting.await,
    }
}

async fn collect(child: &Child, [stdout, stderr]: &mut [Vec<u8>; 2]) -> Result<Result<i32, String>> {
    while stdout.len() + stderr.len() <= MAX_OUTPUT_BYTES {
        match child.next().await? {
            Output::Stdout(bytes) => stdout.extend(bytes),
            Output::Stderr(bytes) => stderr.extend(bytes),
            Output::Ended(Ending::Code(code)) => return Ok(Ok(code)),
            Output::Ended(Ending::Signal(signal)) => {
                return Ok(Err(format!("was killed by signal {signal}")));
            }
        }
    }
    Ok(Err(format!("printed more than {} MiB, and was killed", MAX_OUTPUT_BYTES >> 20)))
}
