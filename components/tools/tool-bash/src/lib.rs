//! The `bash` tool.

mod report;

use tenon_common::schemas::define;
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Definition, Output, Script};
use tenon_sdk::{Plugin, Result, Scope, State, Tool, jobs, shell, shell_progress};

const DEFAULT_TIMEOUT_MS: u64 = 60_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
const PERSISTENT_TIMEOUT_MS: u64 = 300_000;
const PERSISTENT_DESCRIPTION: &str = "Runs a command in a bash that keeps its folder and variables from call to call. \
    There is no input. Returns the end of the output, and the exit code unless it is 0. After 5 minutes the command \
    is killed, and the shell with it, so end a long one with `&` and send its output to a file.";

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    /// The provider of `shell` keeps state between scripts.
    #[serde(default)]
    persistent: bool,
}

static IS_PERSISTENT: State<bool> = State::new(false);

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A few words for the user on what the command is for.
    description: Option<String>,
    command: String,
    /// The command is killed after this long. 60000 by default, 600000 at most.
    #[schemars(range(min = 1))]
    timeout_ms: Option<u64>,
    /// The folder to run in, absolute or relative to the workspace.
    workdir: Option<String>,
    /// For a server or a long build: returns a job id at once, with no time limit. You are told when it ends.
    #[serde(rename = "run_in_background")]
    run_in_background: Option<bool>,
    #[serde(flatten)]
    _escalation: tenon_sdk::Escalation,
}

/// The part of [`Args`] that a persistent shell offers.
#[derive(schemars::JsonSchema)]
struct PersistentArgs {
    #[schemars(rename = "command")]
    _command: String,
    #[schemars(flatten)]
    _escalation: tenon_sdk::Escalation,
}

struct Bash;

impl Plugin for Bash {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        IS_PERSISTENT.set(config.persistent);
        Ok(())
    }
}

impl Tool for Bash {
    const NAME: &str = "bash";
    const DESCRIPTION: &str = "Runs a command in a fresh bash, starting in the workspace. Variables and `cd` do \
        not carry over to the next call. There is no terminal and no input. Returns the end of stdout and stderr, \
        and the exit code unless it is 0. Keep scratch files in $TMPDIR, where the file tools can reach them too.";
    type Args = Args;

    fn definition() -> Definition {
        match IS_PERSISTENT.get() {
            true => define::<PersistentArgs>(Self::NAME, PERSISTENT_DESCRIPTION, Self::CONCURRENT),
            false => define::<Args>(Self::NAME, Self::DESCRIPTION, Self::CONCURRENT),
        }
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        Self::run_call(scope, String::new(), args).await
    }

    async fn run_call(scope: &Scope, call_id: String, args: Args) -> Result<Output> {
        if args.run_in_background == Some(true) {
            let id = jobs::start(scope, call_id, args.command, args.workdir).await?;
            let meta = json!({ "description": args.description, "jobId": id });
            return Ok(Output::text(format!("Started background job {id}.")).with_meta(meta));
        }
        let default_ms = if IS_PERSISTENT.get() { PERSISTENT_TIMEOUT_MS } else { DEFAULT_TIMEOUT_MS };
        let timeout_ms = args.timeout_ms.unwrap_or(default_ms).min(MAX_TIMEOUT_MS);
        // Without it the command runs all the same, and shows nothing until it ends.
        let _attribution = shell_progress::attribute(scope, call_id).await;
        let script = Script { source: args.command, directory: args.workdir, timeout_ms };
        let finished = shell::run(scope, script).await?;
        let meta = json!({
            "description": args.description,
            "exitCode": finished.exit_code,
            "signal": finished.signal,
            "timedOut": finished.timed_out,
        });
        let text = report::describe(&finished, timeout_ms, scope);
        Ok(if finished.timed_out { Output::error("TIMEOUT", text) } else { Output::text(text) }
            .with_meta(meta))
    }
}

tenon_sdk::plugin!(Bash, tools: [Bash], optional: [jobs, shell_progress]);
