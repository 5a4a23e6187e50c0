//! What front ends share: the [`view`] of a session, the common [`commands`] and [`flags`], and agents
//! in a [`workspace`] that a person names.
//!
//! An app that runs one task on the console calls [`run`] from its `main`, and [`observe`] from its
//! `session-event` listener.

mod attachments;
pub mod background;
pub mod commands;
mod escape;
pub mod family;
pub mod flags;
pub mod fuzzy;
mod happening;
pub mod json;
mod outcome;
pub mod progress;
pub mod prompt;
mod questions;
pub mod stored;
mod task;
pub mod view;
mod watch;
pub mod workspace;

use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{AgentOptions, Message};
use tenon_sdk::{Error, Result};

pub use crate::attachments::Attachments;
pub use crate::escape::{glimpse, json_line, printable};
pub use crate::happening::Happening;
pub use crate::outcome::Outcome;
pub use crate::questions::next_question;
pub use crate::task::{Answer, Run, Task, briefly, next_signal, run_task};
pub use crate::watch::observe;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// The answer on standard output; notices, retries and errors on standard error.
    Plain,
    /// As `Plain`, with a line on standard error for each tool call.
    Progress,
    /// One JSON object a line on standard output.
    Json,
}

/// Returns the exit code. `task` is a future so that a signal can end the wait for standard input.
pub async fn run(style: Style, options: AgentOptions, task: impl Future<Output = Result<String>>) -> u8 {
    run_task(style, options, async { Ok(Message::user("user", task.await?)) }).await
}

/// Reports bad usage or configuration, and returns its exit code.
pub async fn refuse(style: Style, error: Error) -> u8 {
    Outcome::not_started(error).report(style, &Answer::Text(String::new())).await
}

/// Writes [`printable`] text to standard output. A reader that has gone, as `head` does, is no error.
pub async fn print(text: &str) -> Result<()> {
    match console::write(Channel::Stdout, printable(text)).await {
        Err(error) if error.code() == "CLOSED" => Ok(()),
        written => written,
    }
}
