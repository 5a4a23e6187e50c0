//! The agent loop: ask the model, run the tools that it calls, and repeat.

use tenon_sdk::types::{Block, Failure, LoopExit, NextStep, Outcome, Request, Stop, ToolCall, TurnEnd};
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
            let reply = match llm::complete(scope, request).await? {
                Outcome::Replied(reply) => reply,
                Outcome::Failed(attempt) => break TurnEnd::Error(attempt.failure),
            };
            let calls = match reply.stop {
                Stop::EndTurn | Stop::ToolUse => calls_in(reply.content),
                // The last call may be cut short, and the others were meant to go with it.
                Stop::MaxTokens => break TurnEnd::MaxTokens,
                Stop::Refusal => break TurnEnd::Error(refusal()),
            };
            more = !calls.is_empty();
            if more {
                tools::run(scope, calls).await?;
            }
        };
        Ok(LoopExit::Ended(end))
    }
}

fn calls_in(content: Vec<Block>) -> Vec<ToolCall> {
    let calls = content.into_iter().filter_map(|block| match block {
        Block::ToolCall(call) => Some(call),
        _ => None,
    });
    calls.collect()
}

fn refusal() -> Failure {
    Failure {
        code: "REFUSAL".into(),
        message: "the model declined to go on; reword the task or try another model".into(),
        status: None,
        retryable: false,
        retry_after_ms: None,
    }
}
