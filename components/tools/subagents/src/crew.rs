//! The subagents of one workflow: so many at once, each run to its end and then closed.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_common::schemas::is_costly;
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::mpsc;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::{Definition, Message, Output, ToolSchema, TurnEnd};
use tenon_sdk::{Error, PerAgent, Result, Scope, agent_tools};
use uuid::Uuid;

use crate::report::Report;
use crate::roster::Seat;
use crate::subagent::{self, Request, Subagent};
use crate::task::{Order, Orders, Task, note};
use crate::{config, invalid};

pub const STRUCTURED_OUTPUT: &str = "structured_output";
const MAX_AGENTS: u32 = 1000;
const MAX_SCHEMA_BYTES: usize = 8192;
const STRUCTURED_BRIEFING: &str =
    "Give your result by calling `structured_output`. Nothing else that you say is read.";

/// For each subagent that owes a structured result, the last that it gave.
static OUTPUTS: PerAgent<Option<Value>> = PerAgent::new();

pub struct Crew {
    pub scope: Scope,
    id: String,
    size: usize,
    /// One token for each subagent that may start now.
    free: Mutex<mpsc::UnboundedReceiver<()>>,
    release: mpsc::UnboundedSender<()>,
    started: Cell<u32>,
}

pub struct Assignment {
    pub request: Request,
    pub phase: Option<String>,
    pub schema: Option<Value>,
}

/// The inner error says how the subagent failed. The outer is a mistake of whoever asked.
pub type Answer = Result<std::result::Result<Value, String>>;

impl Crew {
    /// Runs `lead` as a task of the call's agent. When it ends or is stopped, so are its subagents.
    /// It must return once the crew's scope is cancelled.
    pub async fn launch<Work: Future<Output = Result<String>> + 'static>(
        call: &Scope,
        name: &str,
        lead: impl FnOnce(Rc<Self>) -> Work + 'static,
    ) -> Result<Rc<Task>> {
        subagent::check_depth(call).await?;
        let seat = Seat::reserve(call, "workflow").await?;
        let (scope, canceller) = seat.scope.nest();
        let (id, name) = (format!("workflow-{}", Uuid::new_v4()), subagent::label_of(name));
        let (size, (release, free)) = (config().max_active, mpsc::unbounded());
        (0..size).for_each(|_| _ = release.unbounded_send(()));
        let (free, started) = (Mutex::new(free), Cell::new(0));
        let crew = Rc::new(Self { scope: scope.share(), id: id.clone(), size, free, release, started });

        Task::spawn(seat, (id, name.clone()), scope, |orders| async move {
            note(&crew.scope, "tool-workflow/run-start", json!({ "runId": crew.id, "name": name })).await;
            let report = match select(pin!(lead(crew.clone())), pin!(until_stopped(orders))).await {
                Either::Left((outcome, _)) => outcome.map_or_else(Report::from, Report::completed),
                Either::Right((reason, lead)) => {
                    canceller.cancel();
                    lead.await.ok();
                    Report::of_turn(TurnEnd::Aborted(reason), None)
                }
            };
            canceller.cancel();
            crew.free.lock().await.by_ref().take(crew.size).count().await;
            let ended = json!({ "runId": crew.id, "stopReason": report.status });
            note(&crew.scope, "tool-workflow/run-end", ended).await;
            report
        })
        .await
    }

    pub async fn run(&self, assignment: Assignment) -> Answer {
        assignment.schema.as_ref().map(check_schema).transpose()?;
        let seq = self.started.get() + 1;
        if seq > MAX_AGENTS {
            return Err(Error::failed("TOO_MANY_AGENTS", format!("a workflow may run {MAX_AGENTS} agents")));
        }
        self.started.set(seq);
        self.scope.until_cancelled(async { self.free.lock().await.next().await }).await?;
        let _turn = Release(&self.release);

        let Assignment { request, phase, schema } = assignment;
        let (subagent, task) =
            Subagent::start(&self.scope, Request { structured: schema.is_some(), ..request }).await?;
        let (id, label) = (subagent.id.clone(), subagent.label.clone());
        let event = json!({ "runId": self.id, "seq": seq, "label": label, "phase": phase, "childId": id });
        note(&self.scope, "tool-workflow/agent-start", event).await;
        let answer = self.scope.until_cancelled(hear(&subagent, task, schema)).await.flatten();
        OUTPUTS.remove(&subagent.scope);
        subagent.close().await;
        let outcome = match answer {
            Ok(Ok(_)) => "completed",
            _ if self.scope.is_cancelled() => "cancelled",
            _ => "failed",
        };
        let event = json!({ "runId": self.id, "seq": seq, "childId": id, "outcome": outcome });
        note(&self.scope, "tool-workflow/agent-end", event).await;
        Ok(answer?.map_err(|why| format!("Agent {label:?} ({id}) gave no result. {why}")))
    }
}

async fn hear(subagent: &Subagent, task: Message, schema: Option<Value>) -> Answer {
    let (_silent, mut orders) = mpsc::unbounded();
    let Some(schema) = schema else {
        let report = subagent.work(task, &mut orders).await;
        return Ok(if report.is_completed() { Ok(report.text.into()) } else { Err(report.text) });
    };
    let description = "Gives the result of your task.".into();
    let schema = ToolSchema { name: STRUCTURED_OUTPUT.into(), description, parameters: schema.to_string() };
    let _tool = agent_tools::register(&subagent.scope, Definition { schema, concurrent: false })
        .await
        .map_err(|error| invalid(format!("`schema` cannot be used: {error}")))?;

    OUTPUTS.insert(&subagent.scope, None);
    let task = subagent::from_parent(format!("{}\n\n{STRUCTURED_BRIEFING}", task.text()));
    let mut report = subagent.work(task, &mut orders).await;
    if report.is_completed() && OUTPUTS.get(&subagent.scope).flatten().is_none() {
        report = subagent.work(subagent::from_parent(STRUCTURED_BRIEFING.into()), &mut orders).await;
    }
    Ok(OUTPUTS.get(&subagent.scope).flatten().ok_or_else(|| match report.is_completed() {
        true => format!("It never called `{STRUCTURED_OUTPUT}`."),
        false => report.text,
    }))
}

/// The tools of every agent are checked in one plugin, which a costly schema could hold up.
fn check_schema(schema: &Value) -> Result<()> {
    if schema["type"] != "object" || is_costly(&schema.to_string(), MAX_SCHEMA_BYTES) {
        return Err(invalid(format!(
            "`schema` must have \"type\": \"object\", no references or patterns, and {MAX_SCHEMA_BYTES} bytes at most"
        )));
    }
    Ok(())
}

struct Release<'a>(&'a mpsc::UnboundedSender<()>);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.unbounded_send(()).ok();
    }
}

async fn until_stopped(mut orders: Orders) -> String {
    loop {
        match orders.next().await {
            Some(Order::Tell(_, receipt)) => _ = receipt.send(Err(invalid("a workflow takes no messages"))),
            Some(Order::Stop(reason)) => return reason,
            None => return "nobody waits for it".into(),
        }
    }
}

/// The pipeline has checked `value` against the schema.
pub fn take_output(scope: &Scope, value: Value) -> Result<Output> {
    if OUTPUTS.get(scope).is_none() {
        return Err(invalid("this tool is your parent's; just say your answer"));
    }
    OUTPUTS.insert(scope, Some(value));
    Ok(Output::text("Recorded. End your turn now."))
}
