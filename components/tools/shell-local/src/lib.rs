//! Runs scripts with this machine's `bash`, in the host's sandbox.

mod capture;
mod command;
mod fresh;
mod lasting;
mod persistent;
mod progress;

use std::rc::Rc;

use tenon_sdk::exports::shell_processes::ShellProcess;
use tenon_sdk::types::{Finished, Script};
use tenon_sdk::{Plugin, Result, Scope, State, exports, process};

use crate::capture::Capture;
use crate::lasting::Process;
use crate::progress::{Attribution, Progress};

const TERMINAL_COLUMNS: u16 = 160;
const TERMINAL_ROWS: u16 = 50;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    persistent: bool,
}

static IS_PERSISTENT: State<bool> = State::new(false);

struct LocalShell;

tenon_sdk::plugin!(
    LocalShell,
    exports: [shell, shell_progress, shell_processes, agent_started, agent_disposed],
    optional: [shell_progress, shell_processes, agent_started, agent_disposed],
);

impl Plugin for LocalShell {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        IS_PERSISTENT.set(config.persistent);
        Ok(())
    }
}

impl exports::shell::Guest for LocalShell {
    async fn run(scope: &Scope, script: Script) -> Result<Finished> {
        let progress = Rc::new(Progress::claim(scope));
        match IS_PERSISTENT.get() {
            true => progress.during(scope, persistent::run(scope, script, &progress)).await,
            false => progress.during(scope, fresh::run(scope, script, &progress)).await,
        }
    }
}

impl exports::shell_progress::Guest for LocalShell {
    type Attribution = Attribution;

    async fn attribute(scope: &Scope, call_id: String) -> Result<exports::shell_progress::Attribution> {
        Ok(exports::shell_progress::Attribution::new(Attribution::new(scope, call_id)))
    }
}

impl exports::shell_processes::Guest for LocalShell {
    type ShellProcess = Process;

    async fn start(scope: &Scope, source: String, directory: Option<String>) -> Result<ShellProcess> {
        let scope = lasting::scope_for(scope)?;
        let child = process::spawn(&scope, command::bash(source, directory)?).await?;
        Ok(Process::follow(child, scope, Capture::new(Some("job"))))
    }

    async fn start_terminal(
        scope: &Scope,
        source: String,
        directory: Option<String>,
    ) -> Result<ShellProcess> {
        let (scope, command) = (lasting::scope_for(scope)?, command::bash(source, directory)?);
        let child = process::spawn_terminal(&scope, command, TERMINAL_COLUMNS, TERMINAL_ROWS).await?;
        Ok(Process::follow(child, scope, Capture::new(None)))
    }
}

impl exports::agent_started::Guest for LocalShell {
    async fn started(scope: &Scope) -> Result<()> {
        lasting::AGENTS.insert(scope, Rc::new(scope.share()));
        Ok(())
    }
}

impl exports::agent_disposed::Guest for LocalShell {
    async fn disposed(scope: &Scope) -> Result<()> {
        lasting::AGENTS.remove(scope);
        persistent::SHELLS.remove(scope);
        Ok(())
    }
}
