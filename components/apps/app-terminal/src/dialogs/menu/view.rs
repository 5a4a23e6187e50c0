//! What an open menu looks like.

use super::{Item, MAX_LIST_ROWS, Menu, Open, Typing};
use crate::draw::canvas::Frame;
use crate::draw::markdown;
use crate::draw::text::{Line, Style, hang, inside, margin, paragraph, width};

const MAX_LABEL_COLUMNS: usize = 60;
/// How the host marks the lines of what it asks about, such as a command.
const QUOTED: &str = "  | ";

impl Open {
    pub(super) fn draw(
        &mut self,
        columns: usize,
        height: usize,
        finished: &mut Vec<Line>,
        frame: &mut Frame,
    ) {
        let room = inside(columns, 2);
        let bar = Line::of("┃ ", if self.menu.is_unbidden { Style::YELLOW } else { Style::ACCENT });
        if let Some(document) = self.menu.document.take() {
            finished.push(Line::default());
            finished.extend(margin(&Line::of("│ ", Style::DIM), markdown::render(&document, room)));
        }
        let mut heading = paragraph(&self.menu.title, Style::BOLD, room);
        heading.extend(self.menu.text.lines().flat_map(|line| text_rows(line, room)));
        let least = self.menu.items.len().min(4) + 3;
        if !self.has_spilt && heading.len() > 2 && heading.len() + least > height {
            self.has_spilt = true;
            finished.push(Line::default());
            finished.extend(margin(&bar, heading.clone()));
        }
        if self.has_spilt {
            heading = vec![Line::of("Scroll up to read it all.", Style::BOLD)];
        }
        heading.extend((!self.menu.text.is_empty()).then(Line::default));
        let list_height = height.saturating_sub(heading.len() + 2).clamp(1, MAX_LIST_ROWS);
        frame.add(margin(&bar, heading));

        if self.menu.typing == Typing::Search {
            frame.append(self.editor.frame(&bar, "Type to search", columns, 1));
        }
        let listed = self.listed();
        frame.add(margin(&bar, self.list(&listed, room, list_height)));
        if let Typing::Words(hint) = self.menu.typing {
            let is_selected = self.menu.selected == listed.len();
            let mark = bar.clone().with(if is_selected { "› " } else { "  " }, Style::ACCENT);
            let mark = mark.with(if listed.is_empty() { "" } else { "  " }, Style::PLAIN);
            let field = self.editor.frame(&mark, hint, columns, list_height.min(3));
            frame.append(Frame { cursor: field.cursor.filter(|_| is_selected), ..field });
        }
        frame.add([Line::default().padded(2).with(&self.help(listed.len()), Style::DIM)]);
    }

    /// The rows that fit, round the selected item. That one is shown whole, unless the list is searched.
    fn list(&self, listed: &[usize], columns: usize, height: usize) -> Vec<Line> {
        let Menu { items, selected, typing, takes_several, .. } = &self.menu;
        let is_searched = *typing == Typing::Search;
        let widest = items.iter().map(|item| width(&item.label)).max().unwrap_or(0);
        let label_columns = widest.min(MAX_LABEL_COLUMNS).min(columns * 3 / 5);
        let rows = |(position, &index): (usize, &usize)| {
            let (Item { label, note, .. }, is_selected) =
                (&items[index], position == *selected && self.is_ready);
            let style = if is_selected { Style::ACCENT } else { Style::PLAIN };
            let mut mark = Line::of(if is_selected { "› " } else { "  " }, Style::ACCENT);
            if !is_searched {
                mark.push(&format!("{} ", self.key_of(index).unwrap_or(' ')), Style::DIM);
            }
            if *takes_several {
                mark.push(if self.ticked.contains(&index) { "[x] " } else { "[ ] " }, style);
            }
            let (label, room) = (Line::of(label, style), inside(columns, mark.width()));
            let note = Line::of(note, Style::DIM);
            let rows = if !is_selected || is_searched {
                let label =
                    if note.is_empty() { label } else { label.cut(label_columns).padded(label_columns + 2) };
                vec![label.then(note).cut(room)]
            } else if note.is_empty() {
                label.wrap(room)
            } else if label.width() <= label_columns {
                hang(&label.padded(label_columns + 2), note.wrap(inside(room, label_columns + 2)))
            } else {
                [label.wrap(room), note.wrap(room)].concat()
            };
            hang(&mark, rows)
        };
        let first = (selected + 1).min(listed.len()).saturating_sub(height);
        listed.iter().enumerate().skip(first).take(height).flat_map(rows).collect()
    }

    fn help(&self, count: usize) -> String {
        let Menu { selected, typing, takes_several, items, .. } = &self.menu;
        match typing {
            _ if !self.is_ready => String::new(),
            Typing::Search if count == 0 => "Nothing matches · Esc closes".into(),
            Typing::Search => format!("{} of {count} · Enter chooses · Esc closes", selected + 1),
            Typing::Shortcuts if self.has_draft && self.menu.is_unbidden => {
                "↑↓ select · Enter confirms · Esc cancels · Letters go to your message".into()
            }
            _ if *takes_several => "Space ticks · Enter confirms · Esc cancels".into(),
            _ if items.is_empty() => "Enter confirms · Esc cancels".into(),
            _ => "↑↓ select · Enter confirms · Esc cancels".into(),
        }
    }
}

/// Each row of a quoted line keeps the mark, so that none can pass for the host's own words.
fn text_rows(line: &str, columns: usize) -> Vec<Line> {
    match line.strip_prefix(QUOTED) {
        Some(quoted) => {
            let rows = Line::of(quoted, Style::BOLD.and(Style::ACCENT)).split(inside(columns, QUOTED.len()));
            margin(&Line::of(QUOTED, Style::DIM), rows)
        }
        None => Line::of(line, Style::PLAIN).wrap(columns),
    }
}
