//! What a terminal has shown, as lines of plain text.

use std::collections::VecDeque;

use vte::{Params, Perform};

const KEPT_LINES: usize = 5_000;
/// A longer line goes on in the next.
const LINE_CHARS: usize = 1_000;

/// A dumb terminal: the cursor moves within its line, and every other control is dropped.
#[derive(Default)]
pub struct Screen {
    lines: VecDeque<String>,
    /// How many lines came before those.
    dropped: usize,
    current: Vec<char>,
    column: usize,
    /// The status of the shell's last command, if the shell has asked for another since this was cleared.
    pub prompt: Option<i32>,
}

impl Screen {
    /// The number of the line that the cursor is in, from 0.
    pub fn line(&self) -> usize {
        self.dropped + self.lines.len()
    }

    pub fn first_kept(&self) -> usize {
        self.dropped
    }

    pub fn is_mid_line(&self) -> bool {
        !self.current.is_empty()
    }

    /// From the line `first`, or the oldest that is kept, to the cursor's.
    pub fn since(&self, first: usize) -> impl Iterator<Item = String> {
        let current = (first <= self.line()).then(|| self.current.iter().collect());
        self.lines.iter().skip(first.saturating_sub(self.dropped)).cloned().chain(current)
    }

    pub fn note(&mut self, text: &str) {
        self.end_line();
        text.chars().for_each(|c| self.print(c));
        self.end_line();
    }

    fn end_line(&mut self) {
        self.lines.push_back(self.current.drain(..).collect());
        self.column = 0;
        if self.lines.len() > KEPT_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        // The parser passes on DEL as text.
        if c.is_control() && c != '\t' {
            return;
        }
        if self.column >= LINE_CHARS {
            self.end_line();
        }
        if self.current.len() <= self.column {
            self.current.resize(self.column + 1, ' ');
        }
        self.current[self.column] = c;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.end_line(),
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: char) {
        let count =
            params.iter().next().and_then(|values| values.first()).map_or(0, |count| usize::from(*count));
        match (action, count) {
            ('K' | 'J', 0) => self.current.truncate(self.column),
            ('K', 2) => self.current.clear(),
            ('G', _) => self.column = count.saturating_sub(1).min(LINE_CHARS),
            ('C', _) => self.column = (self.column + count.max(1)).min(LINE_CHARS),
            ('D', _) => self.column = self.column.saturating_sub(count.max(1)),
            _ => {}
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
        if let [b"133", b"D", status] = params {
            self.prompt = String::from_utf8_lossy(status).parse().ok();
        }
    }
}
