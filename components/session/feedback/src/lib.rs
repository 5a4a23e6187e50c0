//! The command `/feedback`, which records what the user thinks of a session.

use tenon_sdk::serde_json::json;
use tenon_sdk::types::Item;
use tenon_sdk::{
    Error, NoConfig, Plugin, Result, Scope, command_registry, exports, keep, plugins, session_writer,
};

const USAGE: &str = "/feedback [+|-] TEXT";
const MAX_CHARS: usize = 8000;

struct Feedback;

tenon_sdk::plugin!(Feedback, exports: [command]);

impl Plugin for Feedback {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        let summary = format!("Note in the log how it went. {USAGE}");
        command_registry::register_anytime("feedback".into(), summary).await.map(keep)
    }
}

impl exports::command::Guest for Feedback {
    async fn run(_: &plugins::Plugin, scope: &Scope, _: String, arguments: String) -> Result<String> {
        if !(1..=MAX_CHARS).contains(&arguments.chars().count()) {
            return Err(Error::failed("USAGE", format!("use {USAGE}, with up to {MAX_CHARS} characters")));
        }
        let data = match arguments.split_once(char::is_whitespace).unwrap_or((&arguments, "")) {
            ("+", text) => json!({ "category": "positive", "text": text.trim() }),
            ("-", text) => json!({ "category": "negative", "text": text.trim() }),
            _ => json!({ "text": arguments }),
        };
        session_writer::append(scope, vec![Item::event("feedback/record", data)], true).await?;
        Ok("Noted in this session's log. The model does not see it.".into())
    }
}
