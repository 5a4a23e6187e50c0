//! A tool call: its title, then its diff or its output.

use std::time::Duration;

use serde_json::Value;
use tenon_app::view::{Call, CallState, Diff, DiffLine, Kind, LineKind};

use super::entry::Detail;
use super::{duration, output, spinner};
use crate::draw::highlight::highlight;
use crate::draw::markdown;
use crate::draw::text::{Line, Style, counted, hang, inside, listing, margin};

const OUTPUT_ROWS: usize = 5;
const BODY_ROWS: usize = 8;
const DIFF_ROWS: usize = 40;
const NEW_FILE_ROWS: usize = 12;
const CHILD_ROWS: usize = 6;
pub const UNFOLDED_ROWS: usize = 2000;
const MAX_PRINTED_BYTES: usize = 8 << 10;
const MAX_CHILDREN: usize = 200;
/// A quicker call's time is not worth reading.
const NOTABLE_MS: u64 = 2000;

#[derive(Clone)]
pub struct Shown {
    pub call: Call,
    /// The end of what it has printed while it runs.
    printed: String,
    /// The calls that its program made, the latest last.
    children: Vec<Call>,
}

impl Shown {
    pub fn new(call: Call) -> Self {
        Self { call: slim(call), printed: String::new(), children: Vec::new() }
    }

    pub fn change(&mut self, call: Call) {
        self.call = slim(call);
    }

    pub fn change_child(&mut self, call: Call) {
        let call = Call { output: String::new(), diff: None, ..slim(call) };
        match self.children.iter_mut().find(|child| child.id == call.id) {
            Some(child) => *child = call,
            None => self.children.push(call),
        }
        self.children.drain(..self.children.len().saturating_sub(MAX_CHILDREN));
    }

    pub fn print(&mut self, text: &str) {
        self.printed += text;
        self.printed
            .drain(..self.printed.ceil_char_boundary(self.printed.len().saturating_sub(MAX_PRINTED_BYTES)));
    }

    pub fn lines(&self, columns: usize, detail: Detail) -> Vec<Line> {
        let Self { call, printed, children } = self;
        let limit = |rows| if detail == Detail::Unfolded { UNFOLDED_ROWS } else { rows };
        let (room, bar) = (inside(columns, 4), Line::of("  │ ", Style::DIM));
        let mut lines = hang(&mark(call), title(call).wrap(inside(columns, 2)));

        // A plan has been shown whole with its question, and a subagent's brief is for the subagent.
        let language = call.language.as_deref().unwrap_or_default();
        let body = match &call.body {
            Some(body) if language != "markdown" => {
                highlight(body, language).iter().flat_map(|line| line.split(room)).collect()
            }
            Some(body) if detail == Detail::Unfolded => markdown::render(body, room),
            _ => Vec::new(),
        };
        lines.extend(margin(&Line::default().padded(4), head(body, limit(BODY_ROWS))));
        let children = children.iter().map(|child| mark(child).then(title(child)).cut(room)).collect();
        lines.extend(margin(&bar, tail(children, limit(CHILD_ROWS), 0)));

        if let Some(diff) = call.diff.as_ref().filter(|_| call.state != CallState::Running) {
            let rows = limit(if diff.before.is_none() { NEW_FILE_ROWS } else { DIFF_ROWS });
            lines.extend(diff_lines(diff, columns, rows));
        } else if call.state.is_open() || call.state == CallState::Cancelled {
            lines.extend(margin(&bar, output_lines(printed, room, limit(OUTPUT_ROWS), detail)));
        } else if call.tool == "ask_user_question" && call.state == CallState::Completed {
            lines.extend(margin(&bar, listing(&call.output, Style::PLAIN, room)));
        } else if detail == Detail::Unfolded || shows_output(call) {
            lines.extend(margin(&bar, output_lines(&call.output, room, limit(OUTPUT_ROWS), detail)));
        }
        lines
    }
}

/// Each question that the model asked, with what the person said.
fn answers(call: &Call) -> Option<String> {
    let said: Value =
        (call.tool == "ask_user_question").then(|| serde_json::from_str(&call.output).ok())??;
    let line = |(asked, said): (&Value, &Value)| {
        let words = said["selected"].as_array().into_iter().flatten().chain([&said["custom"]]);
        let words: Vec<_> = words.filter_map(Value::as_str).collect();
        format!("{}\n  → {}\n", asked["question"].as_str().unwrap_or_default(), words.join(", "))
    };
    Some(call.input["questions"].as_array()?.iter().zip(said["answers"].as_array()?).map(line).collect())
}

/// Drops what is large and never drawn, or meant for the model alone.
fn slim(mut call: Call) -> Call {
    if let Some(answers) = answers(&call) {
        (call.subject, call.output) = (String::new(), answers);
    }
    // The title has it.
    if let Some((output, last)) = call.output.rsplit_once('[')
        && last.starts_with("exit code: ")
        && call.state == CallState::Failed
    {
        call.output.truncate(output.len());
    }
    (call.input, call.images) = Default::default();
    if let Some(diff) = &mut call.diff {
        (diff.before, diff.after) = (diff.before.take().map(|_| String::new()), String::new());
    }
    call
}

/// What was read or found is for the model, and a refusal or a tool's error is in the title.
fn shows_output(call: &Call) -> bool {
    call.error_code.is_none() && matches!(call.kind, Kind::Execute | Kind::Other)
}

fn mark(call: &Call) -> Line {
    let (mark, style) = match call.state {
        CallState::Running => (spinner(), Style::ACCENT),
        CallState::AwaitingApproval => ("?", Style::YELLOW),
        CallState::Completed => ("✓", Style::GREEN),
        CallState::Failed => ("✗", Style::RED),
        CallState::Refused | CallState::Cancelled => ("✗", Style::YELLOW),
    };
    Line::of(mark, style).with(" ", Style::PLAIN)
}

fn title(call: &Call) -> Line {
    let mut title = Line::of(&call.verb, Style::BOLD);
    // Its body has the whole command.
    if !call.subject.is_empty() && call.language.as_deref() != Some("bash") {
        title.push(&format!(" {}", call.subject), Style::PLAIN);
    }
    let lines = (call.state == CallState::Completed && call.kind == Kind::Search)
        .then(|| counted(call.output.lines().count(), "line"));
    let time = call.duration_ms.filter(|&ms| ms >= NOTABLE_MS).map(|ms| duration(Duration::from_millis(ms)));
    let style = if call.state == CallState::Failed { Style::RED } else { Style::DIM };
    for (note, style) in [(call.summary.clone().or(lines), style), (time, Style::DIM)] {
        title = note.iter().fold(title, |title, note| title.with(" · ", Style::DIM).with(note, style));
    }
    title
}

pub fn output_lines(text: &str, columns: usize, rows: usize, detail: Detail) -> Vec<Line> {
    let all = output::lines(text);
    let hidden = all.len().saturating_sub(rows);
    let lines = all[hidden..].iter().flat_map(|line| match detail {
        Detail::Folded => {
            vec![Line::of(&line[..line.floor_char_boundary(4 * columns)], Style::DIM).cut(columns)]
        }
        Detail::Unfolded => Line::of(line, Style::PLAIN).split(columns),
    });
    tail(lines.collect(), usize::MAX, hidden)
}

fn diff_lines(diff: &Diff, columns: usize, rows: usize) -> Vec<Line> {
    let last_number = diff.hunks.iter().flatten().filter_map(|line| line.number).max();
    let digits = last_number.map_or(0, |number| number.to_string().len());
    let language = diff.path.rsplit('.').next().unwrap_or_default();
    let line = |DiffLine { kind, number, text }: &DiffLine| {
        let (sign, code) = match kind {
            LineKind::Context => (Line::of("  ", Style::DIM), Line::of(text, Style::DIM)),
            LineKind::Removed => (Line::of("- ", Style::RED), Line::of(text, Style::RED)),
            // All of a new file is added, so colour is better spent on its syntax.
            LineKind::Added if diff.before.is_none() => {
                (Line::of("+ ", Style::GREEN), highlight(text, language).pop().unwrap_or_default())
            }
            LineKind::Added => (Line::of("+ ", Style::GREEN), Line::of(text, Style::GREEN)),
        };
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        let gutter = Line::of(&format!("  {number:>digits$} "), Style::DIM).then(sign);
        hang(&gutter, code.split(inside(columns, gutter.width())))
    };
    let gap = Line::of(&format!("  {:>digits$}", "⋮"), Style::DIM);
    let (mut lines, mut hidden) = (Vec::new(), 0);
    for (index, hunk) in diff.hunks.iter().enumerate() {
        lines.extend((index > 0 && lines.len() < rows).then(|| gap.clone()));
        for changed in hunk {
            if lines.len() < rows { lines.extend(head(line(changed), rows)) } else { hidden += 1 }
        }
    }
    lines.extend((hidden > 0).then(|| Line::default().padded(2).then(folded(hidden, "more"))));
    lines
}

fn head(mut lines: Vec<Line>, rows: usize) -> Vec<Line> {
    let hidden = lines.len().saturating_sub(rows);
    lines.truncate(rows);
    lines.extend((hidden > 0).then(|| folded(hidden, "more")));
    lines
}

/// `before` lines have been left out already.
fn tail(lines: Vec<Line>, rows: usize, before: usize) -> Vec<Line> {
    let hidden = lines.len().saturating_sub(rows);
    let note = (before + hidden > 0).then(|| folded(before + hidden, "earlier"));
    note.into_iter().chain(lines.into_iter().skip(hidden)).collect()
}

fn folded(count: usize, which: &str) -> Line {
    Line::of(&format!("… {}", counted(count, &format!("{which} line"))), Style::DIM.and(Style::ITALIC))
}
