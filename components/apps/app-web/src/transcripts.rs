//! The sessions that pages have opened lately: read from the archive, then kept current by events.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;
use tenon_app::view::Prices;
use tenon_log::line::{self, Envelope};
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::Event;
use tenon_sdk::{Result, State, scopes, session_archive};

use crate::transcript::Transcript;
use crate::{keeping, live};

/// Beside those of live agents.
const KEPT: usize = 6;

pub static PRICES: State<Prices> = State::new(Prices::new());
/// The last used is last.
static OPENED: State<Vec<Rc<Opened>>> = State::new(Vec::new());

pub struct Opened {
    id: String,
    pub transcript: RefCell<Transcript>,
    /// Why the log could not be read to its end.
    pub problem: RefCell<Option<String>>,
    /// Events that came before those that precede them were read.
    ahead: RefCell<BTreeMap<u64, Event>>,
    reading: Mutex<()>,
    was_read: Cell<bool>,
}

impl Opened {
    /// It lacks events that the archive has, or soon will.
    pub fn is_behind(&self) -> bool {
        !self.was_read.get() || !self.ahead.borrow().is_empty()
    }

    fn take(&self, events: impl IntoIterator<Item = Event>) {
        let (mut transcript, mut ahead) = (self.transcript.borrow_mut(), self.ahead.borrow_mut());
        ahead.extend(events.into_iter().map(|event| (event.seq, event)));
        while let Some(first) = ahead.first_entry().filter(|first| *first.key() <= transcript.next_seq) {
            let event = first.remove();
            if event.seq == transcript.next_seq {
                transcript.apply(&event);
            }
        }
    }

    /// Damage is no failure: what comes before it is still worth showing.
    pub async fn catch_up(&self) {
        let _alone = self.reading.lock().await;
        self.problem.replace(self.read_on().await.err().map(|error| error.to_string()));
        self.was_read.set(true);
    }

    async fn read_on(&self) -> Result<()> {
        let mut seq = self.transcript.borrow().next_seq;
        let (_, pages) = session_archive::read(&scopes::own(), self.id.clone(), seq).await?;
        while let Some(lines) = pages.next().await? {
            for text in line::split(&lines) {
                let read = Envelope::parse(text, seq).map_err(|cause| line::corrupt(&self.id, seq, cause))?;
                self.take([Event {
                    seq,
                    time_ms: read.time,
                    data: read.data().into(),
                    type_: read.kind.into(),
                }]);
                seq += 1;
            }
        }
        Ok(())
    }
}

pub fn find(id: &str) -> Option<Rc<Opened>> {
    OPENED.with(|all| all.iter().find(|opened| opened.id == id).cloned())
}

pub fn forget(id: &str) {
    OPENED.with(|all| all.retain(|opened| opened.id != id));
}

pub async fn open(id: &str) -> Result<Rc<Opened>> {
    let opened = match find(id) {
        Some(opened) => opened,
        None => {
            let transcript = Transcript::new(keeping::header(id).await?, PRICES.get()).into();
            let (problem, ahead, reading, was_read) = Default::default();
            // Another request may have opened it meanwhile.
            find(id).unwrap_or_else(|| {
                Rc::new(Opened { id: id.into(), transcript, problem, ahead, reading, was_read })
            })
        }
    };
    forget(id);
    OPENED.with(|all| {
        all.push(opened.clone());
        let idle: Vec<_> = (0..all.len()).filter(|&index| live::find(&all[index].id).is_none()).collect();
        if idle.len() > KEPT {
            all.remove(idle[0]);
        }
    });
    if opened.is_behind() {
        opened.catch_up().await;
    }
    Ok(opened)
}

pub fn append(id: &str, events: Vec<Event>) {
    if let Some(opened) = find(id) {
        opened.take(events);
    }
}

#[derive(Deserialize)]
pub struct Earlier {
    session: String,
    before: usize,
}

pub async fn earlier(Earlier { session, before }: Earlier) -> Result<Vec<Value>> {
    Ok(open(&session).await?.transcript.borrow().page_before(before))
}
