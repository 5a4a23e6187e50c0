//! A reply that is still arriving. What can no longer change is printed for good, and the rest redrawn.

use std::time::Instant;

use tenon_app::view::redraw_pause;

use super::entry::reply_mark;
use crate::draw::markdown::{self, LastBlock};
use crate::draw::text::{Line, inside};

#[derive(Default)]
pub struct Stream {
    pub text: String,
    /// Where the first block starts that has not been printed whole.
    start: usize,
    /// How many rows of that block have been printed, and at what width.
    printed: Option<(usize, usize)>,
    /// Some of the reply has been printed.
    pub has_begun: bool,
    /// The rows that may still change.
    pub open: Vec<Line>,
    /// The length and the width that `open` was made for.
    drawn_for: (usize, usize),
    /// A long block is not drawn again before then.
    rests_until: Option<Instant>,
}

impl Stream {
    /// The rows to print now, keeping at most `height` open. A height of zero ends the reply.
    pub fn advance(&mut self, columns: usize, height: usize) -> Vec<Line> {
        let is_resting = self.rests_until.is_some_and(|until| Instant::now() < until);
        if height > 0 && self.drawn_for.1 == columns && (self.drawn_for.0 == self.text.len() || is_resting) {
            return Vec::new();
        }
        self.drawn_for = (self.text.len(), columns);
        let LastBlock { start, has_table } = markdown::last_block(&self.text[self.start..]);
        let mut finished = Vec::new();
        if start > 0 {
            finished = self.rows(self.start + start, columns);
            self.has_begun |= !finished.is_empty();
            (self.start, self.printed) = (self.start + start, None);
        }
        self.open = self.rows(self.text.len(), columns);
        self.rests_until = Some(Instant::now() + redraw_pause(self.text.len() - self.start));
        if self.open.len() > height && (height == 0 || !has_table) {
            let count = self.open.len() - height;
            finished.extend(self.open.drain(..count));
            let (before, width) = self.printed.unwrap_or((0, columns));
            self.printed = Some((before + count, width));
            self.has_begun = true;
        }
        finished
    }

    /// Whether `whole` starts with all that has been printed.
    pub fn leads_to(&self, whole: &str) -> bool {
        whole.starts_with(if self.printed.is_some() { &self.text } else { &self.text[..self.start] })
    }

    /// Those up to the offset `end` that are yet to be printed. Each block comes after a blank row.
    fn rows(&self, end: usize, columns: usize) -> Vec<Line> {
        let (printed, columns) = self.printed.unwrap_or((0, columns));
        let lines = markdown::render(&self.text[self.start..end], inside(columns, 2));
        let is_first = self.start == 0 || !self.has_begun;
        let indent = |(index, line): (usize, Line)| match index {
            0 if is_first => reply_mark().then(line),
            _ if line.is_empty() => line,
            _ => Line::default().padded(2).then(line),
        };
        let gap = (!lines.is_empty()).then(Line::default);
        gap.into_iter().chain(lines.into_iter().enumerate().map(indent)).skip(printed).collect()
    }
}
