//! The plugins' log.

use std::time::{Duration, Instant};

use wasmtime::Result;

use super::bindings::tenon::kernel::log::{Host, Level};
use crate::fiber::{Guest, harmless};

const MAX_LINE_BYTES: usize = 4096;
/// Errors and warnings reach the user's terminal, so one plugin may write only so many in a while.
const MAX_LOUD_LINES: u32 = 50;
const WHILE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Loudness {
    since: Option<Instant>,
    lines: u32,
}

impl Loudness {
    fn count_line(&mut self) -> u32 {
        if self.since.is_none_or(|since| since.elapsed() > WHILE) {
            *self = Self { since: Some(Instant::now()), lines: 0 };
        }
        self.lines = self.lines.saturating_add(1);
        self.lines
    }
}

impl Host for Guest {
    fn write(&mut self, mut level: Level, message: String) -> Result<()> {
        let plugin = &self.fiber.row.id;
        if matches!(level, Level::Error | Level::Warn)
            && let Some(excess) = self.loudness.count_line().checked_sub(MAX_LOUD_LINES + 1)
        {
            if excess == 0 {
                tracing::warn!("plugin `{plugin}` logs too much; TENON_LOG=debug shows the rest");
            }
            level = Level::Debug;
        }
        let message = harmless(&message[..message.floor_char_boundary(MAX_LINE_BYTES)]);
        match level {
            Level::Error => tracing::error!(target: "plugin", "{plugin}: {message}"),
            Level::Warn => tracing::warn!(target: "plugin", "{plugin}: {message}"),
            Level::Info => tracing::info!(target: "plugin", "{plugin}: {message}"),
            Level::Debug => tracing::debug!(target: "plugin", "{plugin}: {message}"),
        }
        Ok(())
    }
}
