//! Finding lines in one file, in bounded memory.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use tokio_util::sync::CancellationToken;

use super::invalid_pattern;
use crate::Result;

/// A file under this size is searched in one piece.
const HEAD_BYTES: usize = 64 << 10;
/// A longer line is searched in pieces of this size, and a match across two of them is missed.
const PIECE_BYTES: usize = 8 << 20;

pub(super) fn compile(pattern: &str) -> Result<RegexMatcher> {
    // With `crlf`, `$` matches at the end of a line of either kind.
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern).map_err(invalid_pattern)
}

pub(super) struct Line {
    pub(super) number: u64,
    pub(super) text: String,
    pub(super) cut: bool,
}

/// One thread's buffers, reused from file to file.
pub(super) struct LineFinder<'a> {
    matcher: RegexMatcher,
    searcher: Searcher,
    head: Vec<u8>,
    max_lines: usize,
    max_line_bytes: usize,
    cancel: &'a CancellationToken,
}

impl<'a> LineFinder<'a> {
    pub(super) fn new(
        matcher: RegexMatcher,
        max_lines: usize,
        max_line_bytes: usize,
        cancel: &'a CancellationToken,
    ) -> Self {
        let searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
        Self { matcher, searcher, head: Vec::with_capacity(HEAD_BYTES), max_lines, max_line_bytes, cancel }
    }

    pub(super) fn find(&mut self, file: &File) -> io::Result<Vec<Line>> {
        self.head.clear();
        file.take(HEAD_BYTES as u64).read_to_end(&mut self.head)?;
        let breaks = Cell::new(0);
        let mut collector = Collector {
            matcher: &self.matcher,
            max_lines: self.max_lines,
            max_line_bytes: self.max_line_bytes,
            breaks: &breaks,
            lines: Vec::new(),
        };
        if self.head.len() < HEAD_BYTES {
            self.searcher.search_slice(&self.matcher, &self.head, &mut collector)?;
        } else {
            let source = self.head.as_slice().chain(file);
            let pieces =
                Pieces { source, line_bytes: 0, just_broke: false, breaks: &breaks, cancel: self.cancel };
            self.searcher.search_reader(&self.matcher, pieces, &mut collector)?;
        }
        Ok(collector.lines)
    }
}

/// Breaks up very long lines, as the searcher holds a whole line in memory.
struct Pieces<'a, R> {
    source: R,
    line_bytes: usize,
    just_broke: bool,
    /// How many line ends were made up before the text that is being searched.
    breaks: &'a Cell<u64>,
    cancel: &'a CancellationToken,
}

impl<R: Read> Read for Pieces<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        // The searcher reads on only once it has reported every whole line that it has.
        if std::mem::take(&mut self.just_broke) {
            self.breaks.set(self.breaks.get() + 1);
        }
        if self.line_bytes >= PIECE_BYTES && !buffer.is_empty() {
            (buffer[0], self.line_bytes, self.just_broke) = (b'\n', 0, true);
            return Ok(1);
        }
        let room = buffer.len().min(HEAD_BYTES);
        let count = self.source.read(&mut buffer[..room])?;
        let after_last_end = buffer[..count].iter().rev().position(|&byte| byte == b'\n');
        self.line_bytes = after_last_end.unwrap_or(self.line_bytes + count);
        Ok(count)
    }
}

struct Collector<'a> {
    matcher: &'a RegexMatcher,
    max_lines: usize,
    max_line_bytes: usize,
    breaks: &'a Cell<u64>,
    lines: Vec<Line>,
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let number = found.line_number().unwrap_or_default().saturating_sub(self.breaks.get());
        if self.lines.last().is_none_or(|last| last.number != number) {
            let line = found.bytes().strip_suffix(b"\n").unwrap_or(found.bytes());
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let cut = line.len() > self.max_line_bytes;
            let shown = if cut { self.around_match(line) } else { line };
            self.lines.push(Line { number, text: String::from_utf8_lossy(shown).into_owned(), cut });
        }
        Ok(self.lines.len() < self.max_lines)
    }
}

impl Collector<'_> {
    fn around_match<'l>(&self, line: &'l [u8]) -> &'l [u8] {
        let (start, length) =
            self.matcher.find(line).ok().flatten().map_or((0, 0), |at| (at.start(), at.len()));
        let margin = self.max_line_bytes.saturating_sub(length) / 2;
        let start = start.saturating_sub(margin).min(line.len() - self.max_line_bytes);
        let end = start + self.max_line_bytes;
        let is_boundary = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
        let start = (start..=end).take(4).find(is_boundary).unwrap_or(start);
        let end = (start..=end).rev().take(4).find(is_boundary).unwrap_or(end);
        &line[start..end]
    }
}
