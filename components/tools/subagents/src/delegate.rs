//! `subagent` and `subagent_fork`.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tenon_common::schemas::define;
use tenon_sdk::types::{Definition, Message, Output};
use tenon_sdk::{Result, Scope};

use crate::config::Config;
use crate::roster::Seat;
use crate::subagent::{Request, Subagent};
use crate::task::{Task, note};

pub const FRESH: &str = "subagent";
pub const FORK: &str = "subagent_fork";

const FRESH_DESCRIPTION: &str = "Hands a task to a new agent, to work in parallel or keep a long search out of \
    your context. It shares your files but not this conversation, so say all it needs and what to report. \
    Returns its id at once; its report comes later as a message.";
const FORK_DESCRIPTION: &str = "As `subagent`, but the new agent starts with a copy of this conversation.";

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// 3 to 5 words, for the user.
    description: String,
    prompt: String,
    /// False waits, and returns the report.
    run_in_background: Option<bool>,
    cwd: Option<String>,
    read_only: Option<bool>,
    /// Only these of your tools.
    tools: Option<Vec<String>>,
    /// Yours by default.
    model: Option<String>,
    /// Only a name that you were told of.
    agent: Option<String>,
}

/// A fork is offered nothing that would cost it the provider's cache of the conversation.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct ForkArgs {
    description: String,
    prompt: String,
    run_in_background: Option<bool>,
    cwd: Option<String>,
}

pub fn definitions(config: &Config) -> Vec<Definition> {
    let mut description = FRESH_DESCRIPTION.to_owned();
    for (name, role) in &config.agents {
        description += &format!("\nagent {name:?}: {}", role.summary.trim());
    }
    if !config.models.is_empty() {
        description += &format!("\nOther models: {}", config.models.join(", "));
    }
    vec![define::<Args>(FRESH, &description, true), define::<ForkArgs>(FORK, FORK_DESCRIPTION, true)]
}

pub async fn start(call: &Scope, args: Args, forked: bool) -> Result<Output> {
    let Args { description: label, prompt, run_in_background, cwd, read_only, tools, model, agent } = args;
    let request = Request {
        label,
        prompt,
        forked,
        agent,
        model,
        tools,
        cwd,
        read_only: read_only == Some(true),
        structured: false,
    };
    let seat = Seat::reserve(call, "subagent").await?;
    let (subagent, task) = Subagent::start(call, request).await?;
    let task = set_to_work(seat, subagent, task, if forked { "fork" } else { "fresh" }).await?;
    task.answer(call, run_in_background != Some(false)).await
}

pub async fn set_to_work(seat: Seat, subagent: Subagent, task: Message, mode: &str) -> Result<Rc<Task>> {
    seat.catalog(&subagent, mode).await;
    let (parent, name) = (seat.scope.share(), (subagent.id.clone(), subagent.label.clone()));
    Task::spawn(seat, name, subagent.scope.share(), |mut orders| async move {
        let report = subagent.work(task, &mut orders).await;
        drop(orders);
        let settled = json!({ "childId": subagent.id, "stopReason": report.status });
        subagent.close().await;
        note(&parent, "subagent/settled", settled).await;
        report
    })
    .await
}
