//! Markdown as wrapped lines.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::highlight::highlight;
use super::table::Table;
use super::text::{Line, Style, inside};

const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// Quotes and lists that nest deeper are indented no further.
const MAX_MARGINS: usize = 12;
const RULE_COLUMNS: usize = 40;

pub fn render(source: &str, columns: usize) -> Vec<Line> {
    let mut writer = Writer { columns, ..Writer::default() };
    Parser::new_ext(source, OPTIONS).for_each(|event| writer.write(event));
    writer.end_text();
    writer.lines
}

/// For a text that is still arriving.
pub struct LastBlock {
    /// What comes before this can no longer change.
    pub start: usize,
    /// A new row may change the width of every column.
    pub has_table: bool,
}

pub fn last_block(source: &str) -> LastBlock {
    let (mut last, mut depth) = (LastBlock { start: 0, has_table: false }, 0);
    for (event, range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        // Until its first line is whole, a block may turn out to continue the one before.
        if depth == 0 && source[range.start..].contains('\n') {
            let start = source[..range.start].rfind('\n').map_or(0, |end| end + 1);
            last = LastBlock { start, has_table: false };
        }
        last.has_table |= matches!(event, Event::Start(Tag::Table(_)));
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    last
}

/// What stands before the lines of a quote or an item.
struct Margin {
    /// A bullet or a number, until it has been used.
    first: Option<Line>,
    rest: Line,
}

#[derive(Default)]
struct Writer {
    columns: usize,
    lines: Vec<Line>,
    text: Line,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    /// The target of each open link.
    links: Vec<String>,
    /// Its language and its text.
    code: Option<(String, String)>,
    table: Option<Table>,
}

impl Writer {
    fn write(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => match &mut self.code {
                Some((_, code)) => code.push_str(&text),
                None => self.push(&text, Style::PLAIN),
            },
            Event::Code(text) => self.push(&text, Style::CYAN),
            Event::InlineHtml(text) => self.push(&text.replace('\n', " "), Style::PLAIN),
            Event::Html(text) => {
                self.push(text.trim_end(), Style::PLAIN);
                self.end_text();
            }
            // A model that breaks a line means it.
            Event::SoftBreak | Event::HardBreak => self.end_text(),
            Event::Rule => {
                self.start_block();
                self.add(vec![Line::of(&"─".repeat(self.room().min(RULE_COLUMNS)), Style::DIM)]);
            }
            Event::TaskListMarker(is_done) => self.push(if is_done { "[x] " } else { "[ ] " }, Style::DIM),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.start_block(),
            Tag::Heading { level, .. } => {
                self.start_block();
                let is_main = level <= HeadingLevel::H2;
                self.styles.push(if is_main { Style::BOLD.and(Style::ACCENT) } else { Style::BOLD });
            }
            Tag::BlockQuote(_) => {
                self.start_block();
                let bar = Line::of("│ ", Style::DIM);
                self.margins.push(Margin { first: Some(bar.clone()), rest: bar });
            }
            Tag::CodeBlock(kind) => {
                self.start_block();
                let label = if let CodeBlockKind::Fenced(label) = &kind { label } else { "" };
                self.code = Some((label.split([' ', ',']).next().unwrap_or_default().into(), String::new()));
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                let mark =
                    Line::of(&number.map_or("- ".into(), |number| format!("{number}. ")), Style::ACCENT);
                self.margins.push(Margin { rest: Line::default().padded(mark.width()), first: Some(mark) });
            }
            Tag::Table(alignments) => {
                self.start_block();
                self.table = Some(Table::new(alignments));
            }
            Tag::TableHead | Tag::Strong => self.styles.push(Style::BOLD),
            Tag::Emphasis => self.styles.push(Style::ITALIC),
            Tag::Strikethrough => self.styles.push(Style::STRUCK),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles.push(Style::UNDERLINED);
                self.links.push(dest_url.to_string());
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.end_text(),
            TagEnd::Heading(_) => {
                self.end_text();
                self.styles.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_text();
                if self.is_at_mark() {
                    self.add(vec![Line::default()]);
                }
                self.margins.pop();
            }
            TagEnd::CodeBlock => {
                let (language, code) = self.code.take().unwrap_or_default();
                let room = inside(self.room(), 2);
                let rows = highlight(&code, &language).into_iter().flat_map(|line| line.split(room));
                let indent =
                    |row: Line| if row.is_empty() { row } else { Line::default().padded(2).then(row) };
                self.add(rows.map(indent).collect());
            }
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::TableCell => self.table.iter_mut().for_each(|table| table.push(take(&mut self.text))),
            TagEnd::Table => {
                let lines = self.table.take().map(|table| table.render(self.room()));
                self.add(lines.unwrap_or_default());
            }
            TagEnd::TableHead | TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => {
                self.styles.pop();
            }
            // The target is always shown, so that no link can pass for another.
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                if let Some(target) = self.links.pop().filter(|target| !self.text.ends_with(target)) {
                    self.push(&format!(" ({target})"), Style::DIM);
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, text: &str, style: Style) {
        self.text.push(text, self.styles.iter().fold(Style::PLAIN, |all, one| all.and(*one)).and(style));
    }

    /// Lists have no blank lines. Whether one is loose is known only at its end, too late for a stream.
    fn start_block(&mut self) {
        if !self.is_at_mark() || !self.text.is_empty() {
            self.end_text();
            if self.lists.is_empty() && !self.lines.is_empty() {
                self.add(vec![Line::default()]);
            }
        }
    }

    fn is_at_mark(&self) -> bool {
        self.margins.last().is_some_and(|margin| margin.first.is_some())
    }

    fn end_text(&mut self) {
        if !self.text.is_empty() {
            let lines = take(&mut self.text).wrap(self.room());
            self.add(lines);
        }
    }

    fn room(&self) -> usize {
        inside(self.columns, self.margins.iter().take(MAX_MARGINS).map(|margin| margin.rest.width()).sum())
    }

    fn add(&mut self, lines: Vec<Line>) {
        for line in lines {
            let margins =
                self.margins.iter_mut().map(|it| it.first.take().unwrap_or_else(|| it.rest.clone()));
            self.lines.push(margins.take(MAX_MARGINS).fold(Line::default(), Line::then).then(line));
        }
    }
}
