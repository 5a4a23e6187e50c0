//! Provides a service of its own, `acme:tally/counters`, and a tool that reads the counters.

use std::collections::BTreeMap;

use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, State, Tool};

tenon_sdk::wit_bindgen::generate!({
    path: [".sdk/wit/deps/kernel", "wit"],
    world: "acme:tally/provider",
    runtime_path: "tenon_sdk::wit_bindgen::rt",
    with: { "tenon:kernel/types@0.1.0": tenon_sdk::kernel_types },
});

static TOTALS: State<BTreeMap<String, u64>> = State::new(BTreeMap::new());

struct Tally;

impl exports::acme::tally::counters::Guest for Tally {
    async fn add(name: String, amount: u32) -> Result<u64> {
        Ok(TOTALS.with(|totals| {
            let total = totals.entry(name).or_default();
            *total += u64::from(amount);
            *total
        }))
    }
}

export!(Tally);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {}

impl Tool for Tally {
    const NAME: &str = "totals";
    const DESCRIPTION: &str = "Lists the counters.";
    type Args = Args;

    async fn run(_scope: &Scope, _: Args) -> Result<Output> {
        Ok(Output::text(serde_json::json!(TOTALS.get()).to_string()))
    }
}

tenon_sdk::plugin!(tools: [Tally]);
