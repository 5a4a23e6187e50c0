//! One script in a shell of its own.

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::process::{self, Child, Ending, Output};
use tenon_sdk::types::{Captured, Finished, Script};
use tenon_sdk::{Error, Result, Scope, timers};

use crate::capture::Capture;
use crate::command;
use crate::progress::Progress;

pub async fn run(scope: &Scope, script: Script, progress: &Progress) -> Result<Finished> {
    let child = process::spawn(scope, command::bash(script.source, script.directory)?).await?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| Capture::new(Some(name)));
    let deadline = pin!(timers::sleep(scope, script.timeout_ms));
    let (ending, timed_out) = match select(deadline, pin!(collect(&child, &stdout, &stderr, progress))).await
    {
        Either::Right((ending, _)) => (ending?, false),
        Either::Left((slept, rest)) => {
            child.kill().await;
            slept?;
            (rest.await?, true)
        }
    };
    if scope.is_cancelled() {
        return Err(Error::Cancelled);
    }
    Ok(finished(stdout.take(scope, true).await, stderr.take(scope, true).await, ending, timed_out))
}

pub fn finished(stdout: Captured, stderr: Captured, ending: Ending, timed_out: bool) -> Finished {
    let (exit_code, signal) = match ending {
        Ending::Code(code) => (Some(code), None),
        Ending::Signal(signal) => (None, Some(signal)),
    };
    Finished { stdout, stderr, exit_code, signal, timed_out }
}

async fn collect(child: &Child, stdout: &Capture, stderr: &Capture, progress: &Progress) -> Result<Ending> {
    loop {
        let (capture, bytes) = match child.next().await? {
            Output::Stdout(bytes) => (stdout, bytes),
            Output::Stderr(bytes) => (stderr, bytes),
            Output::Ended(ending) => return Ok(ending),
        };
        capture.push(&bytes);
        progress.push(&bytes);
    }
}
