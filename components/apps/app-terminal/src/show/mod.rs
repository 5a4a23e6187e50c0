//! What a session looks like.

mod call;
pub mod entry;
mod output;
pub mod panel;
pub mod status;
mod stream;
pub mod transcript;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tenon_sdk::scopes;

pub const TICK_MS: u64 = 100;
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub fn workspace() -> String {
    scopes::own().ceiling().workspace
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn spinner() -> &'static str {
    SPINNER[(now_ms() / TICK_MS % SPINNER.len() as u64) as usize]
}

/// As `8s`, `2m 05s` or `1h 12m`.
fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
