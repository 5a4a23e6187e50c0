//! `job_output`, `job_list` and `job_kill`.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::types::{Captured, Output};
use tenon_sdk::{Result, Scope, Tool, sandbox_cause};

use crate::job::Killer;
use crate::roster;

const DEFAULT_WAIT_MS: u64 = 30_000;
const MAX_WAIT_MS: u64 = 600_000;

#[derive(Deserialize, JsonSchema)]
pub struct OutputArgs {
    job_id: String,
    /// First wait for the job to end.
    wait: Option<bool>,
    /// How long: 30000 by default, 600000 at most.
    timeout_ms: Option<u64>,
}

pub struct JobOutput;

impl Tool for JobOutput {
    const NAME: &str = "job_output";
    const DESCRIPTION: &str =
        "Returns what a background job has printed since you last asked, and its status.";
    const CONCURRENT: bool = true;
    type Args = OutputArgs;

    async fn run(scope: &Scope, args: OutputArgs) -> Result<Output> {
        let job = roster::find(scope, &args.job_id)?;
        if args.wait == Some(true) {
            job.wait(scope, args.timeout_ms.unwrap_or(DEFAULT_WAIT_MS).min(MAX_WAIT_MS)).await?;
        }
        let printed = job.take_output().await?.filter(|printed| !printed.text.is_empty());
        let cause = printed
            .as_ref()
            .filter(|_| job.has_failed())
            .and_then(|printed| sandbox_cause(scope, &printed.text));
        let hint = cause.map(|rule| {
            format!("\n[the sandbox may be the cause: {rule}. Only a foreground call can ask for more]")
        });
        let text = printed.map_or_else(|| "(no new output)".to_owned(), describe);
        Ok(Output::text(format!(
            "{}\n[{}]{}",
            text.strip_suffix('\n').unwrap_or(&text),
            job.status(),
            hint.unwrap_or_default()
        )))
    }
}

fn describe(Captured { text, omitted_bytes, spill_file }: Captured) -> String {
    let saved = spill_file.map(|path| format!("; the start of the job's output is saved in {path}"));
    match omitted_bytes {
        0 => text,
        count => format!("[{count} bytes are cut here{}]\n{text}", saved.unwrap_or_default()),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArgs {}

pub struct JobList;

impl Tool for JobList {
    const NAME: &str = "job_list";
    const DESCRIPTION: &str = "Lists your background jobs.";
    const CONCURRENT: bool = true;
    type Args = NoArgs;

    async fn run(scope: &Scope, _: NoArgs) -> Result<Output> {
        Ok(Output::text(roster::list(scope)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct KillArgs {
    job_id: String,
    reason: Option<String>,
}

pub struct JobKill;

impl Tool for JobKill {
    const NAME: &str = "job_kill";
    const DESCRIPTION: &str = "Stops a background job and all that it started.";
    type Args = KillArgs;

    async fn run(scope: &Scope, args: KillArgs) -> Result<Output> {
        let job = roster::find(scope, &args.job_id)?;
        job.kill(Killer::Model, args.reason.filter(|reason| !reason.trim().is_empty())).await?;
        Ok(Output::text(job.to_string()))
    }
}
