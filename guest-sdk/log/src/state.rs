//! What is kept in memory of a log: its surface, its progress and the last event of each other type.

use std::collections::BTreeMap;

use tenon_sdk::types::Event;

use crate::inbox;
use crate::line::{self, Envelope};
use crate::progress::Progress;
use crate::surface::Surface;

#[derive(Default)]
pub struct State {
    pub next_seq: u64,
    pub surface: Surface,
    pub progress: Progress,
    pub last_events: BTreeMap<String, Event>,
    /// Digests are worked out, and not taken from the log.
    pub distrusts_digests: bool,
}

impl State {
    /// Takes in the next stored line.
    pub fn apply<'a>(&mut self, text: &'a str) -> Result<Envelope<'a>, Box<dyn std::error::Error>> {
        let envelope = Envelope::parse(text, self.next_seq)?;
        if line::is_surface_type(&envelope.kind) {
            let (message, replaces) = (envelope.message()?, envelope.replaces()?);
            if replaces.is_none() {
                self.progress.note_message(&message);
            }
            let digest = envelope.surface_digest.filter(|_| !self.distrusts_digests);
            self.surface.put(envelope.seq, message, replaces, digest.map(String::from))?;
        } else {
            self.progress.note_event(&envelope.kind, envelope.data());
            let (type_, data) = (envelope.kind.to_string(), envelope.data().into());
            self.remember(Event { seq: envelope.seq, time_ms: envelope.time, type_, data });
        }
        self.next_seq += 1;
        Ok(envelope)
    }

    pub fn remember(&mut self, mut event: Event) {
        // So that the last one alone restores the inbox.
        if event.type_ == inbox::SPLICED {
            let before = self.last_events.get(inbox::SPLICED).map(|last| last.data.as_str());
            event.data = inbox::resolved(before, &event.data).unwrap_or(event.data);
        }
        match self.last_events.get_mut(&event.type_) {
            Some(last) => *last = event,
            None => drop(self.last_events.insert(event.type_.clone(), event)),
        }
    }
}
