//! `codex exec --json`. It never asks, so its own sandbox is set to match the subagent's.

use serde_json::Value;
use tenon_sdk::Result;

use crate::peer::{Exchange, plain};

const UNCONFINED: &str = "danger-full-access";
/// Its commands would fail one after another, at the user's expense.
const NO_NESTING: &str = "its own sandbox cannot start, which it never can inside Tenon's. The user can set \
    `auto-approve: true` for it, to rely on Tenon's alone";

pub async fn respond(exchange: &Exchange<'_>, prompt: &str) -> Result<String> {
    let sandbox = match exchange.can_edit() {
        _ if exchange.program.auto_approve || !exchange.scope.ceiling().sandboxed => UNCONFINED,
        true => "workspace-write",
        false => "read-only",
    };
    let mut arguments = vec!["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox];
    arguments.extend(exchange.conversation.iter().flat_map(|id| ["resume", id]));
    arguments.push("-");
    let mut codex = exchange.start(&arguments).await?;
    codex.write(prompt).await?;
    codex.child.close_input().await;

    let mut answer = String::new();
    loop {
        let event = codex.receive().await?;
        let item = &event["item"];
        match (event["type"].as_str().unwrap_or_default(), item["type"].as_str().unwrap_or_default()) {
            ("thread.started", _) => exchange.remember(&event["thread_id"]).await?,
            ("item.completed", "agent_message") => answer = plain(&item["text"]),
            ("item.completed", "command_execution") if sandbox != UNCONFINED && lacks_sandbox(item) => {
                return Err(exchange.failure(NO_NESTING));
            }
            ("item.completed", "command_execution") => exchange.note(&item["type"], &item["command"]).await?,
            ("item.completed", "file_change") => exchange.note(&item["type"], &item["changes"]).await?,
            ("error", _) => exchange.note(&event["type"], &event["message"]).await?,
            ("turn.failed", _) => return Err(exchange.failure(plain(&event["error"]["message"]))),
            ("turn.completed", _) => break,
            _ => {}
        }
    }
    codex.finish().await;
    Ok(answer)
}

fn lacks_sandbox(command: &Value) -> bool {
    let output = command["aggregated_output"].as_str().unwrap_or_default();
    command["exit_code"] != 0 && ["bwrap: ", "sandbox-exec: "].iter().any(|start| output.starts_with(start))
}
