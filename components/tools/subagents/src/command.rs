//! `/agents`, for a person to see and stop what was delegated.

use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::Delivery;
use tenon_sdk::{Error, Result, Scope, session_reader};

use crate::{manage, roster};

pub const NAME: &str = "agents";
pub const SUMMARY: &str = "List subagents and workflows; `stop ID` or `stop all` ends them";

pub async fn run(scope: &Scope, arguments: &str) -> Result<String> {
    let roster = roster::of(scope).await?;
    let tasks = match arguments.split_whitespace().collect::<Vec<_>>()[..] {
        [] => return Ok(manage::listing(&roster, true)),
        ["stop", "all"] => roster.running.borrow().clone(),
        ["stop", id] => vec![roster.find(id).ok_or_else(|| {
            Error::failed("NOT_FOUND", format!("{id:?} is not running; /agents lists what is"))
        })?],
        _ => return Err(Error::failed("USAGE", "use /agents, /agents stop ID or /agents stop all")),
    };
    // The model is not woken to start over, unless a goal waits for this very report.
    let (delivery, remark) = match !tasks.is_empty() && has_active_goal(scope).await? {
        true => (Delivery::Steer, " The goal goes on; /goal pause stops it."),
        false => (Delivery::Inject, ""),
    };
    join_all(tasks.iter().map(|task| task.stop("the user stopped it", Some(delivery)))).await;
    Ok(format!("Stopped {}.{remark}", tasks.len()))
}

async fn has_active_goal(scope: &Scope) -> Result<bool> {
    let change = session_reader::last_event(scope, "goal/change".into()).await?;
    let change = change.and_then(|event| serde_json::from_str::<serde_json::Value>(&event.data).ok());
    Ok(change.is_some_and(|change| change["goal"]["phase"] == "active"))
}
