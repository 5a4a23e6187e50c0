//! A text of several lines, with the keys of readline.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::keys::Key;
use crate::draw::canvas::{Cursor, Frame};
use crate::draw::text::{Line, Style, break_rows, counted, harmless, width};

/// A paste that is larger is folded: one private character stands for it, and shows as a label.
const MAX_OPEN_LINES: usize = 8;
const MAX_OPEN_BYTES: usize = 1000;
const FIRST_FOLD: u32 = 0x10_0000;
const MAX_UNDO_STEPS: usize = 100;

#[derive(Default)]
pub struct Editor {
    text: String,
    /// A byte offset.
    cursor: usize,
    folds: Vec<String>,
    killed: String,
    undo: Vec<(String, usize)>,
    /// The width that it was last drawn at, which Up and Down go by.
    columns: usize,
}

struct Cell {
    offset: usize,
    shown: String,
    style: Style,
}

/// Its cells, and the offset that follows them.
type Row = (Vec<Cell>, usize);

impl Editor {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// With every paste in its place.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for character in self.text.chars() {
            match self.fold(character) {
                Some(paste) => text.push_str(paste),
                None => text.push(character),
            }
        }
        text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), "");
        if text.len() > 8 * MAX_OPEN_BYTES || text.chars().any(is_fold) {
            self.paste(text)
        } else {
            self.insert(text)
        }
    }

    pub fn take(&mut self) -> String {
        let text = self.text();
        *self = Self { killed: self.killed.replace(is_fold, ""), ..Self::default() };
        text
    }

    /// Replaces the last `bytes` before the cursor.
    pub fn complete(&mut self, bytes: usize, with: &str) {
        self.replace(self.cursor - bytes..self.cursor, with);
    }

    /// False if the key means nothing here, as Up does in the first row.
    pub fn press(&mut self, key: &Key) -> bool {
        let cursor = self.cursor;
        match key {
            Key::Char(character) => self.paste(character.encode_utf8(&mut [0; 4])),
            Key::Paste(text) => self.paste(text),
            Key::Newline => self.insert("\n"),
            Key::Backspace => self.replace(self.previous()..cursor, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(cursor..self.next(), ""),
            Key::Left => self.cursor = self.previous(),
            Key::Right => self.cursor = self.next(),
            Key::WordLeft => self.cursor = self.word_start(char::is_alphanumeric),
            Key::WordRight => self.cursor = self.word_end(),
            Key::Home => self.cursor = self.line().start,
            Key::End => self.cursor = self.line().end,
            Key::Up => return self.change_row(-1),
            Key::Down => return self.change_row(1),
            Key::WordBackspace => self.kill(self.word_start(char::is_alphanumeric)..cursor),
            Key::Ctrl('w') => self.kill(self.word_start(|character| !character.is_whitespace())..cursor),
            Key::Alt('d') => self.kill(cursor..self.word_end()),
            Key::Ctrl('u') => self.kill(self.line().start.min(self.previous())..cursor),
            Key::Ctrl('k') => self.kill(cursor..self.line().end.max(self.next())),
            Key::Ctrl('y') => self.insert(&self.killed.clone()),
            Key::Ctrl('_') => {
                self.undo.pop().into_iter().for_each(|before| (self.text, self.cursor) = before)
            }
            _ => return false,
        }
        true
    }

    /// At most `height` rows round the cursor, each after `mark`. `hint` stands in for an empty text.
    pub fn frame(&mut self, mark: &Line, hint: &str, columns: usize, height: usize) -> Frame {
        // One column is kept for the cursor.
        self.columns = columns.saturating_sub(mark.width() + 1).max(2);
        let rows = self.rows();
        let cursor = self.locate(&rows);
        let first = (cursor.row + 1).saturating_sub(height.max(1));
        let line = |(cells, _): &Row| {
            let line = cells.iter().fold(mark.clone(), |line, cell| line.with(&cell.shown, cell.style));
            line.with(if self.text.is_empty() { hint } else { "" }, Style::DIM)
        };
        Frame {
            lines: rows.iter().skip(first).take(height.max(1)).map(line).collect(),
            cursor: Some(Cursor { row: cursor.row - first, column: mark.width() + cursor.column }),
        }
    }

    fn paste(&mut self, text: &str) {
        let is_large = text.len() > MAX_OPEN_BYTES || text.lines().count() > MAX_OPEN_LINES;
        // A character that stands for a fold can itself be held only in one.
        match char::from_u32(FIRST_FOLD + self.folds.len() as u32) {
            Some(fold) if is_large || text.chars().any(is_fold) => {
                self.folds.push(text.to_owned());
                self.insert(fold.encode_utf8(&mut [0; 4]));
            }
            _ => self.insert(text),
        }
    }

    fn fold(&self, character: char) -> Option<&String> {
        self.folds.get(u32::from(character).checked_sub(FIRST_FOLD)? as usize)
    }

    fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, text);
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.text[range.clone()].to_owned();
            self.replace(range, "");
        }
    }

    fn replace(&mut self, range: Range<usize>, with: &str) {
        let is_word = |text: &str| text.ends_with(char::is_alphanumeric);
        let goes_on =
            range.is_empty() && with.chars().count() == 1 && is_word(with) && is_word(self.before_cursor());
        if !goes_on && self.text[range.clone()] != *with {
            self.undo.drain(..self.undo.len().saturating_sub(MAX_UNDO_STEPS));
            self.undo.push((self.text.clone(), self.cursor));
        }
        self.cursor = range.start + with.len();
        self.text.replace_range(range, with);
    }

    fn previous(&self) -> usize {
        self.before_cursor().grapheme_indices(true).next_back().map_or(0, |(offset, _)| offset)
    }

    fn next(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn word_start(&self, is_word: fn(char) -> bool) -> usize {
        self.before_cursor().trim_end_matches(|it| !is_word(it)).trim_end_matches(is_word).len()
    }

    fn word_end(&self) -> usize {
        let rest = self.text[self.cursor..].trim_start_matches(|it: char| !it.is_alphanumeric());
        self.text.len() - rest.trim_start_matches(char::is_alphanumeric).len()
    }

    fn line(&self) -> Range<usize> {
        let end = self.text[self.cursor..].find('\n').map_or(self.text.len(), |length| self.cursor + length);
        self.before_cursor().rfind('\n').map_or(0, |end| end + 1)..end
    }

    fn change_row(&mut self, step: isize) -> bool {
        let rows = self.rows();
        let Cursor { row, column } = self.locate(&rows);
        let Some(target) = row.checked_add_signed(step).filter(|&target| target < rows.len()) else {
            return false;
        };
        let (cells, end) = &rows[target];
        let mut used = 0;
        let reached = cells.iter().find(|cell| {
            used += width(&cell.shown);
            used > column
        });
        // The end of a wrapped row is the start of the next, so the cursor stops one short.
        let is_wrapped = self.text[*end..].chars().next().is_some_and(|next| next != '\n');
        self.cursor = reached.or(cells.last().filter(|_| is_wrapped)).map_or(*end, |cell| cell.offset);
        true
    }

    fn rows(&self) -> Vec<Row> {
        let (mut rows, mut start) = (Vec::new(), 0);
        for line in self.text.split('\n') {
            let cells: Vec<_> =
                line.grapheme_indices(true).map(|(at, text)| self.cell(start + at, text)).collect();
            let shapes: Vec<_> = cells.iter().map(|cell| (&*cell.shown, width(&cell.shown))).collect();
            let ranges =
                break_rows(&shapes, if self.columns == 0 { usize::MAX - 1 } else { self.columns }, true);
            let mut cells = cells.into_iter().peekable();
            for range in ranges {
                let row = cells.by_ref().take(range.len()).collect();
                rows.push((row, cells.peek().map_or(start + line.len(), |next| next.offset)));
            }
            start += line.len() + 1;
        }
        rows
    }

    fn cell(&self, offset: usize, grapheme: &str) -> Cell {
        let Some(paste) = grapheme.chars().next().and_then(|first| self.fold(first)) else {
            return Cell { offset, shown: harmless(grapheme), style: Style::PLAIN };
        };
        let size = match paste.lines().count() {
            1 => counted(paste.chars().count(), "character"),
            lines => counted(lines, "line"),
        };
        Cell { offset, shown: format!("[pasted {size}]"), style: Style::ACCENT }
    }

    fn locate(&self, rows: &[Row]) -> Cursor {
        let start = |(cells, end): &Row| cells.first().map_or(*end, |cell| cell.offset);
        let row = rows.iter().rposition(|row| start(row) <= self.cursor).unwrap_or(0);
        let before = rows[row].0.iter().filter(|cell| cell.offset < self.cursor);
        Cursor { row, column: before.map(|cell| width(&cell.shown)).sum() }
    }
}

fn is_fold(character: char) -> bool {
    u32::from(character) >= FIRST_FOLD
}
