//! A session's schedules, and their record in its log.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::types::Item;
use tenon_sdk::{Error, Result, Scope, session_reader, session_writer};

use crate::rule::Rule;

const EVENT: &str = "schedule/change";
const MAX_SCHEDULES: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub id: String,
    pub title: String,
    pub prompt: String,
    pub rule: Rule,
    pub due_at: i64,
}

/// Each `schedule/change` holds all of it, so that the last one alone restores it.
#[derive(Default, Serialize, Deserialize)]
pub struct Book {
    /// A fork or an import has another id, and does not fire its source's schedules a second time.
    session: String,
    created: u32,
    pub schedules: Vec<Schedule>,
}

impl Book {
    pub async fn load(scope: &Scope) -> Result<Self> {
        let event = session_reader::last_event(scope, EVENT.into()).await?;
        let Some(logged) = event.and_then(|event| serde_json::from_str::<Self>(&event.data).ok()) else {
            return Ok(Self::default());
        };
        let is_own = logged.session == session_reader::current(scope).await?.session;
        Ok(if is_own { logged } else { Self { created: logged.created, ..Self::default() } })
    }

    pub async fn save(&mut self, scope: &Scope, operation: &str, id: &str) -> Result<()> {
        self.session = session_reader::current(scope).await?.session;
        let mut data = json!(self);
        (data["version"], data["operation"], data["id"]) = (1.into(), operation.into(), id.into());
        session_writer::append(scope, vec![Item::event(EVENT, data)], true).await
    }

    pub fn new_id(&mut self) -> Result<String> {
        if self.schedules.len() >= MAX_SCHEDULES {
            let message = format!("a session has {MAX_SCHEDULES} schedules at most; delete one first");
            return Err(Error::failed("TOO_MANY_SCHEDULES", message));
        }
        self.created = self.created.wrapping_add(1);
        Ok(format!("schedule-{}", self.created))
    }

    pub fn position(&self, id: &str) -> Result<usize> {
        self.schedules.iter().position(|schedule| schedule.id == id).ok_or_else(|| {
            Error::failed("SCHEDULE_NOT_FOUND", format!("there is no schedule {id:?}.\n{self}"))
        })
    }

    pub async fn delete(&mut self, scope: &Scope, id: &str) -> Result<String> {
        self.schedules.remove(self.position(id)?);
        self.save(scope, "delete", id).await.map(|()| format!("Deleted {id}."))
    }
}

impl Schedule {
    pub fn due(&self) -> Timestamp {
        Timestamp::from_millisecond(self.due_at).unwrap_or(Timestamp::MAX)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { id, title, prompt, rule, .. } = self;
        write!(
            out,
            "{id} {title:?}: next at {}\n  rule: {}\n  prompt: {prompt}",
            rule.show(self.due()),
            json!(rule)
        )
    }
}

impl fmt::Display for Book {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "It is {:.0}.", Timestamp::now())?;
        if self.schedules.is_empty() {
            return write!(out, " Nothing is scheduled.");
        }
        self.schedules.iter().try_for_each(|schedule| write!(out, "\n{schedule}"))
    }
}
