//! What is kept in memory of a log: its surface, its progress and the last event of each other type.

use std::collections::BTreeMap;

use tenon_sdk::Result;
use tenon_sdk::types::Event;

use crate::line::{self, Envelope};
use crate::progress::Progress;
use crate::surface::Surface;

#[derive(Default)]
pub struct State {
    pub next_seq: u64,
    pub surface: Surface,
    pub progress: Progress,
    pub last_events: BTreeMap<String, Event>,
}

impl State {
    /// Takes in the next stored lines of the session `id`.
    pub fn replay(&mut self, id: &str, lines: &str) -> Result<()> {
        for text in lines.split_terminator('\n') {
            // The header is line 1, and seqs count from 0.
            let number = self.next_seq + 2;
            self.replay_line(text).map_err(|cause| line::corrupt(id, number, cause))?;
        }
        Ok(())
    }

    fn replay_line(&mut self, text: &str) -> Result<(), Box<dyn std::error::Error>> {
        let envelope: Envelope = serde_json::from_str(text)?;
        if envelope.seq != self.next_seq {
            return Err(format!("seq {} where {} was due", envelope.seq, self.next_seq).into());
        }
        self.next_seq += 1;
        if line::is_surface_type(&envelope.kind) {
            let (message, replaces) = (envelope.message()?, envelope.replaces()?);
            if replaces.is_none() {
                self.progress.note_message(&message);
            }
            self.surface.put(envelope.seq, message, replaces, envelope.surface_digest.map(String::from))?;
        } else {
            self.progress.note_event(&envelope.kind, envelope.data());
            let data = envelope.data().into();
            self.remember(Event {
                seq: envelope.seq,
                time_ms: envelope.time,
                type_: envelope.kind.into(),
                data,
            });
        }
        Ok(())
    }

    pub fn remember(&mut self, event: Event) {
        match self.last_events.get_mut(&event.type_) {
            Some(last) => *last = event,
            None => drop(self.last_events.insert(event.type_.clone(), event)),
        }
    }
}
