//! Tools that delegate: to one subagent, to many by a script, or to one after another.

mod command;
mod config;
mod crew;
mod delegate;
mod manage;
mod ralph;
mod recovery;
mod report;
mod roster;
mod subagent;
mod task;
mod tool_names;
mod workflow;

use std::rc::Rc;

use tenon_common::calls::arguments;
use tenon_sdk::types::{Output, ToolCall};
use tenon_sdk::{
    Error, Plugin, Result, Scope, State, command_registry, exports, keep, plugins, tool_registry,
};

use crate::config::Config;

static CONFIG: State<Option<Rc<Config>>> = State::new(None);

fn config() -> Rc<Config> {
    CONFIG.get().unwrap_or_default()
}

struct Subagents;

tenon_sdk::plugin!(Subagents, exports: [tool, command, agent_started, agent_closing, workflow_host], optional: [workflow_host]);

impl Plugin for Subagents {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        config.check()?;
        let mut tools = [delegate::definitions(&config), manage::definitions()].concat();
        tools.extend(config.workflow.then(workflow::definition));
        tools.extend(config.ralph.then(ralph::definition));
        CONFIG.set(Some(Rc::new(config)));
        for tool in tools {
            keep(tool_registry::register(tool).await?);
        }
        command_registry::register_anytime(command::NAME.into(), command::SUMMARY.into()).await.map(keep)
    }
}

impl exports::tool::Guest for Subagents {
    async fn run(_owner: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        match call.name.as_str() {
            delegate::FRESH => delegate::start(scope, arguments(&call)?, false).await,
            delegate::FORK => delegate::start(scope, arguments(&call)?, true).await,
            manage::SEND => manage::send(scope, arguments(&call)?).await,
            manage::INTERRUPT => manage::interrupt(scope, arguments(&call)?).await,
            manage::LIST => manage::list(scope, arguments(&call)?).await,
            workflow::NAME => workflow::start(scope, arguments(&call)?).await,
            ralph::NAME => ralph::start(scope, arguments(&call)?).await,
            crew::STRUCTURED_OUTPUT => crew::take_output(scope, arguments(&call)?),
            name => Err(Error::failed("UNKNOWN_TOOL", format!("this plugin has no tool `{name}`"))),
        }
    }
}

impl exports::command::Guest for Subagents {
    async fn run(
        _owner: &plugins::Plugin,
        scope: &Scope,
        _name: String,
        arguments: String,
    ) -> Result<String> {
        command::run(scope, &arguments).await
    }
}

impl exports::agent_started::Guest for Subagents {
    async fn started(scope: &Scope) -> Result<()> {
        recovery::tell_of_loss(scope).await
    }
}

impl exports::agent_closing::Guest for Subagents {
    async fn closing(scope: &Scope) -> Result<()> {
        roster::dismiss(scope).await;
        Ok(())
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::failed("INVALID_ARGS", message)
}
