//! The transcript with nothing folded, on the alternate screen.

use crate::draw::text::{Line, Style};
use crate::input::keys::Key;
use crate::show::entry::{Detail, Entry};

const MAX_ROWS: usize = 20_000;

pub struct Pager {
    entries: Vec<Entry>,
    lines: Vec<Line>,
    /// What `lines` were made for.
    columns: usize,
    height: usize,
    /// How many rows lie below those that are shown.
    back: usize,
}

impl Pager {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, lines: Vec::new(), columns: 0, height: 1, back: 0 }
    }

    /// False if the key closes it.
    pub fn press(&mut self, key: &Key) -> bool {
        self.back = match key {
            Key::Escape | Key::Char('q') | Key::Ctrl('o' | 'c') => return false,
            Key::Up | Key::Char('k') => self.back.saturating_add(1),
            Key::Down | Key::Enter | Key::Char('j') => self.back.saturating_sub(1),
            Key::PageUp | Key::Char('b') | Key::Ctrl('u') => self.back.saturating_add(self.height),
            Key::PageDown | Key::Char(' ') | Key::Ctrl('d') => self.back.saturating_sub(self.height),
            Key::Home | Key::Char('g') => usize::MAX,
            Key::End | Key::Char('G') => 0,
            _ => self.back,
        };
        true
    }

    pub fn draw(&mut self, is_asked: bool, columns: usize, rows: usize) -> Vec<Line> {
        if std::mem::replace(&mut self.columns, columns) != columns {
            let blocks = self.entries.iter().rev().map(|entry| entry.lines(columns, Detail::Unfolded));
            let upwards = blocks.flat_map(|lines| lines.into_iter().rev().chain([Line::default()]));
            self.lines = upwards.take(MAX_ROWS).collect();
            self.lines.reverse();
        }
        self.height = rows.saturating_sub(1).max(1);
        self.back = self.back.min(self.lines.len().saturating_sub(self.height));
        let end = self.lines.len() - self.back;
        let mut page = self.lines[end.saturating_sub(self.height)..end].to_vec();
        page.resize(self.height, Line::default());
        let waiting = if is_asked { "A question is waiting · " } else { "" };
        let help = format!(" {waiting}Line {end} of {} · ↑↓ PgUp PgDn scroll · q closes ", self.lines.len());
        page.push(Line::of(&help, Style::REVERSED));
        page
    }
}
