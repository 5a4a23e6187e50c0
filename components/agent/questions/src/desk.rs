//! The questions that wait, and the desk that takes them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use tenon_sdk::exports::question_desk::{self, GuestDesk, GuestPending};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::Shared;
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Error, Result, Scope, State, while_caller_lives};

use crate::form;

const MAX_OPEN: usize = 64;

struct Asked {
    lineage: Vec<u64>,
    asker: String,
    questions: Vec<Question>,
    reply: Cell<Option<oneshot::Sender<Result<Vec<Answer>>>>>,
    /// Ends when `put` returns or is dropped.
    closed: Shared<oneshot::Receiver<()>>,
    _counted: Rc<()>,
}

struct Hall {
    desks_opened: u64,
    attending: Option<u64>,
    /// The serial of the plugin that opened the last desk.
    attendee: u64,
    waiting: VecDeque<Rc<Asked>>,
    /// Dropped to wake the calls of `next-question`.
    sleepers: Vec<oneshot::Sender<()>>,
    open: Weak<()>,
}

static HALL: State<Hall> = State::new(Hall {
    desks_opened: 0,
    attending: None,
    attendee: 0,
    waiting: VecDeque::new(),
    sleepers: Vec::new(),
    open: Weak::new(),
});

pub async fn put(scope: &Scope, asker: String, questions: Vec<Question>) -> Result<Vec<Answer>> {
    let (reply, replied) = oneshot::channel();
    let (_closes, closed) = oneshot::channel();
    HALL.with(|hall| {
        hall.attending.ok_or_else(nobody_attends)?;
        hall.waiting.retain(|asked| asked.is_open());
        if hall.open.strong_count() >= MAX_OPEN {
            let message = format!("{MAX_OPEN} questions wait for the user already; ask again later");
            return Err(Error::failed("TOO_MANY_QUESTIONS", message));
        }
        let counted = hall.open.upgrade().unwrap_or_default();
        hall.open = Rc::downgrade(&counted);
        hall.waiting.push_back(Rc::new(Asked {
            lineage: scope.lineage(),
            asker,
            questions,
            reply: Cell::new(Some(reply)),
            closed: closed.shared(),
            _counted: counted,
        }));
        hall.sleepers.clear();
        Ok(())
    })?;
    replied.await.unwrap_or_else(|_| Err(nobody_attends()))
}

fn nobody_attends() -> Error {
    Error::failed("NOBODY_ATTENDS", "nobody is there to answer")
}

impl Asked {
    fn is_open(&self) -> bool {
        self.closed.clone().now_or_never().is_none()
    }

    fn close(&self, outcome: Result<Vec<Answer>>) {
        if let Some(reply) = self.reply.take() {
            reply.send(outcome).ok();
        }
    }
}

pub struct Desk(u64);

impl Desk {
    pub fn open(attendee: u64) -> Self {
        HALL.with(|hall| {
            hall.desks_opened += 1;
            (hall.attending, hall.attendee) = (Some(hall.desks_opened), attendee);
            hall.sleepers.clear();
            Self(hall.desks_opened)
        })
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        HALL.with(|hall| {
            if hall.attending.take_if(|desk| *desk == self.0).is_some() {
                hall.waiting.clear();
                hall.sleepers.clear();
            }
        });
    }
}

impl GuestDesk for Desk {
    async fn dispose(_: question_desk::Desk) {}
}

pub async fn next_for(attendee: u64) -> Result<question_desk::Pending> {
    let desk =
        HALL.with(|hall| hall.attending.filter(|_| hall.attendee == attendee)).ok_or(Error::Cancelled)?;
    while HALL.with(|hall| hall.attending == Some(desk)) {
        match HALL.with(|hall| hall.waiting.pop_front()) {
            Some(asked) if asked.is_open() => return Ok(question_desk::Pending::new(Pending(asked))),
            Some(_withdrawn) => {}
            None => {
                let (sleeper, woken) = oneshot::channel();
                HALL.with(|hall| hall.sleepers.push(sleeper));
                woken.await.ok();
            }
        }
    }
    Err(Error::Cancelled)
}

pub struct Pending(Rc<Asked>);

impl GuestPending for Pending {
    async fn lineage(&self) -> Result<Vec<u64>> {
        Ok(self.0.lineage.clone())
    }

    async fn asker(&self) -> Result<String> {
        Ok(self.0.asker.clone())
    }

    async fn questions(&self) -> Result<Vec<Question>> {
        Ok(self.0.questions.clone())
    }

    async fn reply(&self, answers: Vec<Answer>) -> Result<()> {
        self.0.close(Ok(form::fit(&self.0.questions, answers)?));
        Ok(())
    }

    async fn dismiss(&self) -> Result<()> {
        self.0.close(Err(Error::failed("DISMISSED", "the user chose not to answer")));
        Ok(())
    }

    async fn closed(&self) -> Result<()> {
        while_caller_lives(self.0.closed.clone()).await.map(drop)
    }

    async fn dispose(_: question_desk::Pending) {}
}
