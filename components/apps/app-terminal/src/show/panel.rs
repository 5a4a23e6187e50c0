//! Above the composer: what is being done, and what waits.

use tenon_app::glimpse;
use tenon_app::view::{Goal, TodoState};

use super::{duration, entry, spinner};
use crate::draw::text::{Line, Style, counted};
use crate::ui::Ui;

/// Of each list.
const MAX_ROWS: usize = 4;

pub fn lines(ui: &Ui, columns: usize, height: usize) -> Vec<Line> {
    let status = ui.transcript.status();
    let row = |kind: &str, text: &str, note: &str| {
        let line = Line::of(&format!("{kind} "), Style::DIM).with(&glimpse(text, columns), Style::PLAIN);
        if note.is_empty() { line } else { line.with(&format!(" · {note}"), Style::DIM) }
    };
    let steers = status
        .queued
        .iter()
        .skip(ui.transcript.opening_message().iter().len())
        .map(|it| row(if it.steers { "↳ steer:" } else { "↳ next:" }, &it.text, ""));
    let queued =
        ui.queue.iter().zip(1..).map(|(text, number)| {
            row("↳ next:", text, if number == ui.queue.len() { "↑ edits" } else { "" })
        });
    let todos = status.todos.iter().filter(|todo| status.running && todo.status != TodoState::Completed);
    let goal = status.goal.iter().filter(|goal| goal.phase != "complete");
    let subagents = status.subagents.iter().filter(|subagent| subagent.running).map(|subagent| {
        row("◆ agent", &subagent.label, ui.transcript.delegated.get(&subagent.id).map_or("", String::as_str))
    });
    let jobs = status.jobs.iter().filter(|job| job.running).map(|job| row("◆ job", &job.label, &job.id));
    let lists: [Vec<_>; 5] = [
        todos.map(entry::todo).collect(),
        goal.map(|goal| row("◎ goal", &goal.objective, &progress(goal))).collect(),
        subagents.collect(),
        jobs.collect(),
        steers.chain(queued).collect(),
    ];

    let mut lines = Vec::from_iter(activity(ui));
    for mut list in lists {
        if list.len() > MAX_ROWS {
            let hidden = list.drain(MAX_ROWS - 1..).count();
            list.push(Line::of(&format!("… and {hidden} more"), Style::DIM));
        }
        lines.extend(list.into_iter().map(|line| Line::default().padded(2).then(line)));
    }
    if !lines.is_empty() {
        lines.insert(0, Line::default());
    }
    lines.truncate(height.max(2));
    lines
}

fn activity(ui: &Ui) -> Option<Line> {
    let (label, since) = match &ui.errand {
        Some((label, since)) => (&**label, *since),
        None if !ui.transcript.status().running => return None,
        None => {
            (if ui.transcript.is_thinking() { "Thinking" } else { "Working" }, ui.transcript.turn_started?)
        }
    };
    let note = format!(" {} · Esc interrupts", duration(since.elapsed()));
    Some(Line::of(&format!("{} {label}", spinner()), Style::ACCENT).with(&note, Style::DIM))
}

fn progress(Goal { phase, rounds, .. }: &Goal) -> String {
    format!("{phase}, {}", counted(*rounds as usize, "round"))
}
