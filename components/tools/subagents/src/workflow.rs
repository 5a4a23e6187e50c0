//! `workflow`: a script that runs subagents, and can do nothing else.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_common::schemas::define;
use tenon_program::{Kind, Programs};
use tenon_sdk::types::{Definition, Output};
use tenon_sdk::{Result, Scope, exports};

use crate::crew::{Assignment, Crew};
use crate::subagent::Request;
use crate::{Subagents, invalid};

pub const NAME: &str = "workflow";
const DESCRIPTION: &str = "Runs many subagents from a script. Costly: use it when the user asks for work at that \
    scale. `script` is the body of an async JavaScript function with no I/O; you see what it returns. It has \
    `args`, `log(text)`, `phase(title)`, `parallel(thunks)`, `pipeline(items, ...stages)` (a stage gets the last \
    result, the item and its index) and `agent(prompt, {label, schema, cwd, read_only, tools, model, agent}?)`, which \
    gives the report, an object if given a JSON schema, or null on failure.";

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    script: String,
    meta: Meta,
    args: Option<Map<String, Value>>,
    run_in_background: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Meta {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentOptions {
    #[serde(default)]
    label: String,
    phase: Option<String>,
    schema: Option<Value>,
    #[serde(default, alias = "readOnly")]
    read_only: bool,
    cwd: Option<String>,
    tools: Option<Vec<String>>,
    model: Option<String>,
    #[serde(alias = "provider")]
    agent: Option<String>,
}

struct Run {
    crew: Rc<Crew>,
    args: Value,
}

static SCRIPTS: Programs<Run> = Programs::new(Kind {
    runner: include_str!("runner.ts"),
    parameters: "{ args, agent, parallel, pipeline, phase, log, console, fetch }",
    host: "tenon:agent/workflow-host",
});

pub fn definition() -> Definition {
    define::<Args>(NAME, DESCRIPTION, false)
}

pub async fn start(call: &Scope, args: Args) -> Result<Output> {
    let Args { script, meta, args, run_in_background } = args;
    let lead = |crew: Rc<Crew>| async move {
        let program =
            SCRIPTS.add(&crew.scope, Run { crew: crew.clone(), args: args.unwrap_or_default().into() });
        program.report(crew.scope.until_cancelled(SCRIPTS.run(&program, &script)).await.flatten())
    };
    let task = Crew::launch(call, &meta.name, lead).await?;
    task.answer(call, run_in_background == Some(true)).await
}

impl exports::workflow_host::Guest for Subagents {
    async fn ready() -> Result<String> {
        SCRIPTS.ready()?;
        Ok(SCRIPTS.calling()?.state.args.to_string())
    }

    async fn run_agent(prompt: String, options: String) -> Result<String> {
        let program = SCRIPTS.calling()?;
        let AgentOptions { label, phase, schema, read_only, cwd, tools, model, agent } =
            serde_json::from_str(&options)
                .map_err(|cause| invalid(format!("the options of `agent`: {cause}")))?;
        let request = Request { label, prompt, agent, model, tools, read_only, cwd, ..Request::default() };
        let answer = match program.state.crew.run(Assignment { request, phase, schema }).await? {
            Ok(answer) => answer,
            Err(why) => program.print(&format!("{why}\n")).map(|()| Value::Null)?,
        };
        Ok(answer.to_string())
    }

    async fn print(text: String) -> Result<()> {
        SCRIPTS.calling()?.print(&text)
    }
}
