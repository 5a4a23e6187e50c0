//! An agent loop: when the model first says that it is done, it is asked to check its work.

use tenon_sdk::types::{Item, LoopExit, Message, NextStep, Request};
use tenon_sdk::{
    NoConfig, Plugin, Result, Scope, exports, keep, llm, loop_registry, plugins, session_writer, steps, tools,
};

struct SecondLook;

impl Plugin for SecondLook {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        loop_registry::register().await.map(keep)
    }
}

impl exports::agent_loop::Guest for SecondLook {
    async fn run(_: &plugins::Plugin, scope: &Scope) -> Result<LoopExit> {
        let (mut more, mut times_done) = (true, 0);
        loop {
            let step = match steps::next(scope, more).await? {
                NextStep::Run(step) => step,
                NextStep::Stop(end) => return Ok(LoopExit::Ended(end)),
                NextStep::HandOver => return Ok(LoopExit::HandedOver),
            };
            let request = Request { route: step.route, tools: tools::schemas(scope).await? };
            let calls = match llm::complete(scope, request).await?.into_calls() {
                Ok(calls) => calls,
                Err(end) => return Ok(LoopExit::Ended(end)),
            };
            times_done += u32::from(calls.is_empty());
            more = !calls.is_empty() || times_done == 1;
            if !calls.is_empty() {
                tools::run(scope, calls).await?;
            } else if more {
                let nudge = Message::user("second-look", "Check your work, then give your final answer.");
                session_writer::append(scope, vec![Item::message(nudge)], false).await?;
            }
        }
    }
}

tenon_sdk::plugin!(SecondLook, exports: [agent_loop]);
