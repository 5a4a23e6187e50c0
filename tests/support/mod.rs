//! What tests of the real binary share.
//!
//! ```ignore
//! let rig = Rig::new();
//! rig.write("notes.txt", "hello\n");
//! let run = rig.ask(Script::new().calls("read", json!({ "file_path": "notes.txt" })).says("Done."), "go");
//! assert_eq!(run.answer(), "Done.");
//! assert!(run.tool_results()[0].text.contains("hello"));
//! ```

pub mod cast;
mod fixtures;
mod log;
mod model;
mod process;
mod request;
mod rig;
mod rpc;
pub mod saved;
mod script;
pub mod servers;
mod terminal;
mod toolchains;
pub mod tools;

use std::time::{Duration, Instant};

pub use fixtures::fixture;
pub use log::Log;
pub use model::Model;
pub use process::{Run, Running};
pub use request::{Request, ToolResult};
pub use rig::Rig;
pub use rpc::Rpc;
pub use script::{Reply, Script};
pub use terminal::{CHOICES, PROMPT, Terminal};

/// How long anything may take before its test is called hung.
const PATIENCE: Duration = Duration::from_secs(120);

/// Returns once `happened` does.
#[track_caller]
pub fn wait_until(what: &str, happened: impl FnMut() -> bool) {
    assert!(eventually(happened), "gave up waiting until {what}");
}

pub fn eventually(mut happened: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !happened() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
