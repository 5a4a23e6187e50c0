//! Styled text. Everything on the screen is a [`Line`], and no line can hold a control character.

use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB: &str = "    ";
const ELLIPSIS: &str = "…";

/// Only the terminal's own sixteen colours are used, so that its theme decides, light or dark.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Style {
    /// Its SGR code, or 0.
    colour: u8,
    /// Bit N stands for the SGR code N.
    effects: u16,
}

impl Style {
    pub const PLAIN: Self = Self::colour(0);
    pub const RED: Self = Self::colour(31);
    pub const GREEN: Self = Self::colour(32);
    pub const YELLOW: Self = Self::colour(33);
    pub const BLUE: Self = Self::colour(34);
    pub const MAGENTA: Self = Self::colour(35);
    pub const CYAN: Self = Self::colour(36);
    pub const BOLD: Self = Self::effect(1);
    pub const DIM: Self = Self::effect(2);
    pub const ITALIC: Self = Self::effect(3);
    pub const UNDERLINED: Self = Self::effect(4);
    pub const REVERSED: Self = Self::effect(7);
    pub const STRUCK: Self = Self::effect(9);
    pub const ACCENT: Self = Self::CYAN;

    const fn colour(colour: u8) -> Self {
        Self { colour, effects: 0 }
    }

    const fn effect(code: u8) -> Self {
        Self { colour: 0, effects: 1 << code }
    }

    pub const fn and(self, other: Self) -> Self {
        let colour = if other.colour == 0 { self.colour } else { other.colour };
        Self { colour, effects: self.effects | other.effects }
    }

    fn select(self, out: &mut String) {
        let effects = (1..10).filter(|code| self.effects & (1 << code) != 0);
        out.push_str("\x1b[0");
        for code in effects.chain((self.colour != 0).then_some(self.colour)) {
            write!(out, ";{code}").ok();
        }
        out.push('m');
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Line(Vec<(String, Style)>);

impl Line {
    pub fn of(text: &str, style: Style) -> Self {
        Self::default().with(text, style)
    }

    pub fn with(mut self, text: &str, style: Style) -> Self {
        self.push(text, style);
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        rest.0.iter().for_each(|(text, style)| self.push_safe(text, *style));
        self
    }

    pub fn push(&mut self, text: &str, style: Style) {
        self.push_safe(&harmless(text), style);
    }

    fn push_safe(&mut self, text: &str, style: Style) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, known)) if *known == style => last.push_str(text),
            _ => self.0.push((text.to_owned(), style)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(text, _)| width(text)).sum()
    }

    pub fn ends_with(&self, end: &str) -> bool {
        self.0.iter().flat_map(|(text, _)| text.bytes()).rev().take(end.len()).eq(end.bytes().rev())
    }

    /// Each grapheme, with its width.
    pub fn cells(&self) -> impl Iterator<Item = (&str, Style, usize)> {
        self.0.iter().flat_map(|(text, style)| text.graphemes(true).map(|cell| (cell, *style, width(cell))))
    }

    pub fn padded(self, columns: usize) -> Self {
        let missing = columns.saturating_sub(self.width());
        self.with(&" ".repeat(missing), Style::PLAIN)
    }

    /// Ends in an ellipsis if it does not fit.
    pub fn cut(self, columns: usize) -> Self {
        if self.width() <= columns {
            return self;
        }
        let (mut start, mut used) = (Self::default(), ELLIPSIS.width());
        for (cell, style, width) in self.cells() {
            used += width;
            if used > columns {
                break;
            }
            start.push_safe(cell, style);
        }
        start.with(if columns == 0 { "" } else { ELLIPSIS }, Style::DIM)
    }

    /// Breaks after a space or beside a wide character, or else wherever the row is full.
    pub fn wrap(&self, columns: usize) -> Vec<Self> {
        self.rows(columns, true)
    }

    /// Fills each row, as suits code.
    pub fn split(&self, columns: usize) -> Vec<Self> {
        self.rows(columns, false)
    }

    fn rows(&self, columns: usize, by_words: bool) -> Vec<Self> {
        if self.width() <= columns {
            return vec![self.clone()];
        }
        let cells: Vec<_> = self.cells().collect();
        let shapes: Vec<_> = cells.iter().map(|&(cell, _, width)| (cell, width)).collect();
        let row = |range: std::ops::Range<usize>| {
            let mut cells = &cells[range];
            while by_words && let [rest @ .., (" ", ..)] = cells {
                cells = rest;
            }
            let mut row = Self::default();
            cells.iter().for_each(|&(cell, style, _)| row.push_safe(cell, style));
            row
        };
        break_rows(&shapes, columns, by_words).into_iter().map(row).collect()
    }

    pub fn write(&self, out: &mut String, is_styled: bool) {
        let mut current = Style::PLAIN;
        for (text, style) in &self.0 {
            if is_styled && std::mem::replace(&mut current, *style) != *style {
                style.select(out);
            }
            out.push_str(text);
        }
        if current != Style::PLAIN {
            Style::PLAIN.select(out);
        }
    }
}

/// The cells of each row. With `by_words`, one space may hang over the end of a row.
pub fn break_rows(cells: &[(&str, usize)], columns: usize, by_words: bool) -> Vec<std::ops::Range<usize>> {
    let (mut rows, mut start, mut used, mut chance) = (Vec::new(), 0, 0, 0);
    for (index, &(cell, width)) in cells.iter().enumerate() {
        if by_words && index > start && may_break_between(cells[index - 1], (cell, width)) {
            chance = index;
        }
        let room = columns + usize::from(by_words && cell == " ");
        while used + width > room && index > start {
            let end = if chance > start { chance } else { index };
            rows.push(start..end);
            (start, used) = (end, cells[end..index].iter().map(|(_, width)| width).sum());
        }
        used += width;
    }
    rows.push(start..cells.len());
    rows
}

/// Chinese and Japanese have no spaces, and start no line with closing punctuation.
fn may_break_between((before, before_width): (&str, usize), (after, after_width): (&str, usize)) -> bool {
    let beside_wide = before_width > 1 || after_width > 1;
    after != " "
        && (before == " "
            || beside_wide
                && !"，。、；：！？）》」』】,.;:!?)".contains(after)
                && !"（《「『【(".contains(before))
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(|cell| cell.width().min(2)).sum() }
}

/// Shows what a terminal would obey or reorder: a control character as its picture, such as `␛`.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push_str(TAB),
            '\0'..' ' => shown.extend(char::from_u32(u32::from('␀') + u32::from(character))),
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_unicode());
            }
            _ => shown.push(character),
        }
    }
    shown
}

/// Wraps each line of `text`.
pub fn paragraph(text: &str, style: Style, columns: usize) -> Vec<Line> {
    text.lines().flat_map(|line| Line::of(line, style).wrap(columns)).collect()
}

/// As [`paragraph`], for text that is laid out with spaces: what is wrapped stays under its item or column.
pub fn listing(text: &str, style: Style, columns: usize) -> Vec<Line> {
    let rows = |line: &str| {
        let column = line.rfind("  ").map_or(0, |gap| gap + 2);
        let column = column + if line[column..].starts_with("- ") { 2 } else { 0 };
        let (lead, rest) = line.split_at(if width(&line[..column]) * 2 < columns { column } else { 0 });
        let lead = Line::of(lead, style);
        hang(&lead, Line::of(rest, style).wrap(inside(columns, lead.width())))
    };
    text.lines().flat_map(rows).collect()
}

/// Puts `mark` before the first line, and as much space before the others.
pub fn hang(mark: &Line, lines: Vec<Line>) -> Vec<Line> {
    let indent = Line::default().padded(mark.width());
    let marked = |(index, line): (usize, Line)| match index {
        0 => mark.clone().then(line),
        _ if line.is_empty() => line,
        _ => indent.clone().then(line),
    };
    lines.into_iter().enumerate().map(marked).collect()
}

/// Puts `mark` before every line.
pub fn margin(mark: &Line, lines: Vec<Line>) -> Vec<Line> {
    lines.into_iter().map(|line| mark.clone().then(line)).collect()
}

/// What is left of `columns` beside a margin. It always has room for a wide character.
pub fn inside(columns: usize, margin: usize) -> usize {
    columns.saturating_sub(margin).max(2)
}

/// As `1 line` or `3 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
