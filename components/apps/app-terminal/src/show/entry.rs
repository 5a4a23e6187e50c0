//! One finished part of the transcript.

use tenon_app::view::{Level, Todo, TodoState};

use super::call::{self, Shown};
use crate::draw::markdown;
use crate::draw::text::{Line, Style, counted, hang, inside, listing, margin, paragraph};

const MESSAGE_ROWS: usize = 12;
const COMMAND_ROWS: usize = 100;
pub const THOUGHT: Style = Style::DIM.and(Style::ITALIC);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Folded,
    Unfolded,
}

#[derive(Clone)]
pub enum Entry {
    /// With the workspace.
    Banner(String),
    User {
        text: String,
        images: usize,
    },
    Reasoning(String),
    Reply(String),
    Call(Box<Shown>),
    /// One that the person ran.
    Command {
        source: String,
        output: String,
    },
    Todos(Vec<Todo>),
    Notice(Level, String),
}

impl Entry {
    pub fn lines(&self, columns: usize, detail: Detail) -> Vec<Line> {
        let room = inside(columns, 2);
        let marked = |mark: &str, style, lines| hang(&Line::of(mark, style).padded(2), lines);
        match self {
            Self::Banner(workspace) => {
                let name = Line::of("Tenon", Style::BOLD.and(Style::ACCENT));
                name.with(&format!(" {} · {workspace}", env!("CARGO_PKG_VERSION")), Style::DIM).wrap(columns)
            }
            Self::User { text, images } => {
                let mut lines = paragraph(text, Style::BOLD, room);
                if detail == Detail::Folded && lines.len() > MESSAGE_ROWS + 1 {
                    let hidden = lines.drain(MESSAGE_ROWS..).count();
                    lines.push(Line::of(&format!("… {}", counted(hidden, "more line")), THOUGHT));
                }
                lines.extend(
                    (*images > 0)
                        .then(|| Line::of(&format!("[{}]", counted(*images, "image")), Style::ACCENT)),
                );
                marked("›", Style::ACCENT.and(Style::BOLD), lines)
            }
            Self::Reasoning(text) if detail == Detail::Folded => {
                let start = Line::of(&format!("Thought: {}", tenon_app::glimpse(text, room)), THOUGHT);
                marked("∴", Style::DIM, vec![start.cut(room)])
            }
            Self::Reasoning(text) => marked("∴", Style::DIM, paragraph(text.trim(), THOUGHT, room)),
            Self::Reply(text) => hang(&reply_mark(), markdown::render(text, room)),
            Self::Call(call) => call.lines(columns, detail),
            Self::Command { source, output } => {
                let rows = if detail == Detail::Folded { COMMAND_ROWS } else { call::UNFOLDED_ROWS };
                let output = call::output_lines(output, inside(columns, 4), rows, Detail::Unfolded);
                let source =
                    marked("!", Style::YELLOW.and(Style::BOLD), paragraph(source, Style::BOLD, room));
                [source, margin(&Line::of("  │ ", Style::DIM), output)].concat()
            }
            Self::Todos(todos) => {
                let title = Line::of("Todos", Style::BOLD);
                marked(
                    "✓",
                    Style::GREEN,
                    [title].into_iter().chain(todos.iter().map(|it| todo(it).cut(room))).collect(),
                )
            }
            Self::Notice(Level::Info, text) => marked("·", Style::DIM, listing(text, Style::PLAIN, room)),
            Self::Notice(Level::Warning, text) => {
                marked("!", Style::YELLOW, paragraph(text, Style::YELLOW, room))
            }
            Self::Notice(Level::Error, text) => marked("✗", Style::RED, paragraph(text, Style::RED, room)),
        }
    }
}

pub fn reply_mark() -> Line {
    Line::of("• ", Style::PLAIN)
}

pub fn todo(Todo { content, status }: &Todo) -> Line {
    match status {
        TodoState::Completed => Line::of("☑ ", Style::DIM).with(content, Style::DIM.and(Style::STRUCK)),
        TodoState::InProgress => Line::of("▸ ", Style::ACCENT).with(content, Style::ACCENT),
        TodoState::Pending => Line::of("☐ ", Style::PLAIN).with(content, Style::PLAIN),
    }
}
