//! Between paths and URIs, and between columns that count characters and offsets that count UTF-16.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn uri_of(path: &str) -> String {
    format!("file://{}", utf8_percent_encode(path, ESCAPED))
}

/// Servers differ in what they escape, so URIs are never compared. One that names no file stays whole.
pub fn path_of(uri: &Value) -> String {
    let uri = uri.as_str().unwrap_or_default();
    uri.strip_prefix("file://").map_or(uri.into(), |path| percent_decode_str(path).decode_utf8_lossy().into())
}

pub fn shortened<'a>(path: &'a str, workspace: &str) -> &'a str {
    path.strip_prefix(workspace).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// Where a range starts. Both count from 0, and the offset in UTF-16.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    pub line: usize,
    offset: usize,
}

impl Start {
    pub fn of(range: &Value) -> Self {
        let number = |key: &str| range["start"][key].as_u64().unwrap_or(0).min(1 << 30) as usize;
        Self { line: number("line"), offset: number("character") }
    }

    /// `LINE:COLUMN`, both from 1. `source` is that line, if it is known.
    pub fn shown(self, source: Option<&str>) -> String {
        let before = source.map(|source| char::decode_utf16(source.encode_utf16().take(self.offset)).count());
        format!("{}:{}", self.line + 1, before.unwrap_or(self.offset) + 1)
    }
}

/// The byte at which `symbol` stands on a line: as a whole word, if it does anywhere.
pub fn find_symbol(line: &str, symbol: &str) -> Option<usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone =
        |at: &usize| !line[..*at].ends_with(is_word) && !line[at + symbol.len()..].starts_with(is_word);
    let at = line.match_indices(symbol).map(|(at, _)| at).find(stands_alone).or_else(|| line.find(symbol))?;
    // In `module.name`, the last part is meant.
    let stem = symbol.trim_end_matches(|c| !is_word(c));
    Some(at + stem.trim_end_matches(is_word).len())
}
