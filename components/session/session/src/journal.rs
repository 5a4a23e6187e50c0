//! An open session: its state, its stored log and the lines on their way from one to the other.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use tenon_log::header::HeaderLine;
use tenon_log::line::{Envelope, MAX_APPEND_BYTES};
use tenon_log::{Reader, State};
use tenon_sdk::futures::future::join;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::persistence::{self, Log};
use tenon_sdk::types::{Event, Header, Item};
use tenon_sdk::{Result, Scope, session_event};

use crate::batch::{self, Appended};

/// Past this, lines are stored without being asked.
const MAX_UNSYNCED_BYTES: usize = 1 << 20;
/// A checkpoint is due once the log has grown by this and twice the surface. So writing them costs
/// less than logging does, and a resume reads a few times the surface however long the log is.
const CHECKPOINT_AFTER_BYTES: usize = 1 << 20;

pub struct Journal {
    pub id: String,
    pub state: RefCell<State>,
    unsynced: RefCell<String>,
    /// The repair, which listeners hear of with the first append.
    unannounced: Cell<Vec<Event>>,
    bytes_since_checkpoint: Cell<usize>,
    /// Held while lines are stored, which keeps them in order.
    log: Mutex<Log>,
}

impl Journal {
    pub async fn create(header: Header) -> Result<Self> {
        let id = header.id.clone();
        let log =
            persistence::create(id.clone(), header.cwd.clone(), HeaderLine::from(header).encode()?).await?;
        Ok(Self::new(id, State::default(), log))
    }

    /// Reads the log and closes what a crash left open. The repair is stored with the next sync.
    pub async fn open(id: String) -> Result<Self> {
        let mut reader = Reader::new(&id, persistence::open(id.clone()).await?).await?;
        let mut state = restore(&mut reader).await?.unwrap_or_default();
        let mut bytes_read = 0usize;
        let count = |_: &mut State, event: &Envelope| {
            bytes_read = bytes_read.saturating_add(event.text.len());
            Ok(ControlFlow::Continue(()))
        };
        reader.walk(&mut state, count).await?;

        let repair = batch::repair(&state.progress);
        let repaired = batch::append(&mut state, repair)?;
        let journal = Self::new(id, state, reader.log);
        journal.bytes_since_checkpoint.set(bytes_read);
        journal.unsynced.replace(repaired.lines);
        journal.unannounced.set(repaired.events);
        Ok(journal)
    }

    fn new(id: String, state: State, log: Log) -> Self {
        let (unsynced, unannounced, bytes_since_checkpoint) = Default::default();
        Self {
            id,
            state: RefCell::new(state),
            unsynced,
            unannounced,
            bytes_since_checkpoint,
            log: Mutex::new(log),
        }
    }

    pub async fn append(&self, scope: &Scope, items: Vec<Item>, sync: bool) -> Result<()> {
        let Appended { events, lines } = batch::append(&mut self.state.borrow_mut(), items)?;
        self.unsynced.borrow_mut().push_str(&lines);
        let events: Vec<_> = self.unannounced.take().into_iter().chain(events).collect();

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
        if length == 0 {
            return Ok(());
        }
        // Taken now, while the state is that of exactly these lines.
        let checkpoint = self.checkpoint_if_due(length);
        log.append(lines).await?;
        self.unsynced.borrow_mut().drain(..length);
        if let Some(checkpoint) = checkpoint
            && let Err(error) = save(&log, checkpoint).await
        {
            tenon_sdk::debug!("session `{}` will resume without its latest checkpoint: {error}", self.id);
        }
        Ok(())
    }

    fn checkpoint_if_due(&self, added: usize) -> Option<String> {
        let mut state = self.state.borrow_mut();
        let grown = self.bytes_since_checkpoint.get().saturating_add(added);
        let is_due = grown > CHECKPOINT_AFTER_BYTES + 2 * state.surface.bytes();
        self.bytes_since_checkpoint.set(if is_due { 0 } else { grown });
        let may_fit = state.surface.bytes() < MAX_APPEND_BYTES;
        (is_due && may_fit).then(|| state.checkpoint().ok()).flatten()
    }
}

async fn save(log: &Log, checkpoint: String) -> Result<()> {
    log.save_checkpoint(format!("{}\n{checkpoint}", log.mark().await?)).await
}

/// The state at the checkpoint, with the reader moved there, if there is one that fits this log.
async fn restore(reader: &mut Reader) -> Result<Option<State>> {
    let saved = reader.log.checkpoint().await.ok().flatten().unwrap_or_default();
    let restored = saved.split_once('\n').and_then(|(mark, state)| Some((mark, State::restore(state)?)));
    let Some((mark, state)) = restored else { return Ok(None) };
    Ok(reader.skip_to(mark.into()).await?.then_some(state))
}
