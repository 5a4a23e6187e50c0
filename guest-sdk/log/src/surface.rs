//! The ordered messages that the model sees.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use tenon_sdk::types::{Block, Message, Span, SurfaceRange};
use tenon_sdk::{Error, Result};

use crate::{digest, since_epoch};

pub const BYTES_PER_TOKEN: u64 = 4;
const TOKENS_PER_IMAGE: u64 = 1_600;
/// For its role, its ids and the marks round it.
const TOKENS_PER_MESSAGE: u64 = 8;
const PAGE_BYTES: usize = 1 << 20;

pub struct Surface {
    entries: Vec<(u64, Message)>,
    revision: u64,
    bytes: usize,
    tokens: u64,
    /// Covers the first `indexed` entries. Like the digest, it catches up when someone asks.
    last_of_kind: BTreeMap<String, usize>,
    indexed: usize,
    /// Covers the first `digested` entries.
    digest: String,
    digested: usize,
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            revision: new_revision(),
            bytes: 0,
            tokens: 0,
            last_of_kind: BTreeMap::new(),
            indexed: 0,
            digest: digest::EMPTY.into(),
            digested: 0,
        }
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
        let added = (size(&message), estimated_tokens(&message));
        if let Some(span) = replaces {
            for (_, removed) in self.entries.splice(locate(&self.seqs(), span)?, [(seq, message)]) {
                self.bytes -= size(&removed);
                self.tokens -= estimated_tokens(&removed);
            }
            self.revision = new_revision();
            (self.last_of_kind, self.indexed) = (BTreeMap::new(), 0);
            (self.digest, self.digested) = (digest::EMPTY.into(), 0);
        } else {
            self.entries.push((seq, message));
        }
        self.bytes += added.0;
        self.tokens += added.1;
        if let Some(digest) = digest {
            (self.digest, self.digested) = (digest, self.entries.len());
        }
        Ok(())
    }

    pub fn entries(&self) -> &[(u64, Message)] {
        &self.entries
    }

    /// Roughly what its messages take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    pub fn seqs(&self) -> Vec<u64> {
        self.entries.iter().map(|(seq, _)| *seq).collect()
    }

    pub fn range(&self) -> SurfaceRange {
        SurfaceRange { revision: self.revision, length: self.entries.len() as u32 }
    }

    pub fn digest(&mut self) -> Result<String> {
        let mut rest = self.entries[self.digested..].iter();
        self.digest = rest.try_fold(self.digest.clone(), |before, (_, next)| digest::chain(&before, next))?;
        self.digested = self.entries.len();
        Ok(self.digest.clone())
    }

    pub fn last_message(&mut self, kind: &str) -> Option<&Message> {
        for (position, (_, message)) in self.entries.iter().enumerate().skip(self.indexed) {
            self.last_of_kind.insert(message.source_kind(), position);
        }
        self.indexed = self.entries.len();
        self.last_of_kind.get(kind).map(|&position| &self.entries[position].1)
    }

    fn slice(&self, range: SurfaceRange, start: u32) -> Result<&[(u64, Message)]> {
        if range.revision != self.revision {
            return Err(Error::failed(
                "STALE_SURFACE",
                "the surface has been replaced; read it from the start",
            ));
        }
        self.entries.get(start as usize..range.length as usize).ok_or_else(|| {
            let message = format!("no entries {start}..{} among {}", range.length, self.entries.len());
            Error::failed("INVALID_RANGE", message)
        })
    }

    pub fn page(&self, range: SurfaceRange, start: u32) -> Result<Vec<(u64, Message)>> {
        let mut bytes = 0;
        let page = self.slice(range, start)?.iter().take_while(|(_, message)| {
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

fn size(message: &Message) -> usize {
    message.id.len() + message.source.len() + content_bytes(message)
}

pub fn content_bytes(message: &Message) -> usize {
    let blocks = message.content.iter().map(|block| match block {
        Block::Text(text) | Block::Reasoning(text) => text.len(),
        Block::ToolCall(call) => call.arguments.len(),
        Block::Image(image) => image.base64.len(),
    });
    blocks.sum()
}

pub fn estimated_tokens(message: &Message) -> u64 {
    let blocks = message.content.iter().map(|block| match block {
        Block::Text(text) | Block::Reasoning(text) => text.len() as u64 / BYTES_PER_TOKEN,
        Block::ToolCall(call) => TOKENS_PER_MESSAGE + call.arguments.len() as u64 / BYTES_PER_TOKEN,
        Block::Image(_) => TOKENS_PER_IMAGE,
    });
    TOKENS_PER_MESSAGE + blocks.sum::<u64>()
}

/// Counts up from the clock, so that not even a restart of this plugin repeats a revision. In
/// microseconds it fits a JavaScript number.
fn new_revision() -> u64 {
    thread_local!(static LAST: Cell<u64> = Cell::new(since_epoch().as_micros() as u64));
    LAST.set(LAST.get() + 1);
    LAST.get()
}
