use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, Tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// Whom to greet.
    name: String,
}

struct Greet;

impl Tool for Greet {
    const NAME: &str = "greet";
    const DESCRIPTION: &str = "Greets someone by name.";
    type Args = Args;

    async fn run(_scope: &Scope, args: Args) -> Result<Output> {
        Ok(Output::text(format!("Hello, {}!", args.name)))
    }
}

tenon_sdk::plugin!(tools: [Greet]);
