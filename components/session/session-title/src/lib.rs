//! Has the model name a session.

use serde_json::json;
use tenon_log::summary::{TITLE_EVENT, title};
use tenon_sdk::types::{Aside, Block, Item, Message, Outcome, SurfaceRange};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, exports, llm_aside, session_reader, session_writer};

const INSTRUCTION: &str = "Name the task below in at most eight words, in its own language. \
                           Do not do the task. Answer with the name alone.";
const MAX_TASK_CHARACTERS: usize = 2_000;
/// Leaves room for a model that thinks first.
const MAX_TOKENS: u32 = 2_048;

struct Titles;

// Late, so that it runs only when no other listener keeps the turn going.
tenon_sdk::plugin!(Titles, exports: [turn_stopping], priority: 1000);

impl Plugin for Titles {
    type Config = NoConfig;
}

impl exports::turn_stopping::Guest for Titles {
    async fn stopping(scope: &Scope) -> Result<Option<Message>> {
        if let Err(error) = name_session(scope).await {
            tenon_sdk::debug!("the session keeps its plain title: {error}");
        }
        Ok(None)
    }
}

async fn name_session(scope: &Scope) -> Result<()> {
    let head = session_reader::current(scope).await?;
    if head.position.turn > 1 || session_reader::last_event(scope, TITLE_EVENT.into()).await?.is_some() {
        return Ok(());
    }
    let Some(task) = session_reader::last_message(scope, "user".into()).await? else { return Ok(()) };
    let task: String = task.text().chars().take(MAX_TASK_CHARACTERS).collect();
    let aside = Aside {
        purpose: "title".into(),
        surface: SurfaceRange { length: 0, ..head.surface },
        messages: vec![Message::user("title-request", format!("{INSTRUCTION}\n\n{task}"))],
        max_tokens: Some(MAX_TOKENS),
    };
    let answer: String = match llm_aside::ask(scope, aside).await? {
        Outcome::Replied(reply) => reply.content.iter().filter_map(Block::as_text).collect(),
        Outcome::Failed(failed) => return Err(Error::failed(failed.failure.code, failed.failure.message)),
    };
    let name = title(answer.trim().trim_matches('"'));
    if name.is_empty() {
        return Ok(());
    }
    let titled = Item::event(TITLE_EVENT, json!({ "title": name, "source": { "kind": "model" } }));
    session_writer::append(scope, vec![titled], false).await
}
