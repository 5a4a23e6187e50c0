//! A goal, the changes that it allows, and its record in the log.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::types::Item;
use tenon_sdk::{Error, Result, Scope, session_reader, session_writer};

const EVENT: &str = "goal/change";
const MAX_TEXT_CHARS: usize = 8000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Active,
    Paused,
    Blocked,
    Complete,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub id: String,
    pub revision: u32,
    pub objective: String,
    pub phase: Phase,
    pub max_goal_rounds: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<Reason>,
}

#[derive(Serialize, Deserialize)]
pub struct Reason {
    code: String,
    message: String,
}

/// What each `goal/change` holds, so that the last one alone restores the goal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub goal: Goal,
    pub rounds_started: u32,
    created_at: u64,
    /// A person typed the objective, and no step has admitted it yet. Until one does, as it would any
    /// prompt, the model may not read it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unscreened: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Model,
}

pub enum Change {
    Edit { objective: Option<(String, Author)>, max_rounds: Option<u32> },
    Pause,
    Resume,
    Complete,
    Block { code: &'static str, message: String },
}

impl Record {
    /// `None` also after `clear`, whose event holds no goal.
    pub async fn load(scope: &Scope) -> Result<Option<Self>> {
        let event = session_reader::last_event(scope, EVENT.into()).await?;
        Ok(event.and_then(|event| serde_json::from_str(&event.data).ok()))
    }

    pub async fn require(scope: &Scope) -> Result<Self> {
        Self::load(scope).await?.ok_or_else(|| Error::failed("GOAL_NOT_FOUND", "there is no goal"))
    }

    pub async fn create(
        scope: &Scope,
        objective: String,
        author: Author,
        max_goal_rounds: u32,
    ) -> Result<Self> {
        if let Some(open) = Self::load(scope).await?.filter(|last| last.goal.phase != Phase::Complete) {
            let message = format!("there is a goal already; edit, complete or clear it first.\n{open}");
            return Err(Error::failed("GOAL_ALREADY_EXISTS", message));
        }
        let last = session_reader::last_event(scope, EVENT.into()).await?;
        let goal = Goal {
            id: format!("goal-{}", last.map_or(1, |event| event.seq + 1)),
            revision: 1,
            objective: checked("an objective", objective)?,
            phase: Phase::Active,
            max_goal_rounds,
            blocked_reason: None,
        };
        let record =
            Self { goal, rounds_started: 0, created_at: now_ms(), unscreened: author == Author::Person };
        record.save(scope, "create").await.map(|()| record)
    }

    pub fn is_active(&self) -> bool {
        self.goal.phase == Phase::Active
    }

    pub fn has_rounds_left(&self) -> bool {
        self.rounds_started < self.goal.max_goal_rounds
    }

    pub async fn change(&mut self, scope: &Scope, change: Change) -> Result<()> {
        let refuse = |message: &str| Err(Error::failed("GOAL_INVALID_TRANSITION", message));
        let (operation, phase, reason) = match change {
            _ if self.goal.phase == Phase::Complete => return refuse("the goal is complete; set a new one"),
            Change::Edit { objective: None, max_rounds: None } => {
                return Err(Error::failed("INVALID_ARGS", "an edit needs `objective` or `max_goal_rounds`"));
            }
            Change::Edit { objective, max_rounds } => {
                if let Some((objective, author)) = objective {
                    self.goal.objective = checked("an objective", objective)?;
                    self.unscreened = author == Author::Person;
                }
                self.goal.max_goal_rounds = max_rounds.unwrap_or(self.goal.max_goal_rounds);
                ("edit", self.goal.phase, self.goal.blocked_reason.take())
            }
            Change::Pause | Change::Block { .. } if !self.is_active() => {
                return refuse("the goal is not active");
            }
            Change::Pause => ("pause", Phase::Paused, None),
            Change::Block { code, message } => {
                let reason = Reason { code: code.into(), message: checked("`blocked_reason`", message)? };
                ("block", Phase::Blocked, Some(reason))
            }
            Change::Resume if !self.has_rounds_left() => {
                return refuse(
                    "the goal has used all its rounds; raise its limit first, as with /goal rounds N",
                );
            }
            Change::Resume => ("resume", Phase::Active, None),
            Change::Complete => ("complete", Phase::Complete, None),
        };
        (self.goal.phase, self.goal.blocked_reason) = (phase, reason);
        self.goal.revision = self.goal.revision.saturating_add(1);
        self.save(scope, operation).await
    }

    pub async fn count_round(&mut self, scope: &Scope) -> Result<()> {
        self.rounds_started += 1;
        self.save(scope, "round").await
    }

    pub async fn admit(&mut self, scope: &Scope) -> Result<()> {
        self.unscreened = false;
        self.save(scope, "admit").await
    }

    pub async fn clear(self, scope: &Scope) -> Result<()> {
        let cleared = json!({ "id": self.goal.id, "revision": self.goal.revision.saturating_add(1) });
        log(scope, "clear", json!({ "cleared": cleared, "clearedAt": now_ms() })).await
    }

    async fn save(&self, scope: &Scope, operation: &str) -> Result<()> {
        let mut data = json!(self);
        data["updatedAt"] = now_ms().into();
        log(scope, operation, data).await
    }
}

/// As the model may read it. With `{:#}`, whole.
impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Goal { id, revision, objective, phase, max_goal_rounds, blocked_reason } = &self.goal;
        let (phase, rounds) = (json!(phase), self.rounds_started);
        let phase = phase.as_str().unwrap_or_default();
        write!(out, "{id}, revision {revision}: {phase}, {rounds} of {max_goal_rounds} rounds used.")?;
        let objective =
            if self.unscreened && !out.alternate() { "it comes with the next round" } else { objective };
        write!(out, "\nObjective: {objective}")?;
        blocked_reason.iter().try_for_each(|reason| write!(out, "\nBlocked: {}", reason.message))
    }
}

async fn log(scope: &Scope, operation: &str, mut data: serde_json::Value) -> Result<()> {
    (data["kind"], data["version"], data["operation"]) = (EVENT.into(), 1.into(), operation.into());
    session_writer::append(scope, vec![Item::event(EVENT, data)], true).await
}

fn checked(what: &str, text: String) -> Result<String> {
    if !(1..=MAX_TEXT_CHARS).contains(&text.trim().chars().count()) {
        return Err(Error::failed(
            "INVALID_ARGS",
            format!("give {what} of 1 to {MAX_TEXT_CHARS} characters"),
        ));
    }
    Ok(text.trim().to_owned())
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
