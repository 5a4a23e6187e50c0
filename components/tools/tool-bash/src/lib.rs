//! The `bash` tool.

mod report;

use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Output, Script};
use tenon_sdk::{Result, Scope, Tool, shell};

const DEFAULT_TIMEOUT_MS: u64 = 60_000;
const MAX_TIMEOUT_MS: u64 = 600_000;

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
    #[serde(flatten)]
    _escalation: tenon_sdk::Escalation,
}

struct Bash;

impl Tool for Bash {
    const NAME: &str = "bash";
    const DESCRIPTION: &str = "Runs a command in a fresh bash, starting in the workspace. Variables and `cd` do \
        not carry over to the next call. There is no terminal and no input. Returns the end of stdout and stderr, \
        and the exit code unless it is 0. To leave a server running, end its command with `&` and send its output \
        to a file. Keep scratch files in $TMPDIR, where the file tools can reach them too.";
    type Args = Args;

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let timeout_ms = args.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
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

tenon_sdk::plugin!(tools: [Bash]);
