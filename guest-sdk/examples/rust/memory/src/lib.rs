//! A memory provider: the model saves facts with a tool, and each later session opens with them.

use tenon_sdk::store::{self, Access};
use tenon_sdk::types::{Message, Output, Position};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, Tool, exports, pre_step};

const JOURNAL: &str = "facts";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// One sentence.
    fact: String,
}

struct Remember;

impl Tool for Remember {
    const NAME: &str = "remember";
    const DESCRIPTION: &str = "Saves a fact for later sessions.";
    type Args = Args;

    async fn run(_scope: &Scope, args: Args) -> Result<Output> {
        let journal = match store::open_journal(JOURNAL.into(), Access::Append).await {
            Err(error) if error.code() == "NOT_FOUND" => {
                store::open_journal(JOURNAL.into(), Access::Create).await
            }
            opened => opened,
        };
        journal?.append(format!("- {}\n", args.fact)).await?;
        Ok(Output::text("Saved."))
    }
}

async fn recall() -> Result<String> {
    let journal = match store::open_journal(JOURNAL.into(), Access::Read).await {
        Err(error) if error.code() == "NOT_FOUND" => return Ok(String::new()),
        opened => opened?,
    };
    let mut facts = String::new();
    while let Some(text) = journal.read().await? {
        facts += &text;
    }
    Ok(facts)
}

struct Memory;

impl Plugin for Memory {
    type Config = NoConfig;
}

impl exports::pre_step::Guest for Memory {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        if (position.turn, position.step) == (1, 1) {
            let facts = recall().await?;
            if !facts.is_empty() {
                messages.insert(0, Message::user("memory", format!("From earlier sessions:\n{facts}")));
            }
        }
        pre_step::admit(scope, position, messages).await
    }
}

tenon_sdk::plugin!(Memory, exports: [pre_step], tools: [Remember]);
