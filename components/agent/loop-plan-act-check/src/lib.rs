//! An agent loop that takes each turn through three phases. While the model plans, its tools run in
//! a scope that cannot write the workspace.

mod phase;

use phase::Phase;
use tenon_sdk::types::{LoopExit, NextStep, Request};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports, keep, llm, loop_registry, plugins, steps, tools};

struct PlanActCheck;

tenon_sdk::plugin!(PlanActCheck, exports: [agent_loop]);

impl Plugin for PlanActCheck {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        loop_registry::register().await.map(keep)
    }
}

impl exports::agent_loop::Guest for PlanActCheck {
    async fn run(_owner: &plugins::Plugin, scope: &Scope) -> Result<LoopExit> {
        let read_only = scope.narrow(&[scope.ceiling().temp], true);
        let (mut more, mut phase_is_over) = (true, false);
        loop {
            let step = match steps::next(scope, more).await? {
                NextStep::Run(step) => step,
                NextStep::Stop(end) => return Ok(LoopExit::Ended(end)),
                NextStep::HandOver => return Ok(LoopExit::HandedOver),
            };
            let phase = Phase::for_step(scope, step.position, phase_is_over).await?;
            let request = Request { route: step.route, tools: tools::schemas(scope).await? };
            let calls = match llm::complete(scope, request).await?.into_calls() {
                Ok(calls) => calls,
                Err(end) => return Ok(LoopExit::Ended(end)),
            };
            phase_is_over = calls.is_empty();
            more = !(phase_is_over && phase == Phase::Check);
            if !phase_is_over {
                tools::run(if phase == Phase::Plan { &read_only } else { scope }, calls).await?;
            }
        }
    }
}
