//! Events as a person reads them.

use serde_json::Value;
use tenon_app::glimpse;
use tenon_log::State;
use tenon_log::line::Envelope;
use tenon_log::summary::{date, model_named};
use tenon_log::transcript::parts;

const WIDTH: usize = 100;

/// Nothing for the events that only keep the books.
pub fn lines(state: &State, event: &Envelope, in_full: bool) -> String {
    let data = || serde_json::from_str::<Value>(event.data()).unwrap_or_default();
    let line = |label: &str, text: &str| {
        let text = if in_full { text.trim_end().replace('\n', "\n         ") } else { start_of(text) };
        format!("{:>6}   {label}: {text}\n", event.seq)
    };
    if let Some(message) = event.surface_message() {
        let replaced = event.replaces().ok().flatten();
        let replaced =
            replaced.map(|span| line("replaces", &format!("{} to {}", span.first_seq, span.last_seq)));
        let parts = parts(&message).into_iter().map(|(label, text)| line(&label, &text));
        return replaced.into_iter().chain(parts).collect();
    }
    let (turn, step) = (state.progress.turn, state.progress.step);
    match &*event.kind {
        "turn/start" => format!("\nturn {turn}, {}\n", date(event.time)),
        "step/start" => format!("  step {turn}.{step}\n"),
        "turn/end" => line("turn ended", &ending(&data()["reason"])),
        "request/header" => line("route", &model_named(&data()["header"]["config"]).unwrap_or_default()),
        "request/aside" => line("request aside", data()["purpose"].as_str().unwrap_or_default()),
        "assistant/attempt" => {
            line("failed attempt", data()["failure"]["message"].as_str().unwrap_or_default())
        }
        "session/end-seed" if data()["inherited"] == true => line("session", "copied up to here"),
        "session/end-seed" => line("session", "opened again"),
        "step/end" | "tool/call" | "request/sent" | "agent/inbox/spliced" => String::new(),
        // dsh notes each upload of its log.
        "session-log-deepseek/delivery-accepted" => String::new(),
        kind => line(kind, event.data()),
    }
}

/// Lines are joined, since the first is often only a tag.
fn start_of(text: &str) -> String {
    glimpse(&text.split_whitespace().take(WIDTH).collect::<Vec<_>>().join(" "), WIDTH)
}

fn ending(reason: &Value) -> String {
    let words = [&reason["kind"], &reason["reason"], &reason["error"]["message"]];
    words.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(": ")
}
