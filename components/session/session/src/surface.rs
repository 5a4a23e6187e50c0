//! The ordered messages that the model sees.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use sha2::{Digest, Sha256};
use tenon_log::LoggedMessage;
use tenon_sdk::types::{Block, Message, Span, SurfaceRange};
use tenon_sdk::{Error, Result};

use crate::{line, since_epoch};

const PAGE_BYTES: usize = 1 << 20;

pub struct Surface {
    entries: Vec<(u64, Message)>,
    revision: u64,
    last_of_kind: BTreeMap<String, usize>,
    /// Unknown after a replacement, until someone asks.
    digest: Option<String>,
}

impl Default for Surface {
    fn default() -> Self {
        Self { entries: Vec::new(), revision: new_revision(), last_of_kind: BTreeMap::new(), digest: None }
    }
}

impl Surface {
    /// `digest` is that of the surface once the message is on it, if known.
    pub fn put(
        &mut self,
        seq: u64,
        message: Message,
        replaces: Option<Span>,
        digest: Option<String>,
    ) -> Result<()> {
        if let Some(span) = replaces {
            self.entries.splice(locate(&self.seqs(), span)?, [(seq, message)]);
            self.revision = new_revision();
            self.last_of_kind.clear();
            (0..self.entries.len()).for_each(|position| self.index(position));
        } else {
            self.entries.push((seq, message));
            self.index(self.entries.len() - 1);
        }
        self.digest = digest;
        Ok(())
    }

    fn index(&mut self, position: usize) {
        self.last_of_kind.insert(self.entries[position].1.source_kind(), position);
    }

    pub fn seqs(&self) -> Vec<u64> {
        self.entries.iter().map(|(seq, _)| *seq).collect()
    }

    pub fn range(&self) -> SurfaceRange {
        SurfaceRange { revision: self.revision, length: self.entries.len() as u32 }
    }

    pub fn digest(&mut self) -> Result<String> {
        let digest = match self.digest.take() {
            Some(known) => known,
            None => self.entries.iter().try_fold("0".repeat(64), |digest, (_, next)| chain(&digest, next))?,
        };
        Ok(self.digest.insert(digest).clone())
    }

    pub fn last_message(&self, kind: &str) -> Option<&Message> {
        self.last_of_kind.get(kind).map(|&position| &self.entries[position].1)
    }

    pub fn page(&self, range: SurfaceRange, start: u32) -> Result<Vec<(u64, Message)>> {
        if range.revision != self.revision {
            return Err(Error::failed(
                "STALE_SURFACE",
                "the surface has been replaced; read it from the start",
            ));
        }
        let Some(wanted) = self.entries.get(start as usize..range.length as usize) else {
            let message = format!("no entries {start}..{} among {}", range.length, self.entries.len());
            return Err(Error::failed("INVALID_RANGE", message));
        };
        let mut bytes = 0;
        let page = wanted.iter().take_while(|(_, message)| {
            let has_room = bytes < PAGE_BYTES;
            bytes += size(message);
            has_room
        });
        Ok(page.cloned().collect())
    }
}

/// The positions that a span covers. After a replacement seqs are out of order, so it searches.
pub fn locate(seqs: &[u64], span: Span) -> Result<RangeInclusive<usize>> {
    let position = |wanted| seqs.iter().position(|&seq| seq == wanted);
    match (position(span.first_seq), position(span.last_seq)) {
        (Some(first), Some(last)) if first <= last => Ok(first..=last),
        _ => {
            let message = format!("the surface has no span from seq {} to {}", span.first_seq, span.last_seq);
            Err(Error::failed("INVALID_SPAN", message))
        }
    }
}

/// The digest of a surface that ends in `message`, given the digest of what comes before.
pub fn chain(digest: &str, message: &Message) -> Result<String> {
    let json = serde_json::to_vec(&LoggedMessage::new(message)?).map_err(line::invalid)?;
    Ok(format!("{:x}", Sha256::new().chain_update(digest).chain_update(json).finalize()))
}

fn size(message: &Message) -> usize {
    let blocks = message.content.iter().map(|block| match block {
        Block::Text(text) | Block::Reasoning(text) => text.len(),
        Block::ToolCall(call) => call.arguments.len(),
        Block::Image(image) => image.base64.len(),
    });
    message.id.len() + message.source.len() + blocks.sum::<usize>()
}

/// Counts up from the clock, so that not even a restart of this plugin repeats a revision.
fn new_revision() -> u64 {
    thread_local!(static LAST: Cell<u64> = Cell::new(since_epoch().as_nanos() as u64));
    LAST.set(LAST.get() + 1);
    LAST.get()
}
