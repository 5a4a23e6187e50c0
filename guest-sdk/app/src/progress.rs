//! What a person sees on standard error while the task runs.

use crate::escape::{glimpse, printable};
use crate::happening::Happening;
use crate::view::{self, Call, Goal, Level, Part, Status, Todo, TodoState, Update};

const WIDTH: usize = 100;

/// The work as it goes: the model's remarks, its calls, and those that failed.
pub fn work(happening: &Happening) -> String {
    match happening {
        // A reply without calls is the answer, which goes to standard output.
        Happening::Replied { reply, .. } if reply.tool_calls().next().is_some() => remark(&reply.text()),
        Happening::Compacting => remark(view::COMPACTING),
        Happening::Called(call) => called(&call.name, &view::subject(&call.name, &call.input())),
        Happening::Answered(result) if result.is_error => outcome(&result.text()),
        _ => String::new(),
    }
}

/// What is told in every style, since it explains a wait or something missing.
pub fn warning(happening: &Happening) -> String {
    match happening {
        Happening::Notice(data) => {
            notice(Level::named(data["level"].as_str()), data["text"].as_str().unwrap_or_default())
        }
        Happening::Retrying(data) => notice(Level::Warning, &view::retry(data)),
        _ => String::new(),
    }
}

pub(crate) fn notice(level: Level, text: &str) -> String {
    let level = match level {
        Level::Info => "info",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    format!("{level}: {}\n", printable(text))
}

/// As [`work`], with what only the view knows: outcomes, calls within calls, todos and the goal.
pub(crate) fn update(update: &Update, status: &Status) -> String {
    let indent = |call: &Call| if call.parent.is_some() { "  " } else { "" };
    match update {
        Update::Reply { text, is_last: false, .. } => remark(text),
        Update::CallStarted(call) => indent(call).to_owned() + &called(&call.tool, &call.subject),
        Update::CallChanged(call) => match (&call.error_code, &call.summary) {
            (Some(_), _) => indent(call).to_owned() + &outcome(&call.output),
            (None, Some(summary)) => indent(call).to_owned() + &outcome(summary),
            (None, None) => String::new(),
        },
        Update::Notice { level, text } => notice(*level, text),
        Update::Status { part: Part::Todos } => status.todos.iter().map(todo).collect(),
        Update::Status { part: Part::Goal } => status.goal.iter().map(goal).collect(),
        _ => String::new(),
    }
}

fn remark(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        remark => printable(remark) + "\n",
    }
}

fn called(tool: &str, subject: &str) -> String {
    format!("> {}\n", format!("{} {}", glimpse(tool, WIDTH), glimpse(subject, WIDTH)).trim_end())
}

fn outcome(text: &str) -> String {
    format!("  {}\n", glimpse(text, WIDTH))
}

fn todo(Todo { content, status }: &Todo) -> String {
    let mark = match status {
        TodoState::Pending => ' ',
        TodoState::InProgress => '>',
        TodoState::Completed => 'x',
    };
    outcome(&format!("[{mark}] {content}"))
}

fn goal(Goal { objective, phase, rounds, .. }: &Goal) -> String {
    outcome(&format!("goal {phase}, round {rounds}: {objective}"))
}
