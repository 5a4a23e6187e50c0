//! Background jobs: the service that starts them, the tools that read and stop them, and `/jobs`.

mod job;
mod roster;
mod tools;
mod waiting;

use tenon_common::calls::asks_for_more;
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::{Message, ToolCall};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, command_registry, exports, keep, plugins};

use crate::job::Killer;

struct Jobs;

tenon_sdk::plugin!(
    Jobs,
    tools: [tools::JobOutput, tools::JobList, tools::JobKill],
    exports: [jobs, command, tool_guard, turn_stopping, agent_closing],
    optional: [shell_processes, inbox, agent_scopes],
);

impl Plugin for Jobs {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        let summary = "List background jobs; `/jobs kill ID` or `/jobs kill all` stops them";
        command_registry::register_anytime("jobs".into(), summary.into()).await.map(keep)
    }
}

impl exports::jobs::Guest for Jobs {
    async fn start(
        scope: &Scope,
        call_id: String,
        source: String,
        directory: Option<String>,
    ) -> Result<String> {
        roster::start(scope, call_id, source, directory).await
    }
}

impl exports::command::Guest for Jobs {
    async fn run(_: &plugins::Plugin, scope: &Scope, _name: String, arguments: String) -> Result<String> {
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["kill", "all"] => roster::kill_all(scope, Killer::User).await?,
            ["kill", id] => roster::find(scope, id)?.kill(Killer::User, None).await?,
            _ => return Err(Error::failed("USAGE", "write /jobs, /jobs kill ID or /jobs kill all")),
        }
        Ok(roster::list(scope))
    }
}

impl exports::tool_guard::Guest for Jobs {
    /// The shell would refuse such a job too, but only after a person had been asked to approve it.
    async fn check(scope: &Scope, call: ToolCall) -> Result<()> {
        if call.name != "bash" || !call.arguments.contains("run_in_background") {
            return Ok(());
        }
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        if arguments["run_in_background"] == true && asks_for_more(scope, &arguments) {
            let why = "an approval lasts for one call, so a background job cannot have `sandbox_permissions`. Run the \
                command in the foreground, or ask the user to change the session's permission";
            return Err(Error::Denied(why.into()));
        }
        Ok(())
    }
}

impl exports::turn_stopping::Guest for Jobs {
    async fn stopping(scope: &Scope) -> Result<Option<Message>> {
        waiting::stopping(scope).await
    }
}

impl exports::agent_closing::Guest for Jobs {
    async fn closing(scope: &Scope) -> Result<()> {
        let killed = roster::kill_all(scope, Killer::SessionEnd).await;
        roster::forget(scope);
        killed
    }
}
