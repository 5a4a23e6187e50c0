//! Keeps both ends of one stream, in bounded memory.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use tenon_sdk::types::Captured;
use tenon_sdk::{Blob, Result, Scope, files};

const SHOWN_BYTES: usize = 64_000;
const SPILLED_BYTES: usize = 4 * 1024 * 1024;
/// A UTF-8 character has at most this many bytes after its first.
const MAX_CONTINUATIONS: usize = 3;

/// Holds bytes until the stream ends, so a character that arrives in pieces is decoded whole.
#[derive(Default)]
pub struct Capture {
    start: Vec<u8>,
    end: VecDeque<u8>,
    total: u64,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let room = SPILLED_BYTES - self.start.len();
        self.start.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.end.extend(bytes);
        self.end.drain(..self.end.len().saturating_sub(SHOWN_BYTES));
    }

    pub async fn finish(mut self, scope: &Scope, stream: &str) -> Captured {
        let mut spill_file = None;
        if self.total > SHOWN_BYTES as u64 {
            let torn = self.end.iter().take(MAX_CONTINUATIONS).take_while(|byte| is_continuation(**byte));
            self.end.drain(..torn.count());
            // Under a ceiling that allows no writing, the end of the output must do.
            spill_file = self.spill(scope, stream).await.ok();
        }
        Captured {
            omitted_bytes: self.total - self.end.len() as u64,
            text: String::from_utf8_lossy(self.end.make_contiguous()).into_owned(),
            spill_file,
        }
    }

    async fn spill(&self, scope: &Scope, stream: &str) -> Result<String> {
        let is_cut = self.total > self.start.len() as u64;
        let kept = if is_cut { without_last_character(&self.start) } else { &self.start };
        let content = Blob::from_bytes(kept)?;
        if is_cut {
            let lost = self.total - kept.len() as u64;
            content.append(format!("\n[cut here: {lost} more bytes were not saved]\n").as_bytes())?;
        }
        let unique = RandomState::new().hash_one(());
        let path = format!("{}/{stream}-{unique:016x}.log", scope.ceiling().temp);
        files::write(scope, path.clone(), &content).await?;
        Ok(path)
    }
}

fn without_last_character(bytes: &[u8]) -> &[u8] {
    let continuations = bytes.iter().rev().take(MAX_CONTINUATIONS).take_while(|byte| is_continuation(**byte));
    &bytes[..bytes.len().saturating_sub(continuations.count() + 1)]
}

fn is_continuation(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
