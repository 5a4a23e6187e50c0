//! Consumes the service `acme:tally/counters`, which the example `provider` provides.

use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, Tool};

tenon_sdk::wit_bindgen::generate!({
    path: [".sdk/wit/deps/kernel", "wit"],
    world: "acme:tally/consumer",
    runtime_path: "tenon_sdk::wit_bindgen::rt",
    with: { "tenon:kernel/types@0.1.0": tenon_sdk::kernel_types },
});

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    choice: String,
}

struct Vote;

impl Tool for Vote {
    const NAME: &str = "vote";
    const DESCRIPTION: &str = "Casts one vote.";
    type Args = Args;

    async fn run(_scope: &Scope, args: Args) -> Result<Output> {
        let total = acme::tally::counters::add(args.choice, 1).await?;
        Ok(Output::text(format!("{total} so far")))
    }
}

tenon_sdk::plugin!(tools: [Vote]);
