//! `codex exec --json`. It never asks, so its own sandbox is set to match the subagent's.

use tenon_sdk::Result;

use crate::exchange::{Exchange, plain};

const UNCONFINED: &str = "danger-full-access";
const NO_NESTING: &str = "its own sandbox cannot start, which it never can inside Tenon's. The user can set \
    `auto-approve: true` for it, to rely on Tenon's alone";

pub async fn respond(exchange: &Exchange<'_>, prompt: &str) -> Result<String> {
    let sandbox = match exchange.can_edit() {
        _ if exchange.program.auto_approve || !exchange.scope.ceiling().sandboxed => UNCONFINED,
        true => "workspace-write",
        false => "read-only",
    };
    if sandbox != UNCONFINED {
        try_sandbox(exchange).await?;
    }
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

/// Codex tells only its model when a command could not be confined, and would go on at the user's expense.
async fn try_sandbox(exchange: &Exchange<'_>) -> Result<()> {
    let ending = exchange.start(&["sandbox", "--", "true"]).await?.receive().await;
    match ending.map_err(|error| error.to_string()) {
        Err(said) if said.contains("bwrap: ") || said.contains("sandbox-exec: ") => {
            Err(exchange.failure(NO_NESTING))
        }
        _ => Ok(()),
    }
}
