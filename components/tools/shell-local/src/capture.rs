//! Keeps both ends of one stream, in bounded memory.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::Captured;
use tenon_sdk::{Blob, Result, Scope, files};

const SHOWN_BYTES: usize = 64_000;
const SPILLED_BYTES: usize = 4 * 1024 * 1024;
/// A UTF-8 character has at most this many bytes after its first.
const MAX_CONTINUATIONS: usize = 3;

/// The last bytes of what has not been taken. They are decoded only then, so a character that arrives
/// in pieces comes out whole.
pub struct Tail {
    bytes: VecDeque<u8>,
    limit: usize,
    omitted: u64,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { bytes: VecDeque::new(), limit, omitted: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.omit(self.bytes.len().saturating_sub(self.limit));
    }

    fn omit(&mut self, count: usize) {
        self.bytes.drain(..count);
        self.omitted += count as u64;
    }

    /// Until the stream `has_ended`, the rest of its last character may still come.
    fn ready(&self, has_ended: bool) -> usize {
        let last = self
            .bytes
            .iter()
            .rev()
            .take(MAX_CONTINUATIONS)
            .zip(1..)
            .find(|(byte, _)| !is_continuation(**byte));
        let torn = last.filter(|(first, length)| !has_ended && *length < first.leading_ones() as usize);
        self.bytes.len() - torn.map_or(0, |(_, length)| length)
    }

    pub fn take(&mut self, has_ended: bool) -> Captured {
        if self.omitted > 0 {
            let torn = self.bytes.iter().take(MAX_CONTINUATIONS).take_while(|byte| is_continuation(**byte));
            self.omit(torn.count());
        }
        let bytes: Vec<u8> = self.bytes.drain(..self.ready(has_ended)).collect();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Captured { text, omitted_bytes: std::mem::take(&mut self.omitted), spill_file: None }
    }
}

pub struct Capture {
    /// Names the spill file. Without one, nothing is saved.
    name: Option<&'static str>,
    /// Emptied once it is full and saved.
    start: RefCell<Vec<u8>>,
    end: RefCell<Tail>,
    total: Cell<u64>,
    file: Mutex<Option<String>>,
}

impl Capture {
    pub fn new(name: Option<&'static str>) -> Self {
        let (start, total, file) = Default::default();
        Self { name, start, end: Tail::new(SHOWN_BYTES).into(), total, file }
    }

    pub fn push(&self, bytes: &[u8]) {
        let before = self.total.replace(self.total.get() + bytes.len() as u64);
        if self.name.is_some() {
            let room = (SPILLED_BYTES as u64).saturating_sub(before) as usize;
            self.start.borrow_mut().extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
        self.end.borrow_mut().push(bytes);
    }

    pub fn has_news(&self) -> bool {
        self.end.borrow().ready(false) > 0
    }

    /// More was printed than can be saved.
    pub fn overflows(&self) -> bool {
        self.total.get() > SPILLED_BYTES as u64
    }

    pub async fn take(&self, scope: &Scope, has_ended: bool) -> Captured {
        let mut taken = self.end.borrow_mut().take(has_ended);
        if taken.omitted_bytes > 0 {
            taken.spill_file = self.spill(scope, has_ended).await;
        }
        taken
    }

    /// Under a ceiling that allows no writing there is no file, and the end of the output must do.
    pub async fn spill(&self, scope: &Scope, has_ended: bool) -> Option<String> {
        let (name, mut file) = (self.name?, self.file.lock().await);
        if !self.start.borrow().is_empty() {
            let unique = RandomState::new().hash_one(());
            let path =
                file.take().unwrap_or_else(|| format!("{}/{name}-{unique:016x}.log", scope.ceiling().temp));
            files::write(scope, path.clone(), &self.saved_part(has_ended).ok()?).await.ok()?;
            *file = Some(path);
        }
        file.clone()
    }

    fn saved_part(&self, has_ended: bool) -> Result<Blob> {
        if !self.overflows() {
            return Blob::from_bytes(&self.start.borrow());
        }
        let start = self.start.take();
        let kept = without_last_character(&start);
        let content = Blob::from_bytes(kept)?;
        let note = match has_ended {
            true => format!("{} more bytes were", self.total.get() - kept.len() as u64),
            false => "the rest was".to_owned(),
        };
        content.append(format!("\n[cut here: {note} not saved]\n").as_bytes())?;
        Ok(content)
    }
}

fn without_last_character(bytes: &[u8]) -> &[u8] {
    let continuations = bytes.iter().rev().take(MAX_CONTINUATIONS).take_while(|byte| is_continuation(**byte));
    &bytes[..bytes.len().saturating_sub(continuations.count() + 1)]
}

fn is_continuation(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
