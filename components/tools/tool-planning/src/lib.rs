//! Tools with which an agent keeps its plan, asks the user and hands over.

mod ask;
mod directory;
mod plan;
mod present;
mod todos;

use tenon_sdk::types::{Message, Position};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports, pre_step};

struct Planning;

// Early, since other listeners resolve paths.
tenon_sdk::plugin!(
    Planning,
    tools: [ask::Ask, directory::WorkingDirectory, plan::ExitPlanMode, present::Present, todos::TodoWrite],
    exports: [agent_started, pre_step, agent_disposed],
    optional: [questions, plan_review],
    priority: -900,
);

impl Plugin for Planning {
    type Config = NoConfig;
}

impl exports::agent_started::Guest for Planning {
    async fn started(scope: &Scope) -> Result<()> {
        directory::follow(scope).await
    }
}

impl exports::pre_step::Guest for Planning {
    async fn admit(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
        directory::follow(scope).await?;
        let messages = todos::repeated(scope).await?.into_iter().chain(messages).collect();
        pre_step::admit(scope, position, messages).await
    }
}

impl exports::agent_disposed::Guest for Planning {
    async fn disposed(scope: &Scope) -> Result<()> {
        directory::forget(scope);
        todos::forget(scope);
        Ok(())
    }
}
