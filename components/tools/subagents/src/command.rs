//! `/agents`, for a person to see and stop what was delegated.

use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::Delivery;
use tenon_sdk::{Error, Result, Scope};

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
    // The model learns of it with the person's next message, and is not woken to start over.
    join_all(tasks.iter().map(|task| task.stop("the user stopped it", Some(Delivery::Inject)))).await;
    Ok(format!("Stopped {}.", tasks.len()))
}
