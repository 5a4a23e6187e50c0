//! `run_code`: the model writes a program that calls its other tools.

mod api;
mod program;

use std::pin::pin;

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_common::calls::arguments;
use tenon_common::schemas::define;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::tool_registry;
use tenon_sdk::types::ToolCall;
use tenon_sdk::types::{Output, Request};
use tenon_sdk::{Error, Plugin, Result, Scope, State, agent_request, exports, keep, plugins};

const NAME: &str = "run_code";
const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
const DESCRIPTION: &str = "Runs the body of an async TypeScript function, and shows what it returns and logs. \
    `await tools.NAME(args)` calls one of your tools and gives its text; a failed call throws. Chain, loop and \
    filter here, and return only what you need. `Promise.all` overlaps calls that only read. There are no imports, \
    no Node APIs and no `fetch`, and nothing is kept between runs.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    code: String,
    /// 120000 by default, 600000 at most.
    timeout_ms: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    /// The model is offered `run_code` alone, with the other tools as its API.
    #[default]
    Code,
    Both,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    mode: Mode,
}

static MODE: State<Mode> = State::new(Mode::Code);

struct CodeMode;

// Late, so that the API is made of the tools that other listeners have left.
tenon_sdk::plugin!(
    CodeMode,
    exports: [tool, agent_request, program_host],
    optional: [program_host],
    priority: 1000,
);

impl Plugin for CodeMode {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        MODE.set(config.mode);
        tool_registry::register(define::<Args>(NAME, DESCRIPTION, false)).await.map(keep)
    }
}

impl exports::tool::Guest for CodeMode {
    async fn run(_owner: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        let Args { code, timeout_ms } = arguments(&call)?;
        let limit = timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
        let program = program::new(scope, call.id);
        let outcome = match select(
            pin!(program::PROGRAMS.run(&program, &code)),
            pin!(program.state.out_of_time(limit)),
        )
        .await
        {
            Either::Left((outcome, _)) => outcome,
            Either::Right((slept, _)) => slept.and_then(|()| {
                let message =
                    format!("the program was stopped after {limit} ms; do less, or raise `timeoutMs`");
                Err(Error::failed("TOOL_TIMEOUT", message))
            }),
        };
        Ok(program::report(&program, outcome))
    }
}

impl exports::agent_request::Guest for CodeMode {
    async fn prepare(scope: &Scope, mut request: Request) -> Result<Request> {
        program::PROGRAMS.expect_one();
        if MODE.get() == Mode::Code
            && let Some(index) = request.tools.iter().position(|tool| tool.name == NAME)
        {
            let mut run_code = request.tools.remove(index);
            run_code.description.extend(["\n\n", &api::of(request.tools)]);
            request.tools = vec![run_code];
        }
        agent_request::prepare(scope, request).await
    }
}
