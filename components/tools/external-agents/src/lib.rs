//! Runs another coding agent as a subagent: one process for each exchange, in the subagent's sandbox.

mod acp;
mod claude;
mod codex;
mod exchange;
mod process;

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_sdk::{
    Error, Plugin, Result, Scope, State, exports, keep, plugins, prompt_registry, subagent_registry,
};

use crate::exchange::Exchange;

const PROMPT_ORDER: i32 = 50;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Protocol {
    Acp,
    Codex,
    ClaudeCode,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Program {
    /// By default that of the name, or else ACP.
    protocol: Option<Protocol>,
    /// The program and its first arguments.
    command: Vec<String>,
    env: BTreeMap<String, String>,
    summary: Option<String>,
    /// It is told yes to all that it asks, and only Tenon's sandbox confines it.
    auto_approve: bool,
}

impl Program {
    fn protocol(&self, name: &str) -> Protocol {
        self.protocol.unwrap_or(match name {
            "codex" => Protocol::Codex,
            "claude" | "claude-code" => Protocol::ClaudeCode,
            _ => Protocol::Acp,
        })
    }
}

static PROGRAMS: State<BTreeMap<String, Program>> = State::new(BTreeMap::new());

struct ExternalAgents;

tenon_sdk::plugin!(ExternalAgents, exports: [subagent_provider]);

impl Plugin for ExternalAgents {
    type Config = BTreeMap<String, Option<Program>>;

    async fn activate(config: Self::Config) -> Result<()> {
        let mut section = "External agents, which `subagent` runs when `agent` names one:".to_owned();
        for (name, program) in config {
            let mut program = program.unwrap_or_default();
            let (product, usual) = match program.protocol(&name) {
                Protocol::Codex => ("OpenAI's Codex", Some("codex")),
                Protocol::ClaudeCode => ("Anthropic's Claude Code", Some("claude")),
                Protocol::Acp => ("another coding agent", None),
            };
            if program.command.is_empty() {
                let message = format!("give {name:?} the `command` that serves ACP, such as [tenon, acp]");
                program.command.push(usual.ok_or_else(|| Error::failed("INVALID_CONFIG", message))?.into());
            }
            section += &format!("\n- {name}: {}", program.summary.as_deref().unwrap_or(product));
            PROGRAMS.with(|programs| programs.insert(name.clone(), program));
            keep(subagent_registry::register(name).await?);
        }
        if PROGRAMS.with(|programs| programs.is_empty()) {
            return Err(Error::failed("INVALID_CONFIG", "name an agent, as in config: { codex: {} }"));
        }
        prompt_registry::register("external-agents".into(), PROMPT_ORDER, section).await.map(keep)
    }
}

impl exports::subagent_provider::Guest for ExternalAgents {
    async fn respond(
        _owner: &plugins::Plugin,
        scope: &Scope,
        name: String,
        prompt: String,
    ) -> Result<String> {
        let program = PROGRAMS.with(|programs| programs.get(&name).cloned());
        let program =
            program.ok_or_else(|| Error::failed("NO_PROVIDER", format!("{name:?} is not configured")))?;
        let protocol = program.protocol(&name);
        let exchange = Exchange::new(scope, name, program).await?;
        match protocol {
            Protocol::Acp => acp::respond(&exchange, &prompt).await,
            Protocol::Codex => codex::respond(&exchange, &prompt).await,
            Protocol::ClaudeCode => claude::respond(&exchange, &prompt).await,
        }
    }
}
