//! An open session: its state, its stored log and the lines on their way from one to the other.

use std::cell::RefCell;

use tenon_sdk::futures::future::join;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::persistence::{self, Log};
use tenon_sdk::types::{Header, Item};
use tenon_sdk::{Result, Scope, session_event};

use crate::batch::{self, Appended};
use crate::header;
use crate::state::State;

/// Past this, lines are stored without being asked.
const MAX_UNSYNCED_BYTES: usize = 1 << 20;

pub struct Journal {
    pub id: String,
    pub state: RefCell<State>,
    unsynced: RefCell<String>,
    /// Held while lines are stored, which keeps them in order.
    log: Mutex<Log>,
}

impl Journal {
    pub async fn create(header: Header) -> Result<Self> {
        let id = header.id.clone();
        let log = persistence::create(id.clone(), header.cwd.clone(), header::encode(header)?).await?;
        Ok(Self::new(id, State::default(), log))
    }

    /// Reads the log and closes what a crash left open. The repair is stored with the next sync.
    pub async fn open(id: String) -> Result<Self> {
        let log = persistence::open(id.clone()).await?;
        let start = log.read().await?.unwrap_or_default();
        let (first_line, rest) = start.split_once('\n').unwrap_or((&start, ""));
        header::decode(&id, first_line)?;

        let mut state = State::default();
        state.replay(&id, rest)?;
        while let Some(lines) = log.read().await? {
            state.replay(&id, &lines)?;
        }
        let repair = batch::repair(&state.progress);
        let repaired = batch::append(&mut state, repair)?;
        let journal = Self::new(id, state, log);
        journal.unsynced.replace(repaired.lines);
        Ok(journal)
    }

    fn new(id: String, state: State, log: Log) -> Self {
        Self { id, state: RefCell::new(state), unsynced: RefCell::default(), log: Mutex::new(log) }
    }

    pub async fn append(&self, scope: &Scope, items: Vec<Item>, sync: bool) -> Result<()> {
        let Appended { events, lines } = batch::append(&mut self.state.borrow_mut(), items)?;
        self.unsynced.borrow_mut().push_str(&lines);

        // Announced before anything is awaited, so that listeners hear of events in the log's order.
        let announce = async {
            if !events.is_empty()
                && let Err(error) = session_event::appended(scope, self.id.clone(), events).await
            {
                tenon_sdk::debug!("a listener to session-event failed: {error}");
            }
        };
        let store = async {
            let due = sync || self.unsynced.borrow().len() > MAX_UNSYNCED_BYTES;
            let stored = if due { self.sync().await } else { Ok(()) };
            // The items were added either way, so only a caller that asked for a sync hears of its failure.
            if sync { stored } else { Ok(()) }
        };
        join(announce, store).await.1
    }

    /// Lines that cannot be stored are kept for the next attempt.
    pub async fn sync(&self) -> Result<()> {
        let log = self.log.lock().await;
        let lines = self.unsynced.borrow().clone();
        let length = lines.len();
        if length > 0 {
            log.append(lines).await?;
            self.unsynced.borrow_mut().drain(..length);
        }
        Ok(())
    }
}
