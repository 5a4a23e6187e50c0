//! Tells an agent whose process died that the reports which it was promised will not come.

use serde_json::{Value, json};
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Delivery, Message};
use tenon_sdk::{Result, Scope, inbox, session_reader};

use crate::task::note;

const EVENT: &str = "subagent/outstanding";
const NOTICE: &str = "Tenon ended while subagents or workflows of yours were at work, so \
    their reports will not come. What they had changed stays. `send_message` takes a subagent up where it \
    was.";

/// Call it when the first report becomes due, and when the last work has ended.
pub async fn record(scope: &Scope, is_outstanding: bool) {
    note(scope, EVENT, json!({ "outstanding": is_outstanding })).await;
}

pub async fn tell_of_loss(scope: &Scope) -> Result<()> {
    let logged = session_reader::last_event(scope, EVENT.into()).await?;
    let logged: Value = logged.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
    if logged["outstanding"] == true {
        inbox::deliver(scope, Message::user("subagents-lost", reminder(NOTICE)), Delivery::Inject).await?;
        record(scope, false).await;
    }
    Ok(())
}
