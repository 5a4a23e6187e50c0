//! Tells the model of the mode in a message, so that the system prompt and the tools stay as they are.

use tenon_sdk::text::reminder;
use tenon_sdk::types::Message;
use tenon_sdk::{Result, Scope, places, session_reader};

use crate::mode::Mode;

const SOURCE_KIND: &str = "plan-mode";

const PLANNING: &str = "Plan mode is on. Read, search and run commands that change nothing; every write \
    outside $TMPDIR fails, and no permission can be asked for. Settle real choices with ask_user_question. \
    Then give exit_plan_mode a complete plan: what will change, where, and how you will check it. Only the \
    user can end plan mode.";
const HELPING: &str = "The agent that you work for is in plan mode. Every write outside $TMPDIR fails, and \
    no permission can be asked for. Report what you find and what you would change.";
const OVER: &str = "Plan mode is off, and your usual permissions apply.";

/// `None` if the conversation says how things stand already.
pub async fn news(scope: &Scope, mode: &Mode) -> Result<Option<Message>> {
    let state = match (mode.is_active(), places::is_read_only(scope)) {
        (true, _) => PLANNING,
        (false, true) => HELPING,
        (false, false) if mode.has_come_up.get() => OVER,
        (false, false) => return Ok(None),
    };
    mode.has_come_up.set(true);
    let text = reminder(state);
    let told = session_reader::last_message(scope, SOURCE_KIND.into()).await?;
    let is_news = told.map_or(state != OVER, |told| told.text() != text);
    Ok(is_news.then(|| Message::user(SOURCE_KIND, text)))
}
