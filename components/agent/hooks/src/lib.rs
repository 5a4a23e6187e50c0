//! Runs the command hooks of Claude Code's and Codex's files, as they are written.

mod agent;
mod calls;
mod event;
mod files;
mod filter;
mod firing;
mod process;
mod tools;
mod turns;
mod verdict;

use std::sync::LazyLock;

use serde::Deserialize;
use tenon_sdk::text::one_line;
use tenon_sdk::types::{Message, Output, Position, ToolCall};
use tenon_sdk::{
    Plugin, Result, Scope, State, exports, plugins, post_execute, pre_execute, pre_step, settings,
};

use crate::agent::Agent;
use crate::files::{Hook, Hooks};

const LISTED_CHARS: usize = 120;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// Files, entries and types of hook to do without.
    skip: Vec<String>,
}

static SKIPPED: State<Vec<String>> = State::new(Vec::new());

/// A change to a file restarts the plugin.
fn hooks() -> &'static Hooks {
    static HOOKS: LazyLock<Hooks> = LazyLock::new(|| Hooks::read(&settings::read(), SKIPPED.get()));
    &HOOKS
}

struct HookRunner;

// Outermost, so that hooks see a prompt as it was typed, and a call as it will run.
tenon_sdk::plugin!(
    HookRunner,
    exports: [pre_step, pre_execute, post_execute, turn_stopping, agent_started, agent_closing, agent_disposed, command],
    optional: [questions, "tenon:agent/command-registry#register-anytime"],
    priority: -90,
);

impl Plugin for HookRunner {
    type Config = Config;

    async fn activate(Config { skip }: Config) -> Result<()> {
        SKIPPED.set(skip);
        tenon_sdk::offer_command_anytime("hooks", "List the hooks that are in effect").await
    }
}

impl exports::pre_step::Guest for HookRunner {
    async fn admit(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
        pre_step::admit(scope, position, turns::open_step(scope, position, messages).await?).await
    }
}

impl exports::pre_execute::Guest for HookRunner {
    async fn rewrite(scope: &Scope, call: ToolCall) -> Result<ToolCall> {
        tools::before(scope, pre_execute::rewrite(scope, call).await?).await
    }
}

impl exports::post_execute::Guest for HookRunner {
    async fn review(scope: &Scope, call: ToolCall, output: Output) -> Result<Output> {
        let output = tools::after(scope, &call, output).await?;
        post_execute::review(scope, call, output).await
    }
}

impl exports::turn_stopping::Guest for HookRunner {
    async fn stopping(scope: &Scope) -> Result<Option<Message>> {
        turns::stopping(scope).await
    }
}

impl exports::agent_started::Guest for HookRunner {
    async fn started(scope: &Scope) -> Result<()> {
        Agent::of(scope).scope.replace(Some(scope.share()));
        Ok(())
    }
}

impl exports::agent_closing::Guest for HookRunner {
    async fn closing(scope: &Scope) -> Result<()> {
        turns::closing(scope).await
    }
}

impl exports::agent_disposed::Guest for HookRunner {
    async fn disposed(scope: &Scope) -> Result<()> {
        Agent::forget(scope);
        Ok(())
    }
}

impl exports::command::Guest for HookRunner {
    async fn run(_: &plugins::Plugin, _: &Scope, _name: String, _arguments: String) -> Result<String> {
        let Hooks { all, faults, problems, remarks, .. } = hooks();
        let describe = |hook: &Hook| {
            let matcher = if hook.written_matcher.is_empty() { "*" } else { &hook.written_matcher };
            let (file, _) = hook.origin.id.rsplit_once('#').unwrap_or_default();
            let action = match &hook.refusal {
                Some(why) => format!("refuses all, because of {why}"),
                None => format!("{} ({file})", one_line(&hook.command, LISTED_CHARS)),
            };
            format!("{} [{matcher}] {action}", hook.event.name())
        };
        let none = all.is_empty().then(|| "No hook is in effect.".to_owned());
        let lines = all.iter().map(describe).chain(none).chain(problems.iter().chain(remarks).cloned());
        let lines = lines.chain(faults.iter().map(|(_, why)| format!("Nothing runs, because of {why}")));
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }
}
