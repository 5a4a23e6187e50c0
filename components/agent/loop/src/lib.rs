//! The agent loop: ask the model, run the tools that it calls, and repeat.

use tenon_sdk::types::{LoopExit, NextStep, Request};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports, keep, llm, loop_registry, plugins, steps, tools};

struct Loop;

tenon_sdk::plugin!(Loop, exports: [agent_loop]);

impl Plugin for Loop {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        loop_registry::register().await.map(keep)
    }
}

impl exports::agent_loop::Guest for Loop {
    async fn run(_owner: &plugins::Plugin, scope: &Scope) -> Result<LoopExit> {
        let mut more = true;
        let end = loop {
            let step = match steps::next(scope, more).await? {
                NextStep::Run(step) => step,
                NextStep::Stop(end) => break end,
                NextStep::HandOver => return Ok(LoopExit::HandedOver),
            };
            let request = Request { route: step.route, tools: tools::schemas(scope).await? };
            let calls = match llm::complete(scope, request).await?.into_calls() {
                Ok(calls) => calls,
                Err(end) => break end,
            };
            more = !calls.is_empty();
            if more {
                tools::run(scope, calls).await?;
            }
        };
        Ok(LoopExit::Ended(end))
    }
}
