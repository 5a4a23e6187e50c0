//! One background job, from its start until the agent and the log have heard of its end.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

use tenon_sdk::serde_json::{Value, json};
use tenon_sdk::shell_processes::ShellProcess;
use tenon_sdk::text::{one_line, reminder};
use tenon_sdk::types::{Captured, Delivery, Item, Message, ShellExit, ShellSignal};
use tenon_sdk::{Changes, Result, Scope, inbox, places, scopes, session_writer, spawn_local, warn};

pub const REGISTERED: &str = "job/registered";
const LABEL_CHARS: usize = 200;
/// From `SIGTERM` to `SIGKILL`.
const GRACE_MS: u64 = 2_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Killer {
    Model,
    User,
    SessionEnd,
    /// Entering or leaving it ends the agent's sandbox.
    PlanMode,
    /// A subagent has waited too long for it.
    Patience,
}

pub struct Job {
    pub id: String,
    /// Its agent is a subagent, and stays until it has ended.
    pub is_awaited: Cell<bool>,
    label: String,
    /// The fields that both of its events have.
    facts: Value,
    started_ms: u64,
    /// Given up at the end, with all that the shell keeps for it.
    process: RefCell<Option<Rc<ShellProcess>>>,
    /// What was unread then.
    rest: RefCell<Option<Captured>>,
    killer: RefCell<Option<(Killer, Option<String>)>>,
    /// How it ended. Set once that is logged and delivered.
    outcome: RefCell<Option<String>>,
    /// Each call that waits for the end holds a copy. It reports the end, so no message need do so.
    waiters: Rc<()>,
    /// Set at once, with whether it failed by itself.
    ending: Cell<Option<bool>>,
    changes: Changes,
}

impl Job {
    pub async fn register(
        scope: &Scope,
        id: String,
        source: &str,
        mut facts: Value,
        process: ShellProcess,
    ) -> Result<Rc<Self>> {
        let (label, started_ms, process) = (one_line(source, LABEL_CHARS), now_ms(), Rc::new(process));
        for (name, value) in [("jobId", json!(id)), ("label", json!(label)), ("startedAt", json!(started_ms))]
        {
            facts[name] = value;
        }
        session_writer::append(scope, vec![Item::event(REGISTERED, &facts)], false).await?;
        let (rest, killer, outcome, waiters, ending, changes) = Default::default();
        let held = Some(process.clone()).into();
        let job = Rc::new(Self {
            id,
            is_awaited: Cell::new(false),
            label,
            facts,
            started_ms,
            process: held,
            rest,
            killer,
            outcome,
            waiters,
            ending,
            changes,
        });
        spawn_local(job.clone().settle(scope.share(), process));
        Ok(job)
    }

    async fn settle(self: Rc<Self>, scope: Scope, process: Rc<ShellProcess>) {
        let was_planning = places::is_read_only(&scope);
        let exit = process.ended().await;
        let by_plan_mode = (places::is_read_only(&scope) != was_planning).then_some((Killer::PlanMode, None));
        let killer = self.killer.take().or(by_plan_mode);
        self.ending.set(Some(killer.is_none() && exit != Ok(ShellExit::Code(0))));
        if killer.is_some() {
            // The shell may have gone politely and left the rest.
            process.kill().await.ok();
        }
        self.rest.replace(process.take(false).await.ok().flatten());
        self.process.take();

        let (status, cause, mut outcome) = match (&killer, exit) {
            (Some((Killer::Model, _)), _) => ("killed", "kill", "killed".to_owned()),
            (Some((Killer::User, _)), _) => ("killed", "kill", "killed by the user".to_owned()),
            (Some((Killer::SessionEnd, _)), _) => {
                ("killed", "teardown", "killed as its session closed".to_owned())
            }
            (Some((Killer::PlanMode, _)), _) => ("killed", "kill", "killed as plan mode changed".to_owned()),
            (Some((Killer::Patience, _)), _) => ("killed", "kill", "killed, as it took too long".to_owned()),
            (None, Ok(ShellExit::Code(code))) => ("completed", "producer", format!("exit code {code}")),
            (None, Ok(ShellExit::Signal(signal))) => {
                ("killed", "producer", format!("killed by signal {signal}"))
            }
            (None, Err(error)) => ("failed", "producer", format!("lost: {error}")),
        };
        outcome.extend(
            killer
                .iter()
                .filter_map(|(_, reason)| Some(format!(": {}", one_line(reason.as_ref()?, LABEL_CHARS)))),
        );
        let mut facts = self.facts.clone();
        let end = [("finishedAt", json!(now_ms())), ("status", json!(status)), ("cause", json!(cause))];
        for (name, value) in end.into_iter().chain([("detail", json!(outcome))]) {
            facts[name] = value;
        }
        let told = async {
            session_writer::append(&scope, vec![Item::event("job/settled", facts)], false).await?;
            self.tell(&scope, killer.map(|(killer, _)| killer), &outcome).await
        };
        if let Err(error) = told.await {
            warn!("the end of job {} was not reported: {error}", self.id);
        }
        self.outcome.replace(Some(outcome));
        self.changes.announce();
    }

    /// The message quotes none of the output, which would then speak as the user.
    async fn tell(&self, scope: &Scope, killer: Option<Killer>, outcome: &str) -> Result<()> {
        let delivery = match killer {
            None if Rc::strong_count(&self.waiters) == 1 => Delivery::Steer,
            None | Some(Killer::Model) => return Ok(()),
            Some(Killer::User | Killer::PlanMode | Killer::Patience) if self.is_awaited.get() => {
                Delivery::Steer
            }
            Some(_) => Delivery::Inject,
        };
        let has_output = self.rest.borrow().is_some() && killer != Some(Killer::SessionEnd);
        let hint = if has_output { " `job_output` has what it printed." } else { "" };
        let Self { id, label, .. } = self;
        let text = reminder(&format!("Background job {id} ({label}) has ended: {outcome}.{hint}"));
        inbox::deliver(scope, Message::user("job", text), delivery).await
    }

    pub fn is_running(&self) -> bool {
        self.outcome.borrow().is_none()
    }

    pub fn has_failed(&self) -> bool {
        self.ending.get() == Some(true)
    }

    /// Returns at the end of the job, or after `milliseconds`.
    pub async fn wait(&self, scope: &Scope, milliseconds: u64) -> Result<()> {
        let _waiting = self.waiters.clone();
        if scope.within(milliseconds, self.settled()).await?.is_none() && self.ending.get().is_some() {
            self.settled().await;
        }
        Ok(())
    }

    pub async fn settled(&self) {
        self.changes.until(|| (!self.is_running()).then_some(())).await;
    }

    /// What it has printed since the last time.
    pub async fn take_output(&self) -> Result<Option<Captured>> {
        let process = self.process.borrow().clone().filter(|_| self.ending.get().is_none());
        match process {
            Some(process) => process.take(false).await,
            None => {
                self.settled().await;
                Ok(self.rest.take())
            }
        }
    }

    /// Returns once all that the job started is dead.
    pub async fn kill(&self, killer: Killer, reason: Option<String>) -> Result<()> {
        let process = self.process.borrow().clone().filter(|_| self.ending.get().is_none());
        if let Some(process) = process {
            self.killer.borrow_mut().get_or_insert((killer, reason));
            // A process that is exiting has only a moment in all.
            if killer != Killer::SessionEnd {
                process.signal(ShellSignal::Terminate).await?;
                // Under its own scope, so that a cancel leaves no job half killed.
                scopes::own().within(GRACE_MS, self.settled()).await?;
            }
            process.kill().await?;
        }
        self.settled().await;
        Ok(())
    }

    pub fn status(&self) -> String {
        match &*self.outcome.borrow() {
            Some(outcome) => format!("ended, {outcome}"),
            None => format!("running for {} s", now_ms().saturating_sub(self.started_ms) / 1000),
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} [{}] {}", self.id, self.status(), self.label)
    }
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
