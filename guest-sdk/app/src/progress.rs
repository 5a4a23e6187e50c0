//! What a person sees on standard error while the task runs.

use serde_json::Value;

use crate::escape::{glimpse, printable};
use crate::happening::{Call, Happening};

const WIDTH: usize = 100;

/// The arguments that best say what a call is about.
const SUBJECTS: [&str; 6] = ["command", "pattern", "file_path", "path", "name", "topic"];

/// The work as it goes: the model's remarks, its calls, and those that failed.
pub fn work(happening: &Happening) -> String {
    match happening {
        // A reply without calls is the answer, which goes to standard output.
        Happening::Replied { reply, .. } if reply.tool_calls().next().is_some() => {
            match reply.text().trim() {
                "" => String::new(),
                remark => printable(remark) + "\n",
            }
        }
        Happening::Compacting => "Summarising the conversation to make room.\n".into(),
        Happening::Called(call) => {
            format!("> {} {}\n", glimpse(&call.name, WIDTH), glimpse(&subject(call), WIDTH))
        }
        Happening::Answered(result) if result.is_error => format!("  {}\n", glimpse(&result.text(), WIDTH)),
        _ => String::new(),
    }
}

/// What is told in every style, since it explains a wait or something missing.
pub fn warning(happening: &Happening) -> String {
    if let Happening::Notice(notice) = happening {
        let field = |name| printable(notice[name].as_str().unwrap_or_default());
        return format!("{}: {}\n", field("level"), field("text"));
    }
    let Happening::Retrying(retry) = happening else { return String::new() };
    let cause = glimpse(retry["failure"]["message"].as_str().unwrap_or("the request failed"), 3 * WIDTH);
    let number = |name| retry[name].as_u64().unwrap_or_default();
    let (count, limit, delay) = (number("retry"), number("maxRetries"), number("delayMs"));
    format!("warning: {cause} (retry {count} of {limit} in {}.{} s)\n", delay / 1000, delay % 1000 / 100)
}

fn subject(call: &Call) -> String {
    let input = call.input();
    let subject = SUBJECTS.iter().find_map(|name| input.get(name).and_then(Value::as_str));
    subject.map_or_else(|| input.to_string(), String::from)
}
