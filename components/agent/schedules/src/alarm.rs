//! Delivers one agent's prompts as they fall due.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::scopes::Canceller;
use tenon_sdk::serde_json::json;
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Delivery, Message};
use tenon_sdk::{Result, Scope, inbox, spawn_local, timers};

use crate::book::{Book, Schedule};

const SOURCE_KIND: &str = "schedule";
/// Timers stand still while the machine sleeps, so the clock is read again this often.
const LONGEST_SLEEP_MS: i64 = 30_000;

pub struct Alarm {
    agent: Scope,
    /// Held from reading the book to logging its change.
    pub book_lock: Mutex<()>,
    /// Replacing it ends the wait that was set before.
    waiting: Cell<Option<Canceller>>,
    /// Schedules whose last prompt may still wait or run. A slow turn must not let them pile up.
    unfinished: RefCell<BTreeSet<String>>,
}

impl Alarm {
    pub fn new(agent: &Scope) -> Rc<Self> {
        let (book_lock, waiting, unfinished) = Default::default();
        Rc::new(Self { agent: agent.share(), book_lock, waiting, unfinished })
    }

    pub fn set(self: &Rc<Self>, book: &Book) {
        let Some(due) = book.schedules.iter().map(Schedule::due).min() else { return self.stop() };
        let (alarm, (wait, canceller)) = (self.clone(), self.agent.cancellable());
        self.waiting.set(Some(canceller));
        spawn_local(async move {
            let mut pause_ms = 0;
            while timers::sleep(&wait, pause_ms).await.is_ok() {
                let left_ms = due.as_millisecond() - Timestamp::now().as_millisecond();
                pause_ms = left_ms.clamp(0, LONGEST_SLEEP_MS) as u64;
                if left_ms <= 0
                    && let Err(error) = alarm.ring().await
                {
                    tenon_sdk::warn!("a scheduled prompt is late, and will be tried again: {error}");
                    pause_ms = LONGEST_SLEEP_MS as u64;
                }
            }
        });
    }

    pub fn stop(&self) {
        self.waiting.take();
    }

    pub fn caught_up(&self) {
        self.unfinished.take();
    }

    /// Delivery comes before its record, so a crash between them repeats a prompt and loses none.
    async fn ring(self: &Rc<Self>) -> Result<()> {
        let _exclusive = self.book_lock.lock().await;
        let (mut book, now) = (Book::load(&self.agent).await?, Timestamp::now());
        book.schedules.sort_by_key(|schedule| schedule.due_at);
        if let Some(schedule) = book.schedules.first_mut().filter(|schedule| schedule.due() <= now) {
            let id = schedule.id.clone();
            let following = schedule.rule.following(schedule.due(), now);
            let is_skipped = following.is_some() && self.unfinished.borrow().contains(&id);
            if !is_skipped {
                inbox::deliver(&self.agent, prompt(schedule, now), Delivery::FollowUp).await?;
                self.unfinished.borrow_mut().insert(id.clone());
            }
            match following {
                Some(next) => schedule.due_at = next.as_millisecond(),
                None => drop(book.schedules.remove(0)),
            }
            book.save(&self.agent, if is_skipped { "skip" } else { "dispatch" }, &id).await?;
        }
        self.set(&book);
        Ok(())
    }
}

fn prompt(schedule: &Schedule, now: Timestamp) -> Message {
    let Schedule { id, title, prompt, rule, .. } = schedule;
    let (due, now) = (rule.show(schedule.due()), rule.show(now));
    let origin = reminder(&format!(
        "Your {id}, {title:?}, fell due at {due}; it is now {now}. You wrote its prompt \
         earlier, so it is not new word from the user."
    ));
    let source = json!({ "kind": SOURCE_KIND, "scheduleId": id }).to_string();
    Message { source, ..Message::user(SOURCE_KIND, format!("{origin}\n{prompt}")) }
}
