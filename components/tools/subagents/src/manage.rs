//! `send_message`, `interrupt_agent` and `list_agents`.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_common::ceilings::covers;
use tenon_common::schemas::define;
use tenon_sdk::types::{Definition, Output};
use tenon_sdk::{Error, Result, Scope, agents, session_reader};

use crate::roster::{self, Roster, Seat};
use crate::subagent::{self, Subagent};
use crate::{delegate, invalid, report};

pub const SEND: &str = "send_message";
pub const INTERRUPT: &str = "interrupt_agent";
pub const LIST: &str = "list_agents";
const PARENT: &str = "parent";

#[derive(Deserialize, JsonSchema)]
pub struct SendArgs {
    agent_id: String,
    message: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct InterruptArgs {
    agent_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListArgs {
    scope: Option<Reach>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reach {
    Children,
    Descendants,
}

pub fn definitions() -> Vec<Definition> {
    let send = "Steers a running subagent, or gives a finished one more to do with its context intact. \
        A subagent can write to \"parent\".";
    vec![
        define::<SendArgs>(SEND, send, false),
        define::<InterruptArgs>(INTERRUPT, "Stops a subagent or workflow.", false),
        define::<ListArgs>(LIST, "Lists your subagents and their states.", true),
    ]
}

pub async fn send(call: &Scope, SendArgs { agent_id: id, message }: SendArgs) -> Result<Output> {
    if message.trim().is_empty() {
        return Err(invalid("the message is empty"));
    }
    if id == PARENT {
        let own = session_reader::current(call).await?.session;
        agents::tell_parent(call, report::from_agent("subagent-message", &own, "", &message)).await?;
        return Ok(Output::text("Sent. Go on with your task."));
    }
    if let Some(task) = roster::of(call).await?.find(&id) {
        if !covers(&call.ceiling(), &task.scope.ceiling()) {
            return Err(Error::Denied(format!(
                "{id} can do more than you can now, so you cannot direct it. Interrupt it, then send again"
            )));
        }
        if let Some(received) = task.tell(message.clone()).await {
            return received.map(|()| Output::text(format!("{id} gets it at its next step.")));
        }
    }
    let seat = Seat::reserve(call, "subagent").await?;
    let subagent = Subagent::resume(call, id).await?;
    let task = delegate::set_to_work(seat, subagent, subagent::from_parent(message), "resume").await?;
    task.answer(call, true).await
}

pub async fn interrupt(call: &Scope, InterruptArgs { agent_id: id }: InterruptArgs) -> Result<Output> {
    let task = roster::of(call).await?.find(&id).ok_or_else(|| {
        Error::failed("NOT_FOUND", format!("{id:?} is not running; `list_agents` shows what is"))
    })?;
    Ok(Output::text(task.stop("its parent interrupted it", None).await.text))
}

pub async fn list(call: &Scope, ListArgs { scope: reach }: ListArgs) -> Result<Output> {
    Ok(Output::text(listing(&*roster::of(call).await?, reach == Some(Reach::Descendants))))
}

pub fn listing(roster: &Roster, with_descendants: bool) -> String {
    let lines = lines(roster, with_descendants);
    if lines.is_empty() { "No subagents.".into() } else { lines.join("\n") }
}

fn lines(roster: &Roster, with_descendants: bool) -> Vec<String> {
    let mut all = Vec::new();
    for member in roster.ended.borrow().iter() {
        all.push(format!("{}  {}  {}", member.child_id, member.status.unwrap_or("ended"), member.label));
    }
    for task in roster.running.borrow().iter() {
        all.push(format!("{}  running  {}", task.id, task.label));
        if let Some(inner) = roster::at(task.scope.place()).filter(|_| with_descendants) {
            all.extend(lines(&inner, true).iter().map(|line| format!("  {line}")));
        }
    }
    all
}
