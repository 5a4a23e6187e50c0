//! The `exit_plan_mode` tool.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::plan_review::{self, Verdict};
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool};

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    plan: String,
}

pub struct ExitPlanMode;

impl Tool for ExitPlanMode {
    const NAME: &str = "exit_plan_mode";
    const DESCRIPTION: &str = "In plan mode: submits your Markdown plan for approval.";
    type Args = Args;

    async fn run(scope: &Scope, Args { plan }: Args) -> Result<Output> {
        let Verdict { approved, remarks } = plan_review::submit(scope, plan).await.map_err(with_advice)?;
        let outcome = match (approved, &remarks) {
            (true, _) => "The user approved the plan, and plan mode is off. Carry it out.",
            (false, Some(_)) => "The user did not approve the plan. Revise it and submit it again.",
            (false, None) => "The user did not approve the plan. End your turn by asking what should change.",
        };
        let remarks = remarks.map(|words| format!("\nThey said: {words}")).unwrap_or_default();
        Ok(Output::text(format!("{outcome}{remarks}")))
    }
}

fn with_advice(error: Error) -> Error {
    match error.code() {
        "NOBODY_ATTENDS" | "UNAVAILABLE" => Error::failed(
            "NOBODY_ATTENDS",
            "nobody is there to approve it, so plan mode stays on. End your turn with the whole plan as \
             your answer; the user can then leave plan mode with /plan off",
        ),
        "DISMISSED" => Error::failed("DISMISSED", format!("{error}, so plan mode stays on. End your turn")),
        _ => error,
    }
}
