//! Tabs of the one browser that all the tests share.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use serde_json::{Value, json};

/// It is never waited for: it ends with its input, and so with the tests.
#[allow(clippy::zombie_processes)]
static DRIVER: LazyLock<Mutex<(ChildStdin, BufReader<ChildStdout>)>> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/web_ui/driver.mjs");
    let mut node =
        Command::new("node").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    Mutex::new((node.stdin.take().unwrap(), BufReader::new(node.stdout.take().unwrap())))
});

/// It shares no storage with any other.
pub struct Tab(u32);

impl Tab {
    #[track_caller]
    pub fn open(url: &str) -> Self {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let tab = Self(OPENED.fetch_add(1, Ordering::Relaxed));
        tab.run(&format!("await page.goto({url:?})"));
        tab
    }

    /// Runs the body of an async function, with the helpers of driver.mjs in scope.
    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        let mut reply = self.ask(script);
        assert!(!reply.is_null(), "the browser did not start; tests/setup.sh installs it");
        assert!(reply["error"].is_null(), "{}", reply["error"].as_str().unwrap());
        reply["value"].take()
    }

    fn ask(&self, script: &str) -> Value {
        let (input, output) = &mut *DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
        let mut line = String::new();
        writeln!(input, "{}", json!({ "tab": self.0, "script": script }))
            .and_then(|()| output.read_line(&mut line))
            .ok();
        serde_json::from_str(&line).unwrap_or_default()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.ask("await context.close()");
    }
}
