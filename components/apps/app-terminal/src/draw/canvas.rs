//! Turns frames into escape sequences.
//!
//! Finished lines are printed once and scroll into the terminal's own history. Only the few rows below
//! them are redrawn, by relative moves and only where they differ. Nothing ever clears the screen or
//! reaches above those rows, so a person who has scrolled up stays where they are.

use std::fmt::Write;

use super::text::{Line, break_rows};

/// Holds the picture until the frame is whole, and keeps a misjudged width from wrapping a row.
const BEGIN: &str = "\x1b[?2026h\x1b[?25l\x1b[?7l";
const END: &str = "\x1b[?7h\x1b[?2026l";
const SHOW_CURSOR: &str = "\x1b[?25h";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
}

/// The rows that are redrawn.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Frame {
    pub lines: Vec<Line>,
    pub cursor: Option<Cursor>,
}

impl Frame {
    pub fn add(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.lines.extend(lines);
    }

    pub fn append(&mut self, Self { lines, cursor }: Self) {
        let moved = cursor.map(|cursor| Cursor { row: cursor.row + self.lines.len(), ..cursor });
        self.cursor = moved.or(self.cursor);
        self.add(lines);
    }

    /// What is too tall loses its top, as a row that has scrolled off can never be redrawn.
    fn fitted(mut self, columns: usize, rows: usize) -> Self {
        let excess = self.lines.len().saturating_sub(rows);
        let first = self.cursor.map_or(excess, |cursor| excess.min(cursor.row));
        self.lines = self.lines.into_iter().skip(first).take(rows).map(|line| line.cut(columns)).collect();
        let within = |at: Cursor| Cursor { row: at.row - first, column: at.column.min(columns - 1) };
        Self { cursor: self.cursor.map(within), ..self }
    }
}

pub struct Canvas {
    pub columns: usize,
    pub rows: usize,
    is_styled: bool,
    shown: Frame,
    /// Where the terminal's cursor is, counted from the first row of `shown`.
    at: Cursor,
    /// The rows on the screen may no longer be those of `shown`.
    is_stale: bool,
}

impl Canvas {
    pub fn new(columns: usize, rows: usize, is_styled: bool) -> Self {
        Self { columns, rows, is_styled, shown: Frame::default(), at: Cursor::default(), is_stale: false }
    }

    /// A terminal rewraps the rows that no longer fit, which moves the cursor away from the first.
    pub fn resize(&mut self, columns: usize, rows: usize) {
        (self.columns, self.rows, self.is_stale) = (columns, rows, true);
    }

    /// Something else has drawn, and left the cursor at the start of a line.
    pub fn forget(&mut self) {
        *self = Self::new(self.columns, self.rows, self.is_styled);
    }

    /// Prints `finished` for good and `frame` below it. Empty if that would change nothing.
    pub fn draw(&mut self, finished: &[Line], frame: Frame) -> String {
        let frame = frame.fitted(self.columns, self.rows);
        if finished.is_empty() && frame == self.shown && !self.is_stale {
            return String::new();
        }
        let mut out = String::from(BEGIN);
        move_up(&mut out, self.rows_above_cursor());
        let old = std::mem::take(&mut self.shown).lines;
        let old = if std::mem::take(&mut self.is_stale) { None } else { Some(old) };
        let finished: Vec<_> = finished.iter().flat_map(|line| line.split(self.columns)).collect();
        let blank = [Line::default()];
        let live = if frame.lines.is_empty() { &blank[..] } else { &frame.lines };

        let count = finished.len() + live.len();
        for (index, line) in finished.iter().chain(live).enumerate() {
            let is_last = index + 1 == count;
            out += if index == 0 { "\r" } else { "\r\n" };
            let clears_below = is_last && old.as_ref().is_none_or(|old| old.len() > count);
            if clears_below || old.as_ref().and_then(|old| old.get(index)) != Some(line) {
                // Erasing a whole row also undoes its link to the next, had the terminal wrapped it.
                out += if clears_below { "\x1b[2K\x1b[C\x1b[J\r" } else { "\x1b[2K" };
                line.write(&mut out, self.is_styled);
            }
        }
        self.at = frame.cursor.unwrap_or(Cursor { row: live.len() - 1, column: 0 });
        move_up(&mut out, live.len() - 1 - self.at.row);
        write!(out, "\x1b[{}G", self.at.column + 1).ok();
        out += if frame.cursor.is_some() { SHOW_CURSOR } else { "" };
        self.shown = frame;
        out + END
    }

    /// Fills the alternate screen.
    pub fn cover(&self, lines: Vec<Line>) -> String {
        let mut out = String::from(BEGIN);
        for (line, row) in lines.into_iter().zip(1..=self.rows) {
            write!(out, "\x1b[{row}H\x1b[2K").ok();
            line.cut(self.columns).write(&mut out, self.is_styled);
        }
        out + END
    }

    fn rows_above_cursor(&self) -> usize {
        if !self.is_stale {
            return self.at.row;
        }
        let rewrapped = |line: &Line, until: usize| {
            let mut used = 0;
            let cells = line.cells().map(|(cell, _, width)| (cell, width));
            let cells: Vec<_> = (cells.take_while(|(_, width)| {
                used += width;
                used - width <= until
            }))
            .collect();
            break_rows(&cells, self.columns, false).len()
        };
        let lines = &self.shown.lines;
        let above: usize = lines.iter().take(self.at.row).map(|line| rewrapped(line, usize::MAX)).sum();
        above + lines.get(self.at.row).map_or(0, |line| rewrapped(line, self.at.column) - 1)
    }
}

fn move_up(out: &mut String, rows: usize) {
    if rows > 0 {
        write!(out, "\x1b[{rows}A").ok();
    }
}
