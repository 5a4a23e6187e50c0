//! A state as text, so that a resume need not read all that led to it.

use serde::{Deserialize, Serialize};
use tenon_sdk::Result;
use tenon_sdk::types::Event;

use crate::progress::Progress;
use crate::{LoggedMessage, State, line};

/// Raise it when [`State`] changes: a checkpoint of another version is passed over.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Checkpoint<'a> {
    version: u32,
    next_seq: u64,
    progress: Progress,
    last_events: Vec<(u64, u64, String, String)>,
    digest: String,
    #[serde(borrow)]
    surface: Vec<(u64, LoggedMessage<'a>)>,
}

impl State {
    pub fn checkpoint(&mut self) -> Result<String> {
        let digest = self.surface.digest()?;
        let events = self.last_events.values().cloned();
        let entries = self.surface.entries().iter();
        line::encode(&Checkpoint {
            version: VERSION,
            next_seq: self.next_seq,
            progress: self.progress.clone(),
            last_events: events.map(|event| (event.seq, event.time_ms, event.type_, event.data)).collect(),
            digest,
            surface: entries
                .map(|(seq, message)| Ok((*seq, LoggedMessage::new(message)?)))
                .collect::<Result<_>>()?,
        })
    }

    pub fn restore(checkpoint: &str) -> Option<Self> {
        let Checkpoint { version: VERSION, next_seq, progress, last_events, digest, surface } =
            serde_json::from_str(checkpoint).ok()?
        else {
            return None;
        };
        let mut state = Self { next_seq, progress, ..Self::default() };
        for (seq, time_ms, type_, data) in last_events {
            state.remember(Event { seq, time_ms, type_, data });
        }
        let last = surface.last().map(|(seq, _)| *seq);
        for (seq, message) in surface {
            state.surface.put(seq, message.into(), None, (Some(seq) == last).then(|| digest.clone())).ok()?;
        }
        Some(state)
    }
}
