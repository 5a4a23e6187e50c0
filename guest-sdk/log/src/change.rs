//! `file/change`: what a tool did to a file, in enough detail to undo it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const TYPE: &str = "file/change";
/// More would not fit in one event.
pub const MAX_REMOVED_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// Hashes of the content. There is none before a file is created.
    pub before: Option<String>,
    pub after: String,
    /// How many bytes at the start and at the end stayed as they were.
    head: usize,
    tail: usize,
    /// What stood between them, in base64, unless it was too much.
    removed: Option<String>,
}

pub fn hash(content: &[u8]) -> String {
    format!("{:x}", Sha256::digest(content))
}

impl FileChange {
    pub fn new(path: &str, before: Option<&[u8]>, after: &[u8]) -> Self {
        let old = before.unwrap_or_default();
        let head = old.iter().zip(after).take_while(|(a, b)| a == b).count();
        let tail =
            old[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let removed = &old[head..old.len() - tail];
        let removed = (removed.len() <= MAX_REMOVED_BYTES).then(|| STANDARD.encode(removed));
        Self { path: path.into(), before: before.map(hash), after: hash(after), head, tail, removed }
    }

    /// What the file held before, given what it held after. `None` if the record does not lead there.
    pub fn undo(&self, after: &[u8]) -> Option<Vec<u8>> {
        let removed = STANDARD.decode(self.removed.as_ref()?).ok()?;
        let before =
            [after.get(..self.head)?, &removed, &after[after.len().checked_sub(self.tail)?..]].concat();
        (self.before.as_ref() == Some(&hash(&before))).then_some(before)
    }
}
