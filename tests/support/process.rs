//! The binary while it runs, and what it left when it ended.

use std::io::Read;
use std::process::{Child, ChildStdin, Command};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::process::{Pid, Signal, kill_process};

use super::{Model, Request, ToolResult, eventually};

/// Dropping it kills the process.
pub struct Running<'a> {
    child: Child,
    stdout: Capture,
    stderr: Capture,
    model: &'a Model,
    earlier_requests: usize,
}

impl<'a> Running<'a> {
    pub(super) fn start(command: &mut Command, model: &'a Model) -> Self {
        let earlier_requests = model.request_count();
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (Capture::start(child.stdout.take()), Capture::start(child.stderr.take()));
        Self { child, stdout, stderr, model, earlier_requests }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard input stays open and idle until this is taken and dropped.
    pub fn stdin(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn wait_for_stdout(&self, text: &str) {
        self.stdout.wait_for(text);
    }

    #[track_caller]
    pub fn wait_for_stderr(&self, text: &str) {
        self.stderr.wait_for(text);
    }

    pub fn stderr_so_far(&self) -> String {
        self.stderr.text()
    }

    /// Waits for the exit, and checks that every request paired its calls with results.
    #[track_caller]
    pub fn finish(mut self) -> Run {
        let ended = eventually(|| {
            self.child.try_wait().unwrap().is_some() && self.stdout.is_closed() && self.stderr.is_closed()
        });
        assert!(ended, "tenon, or something that holds its output, did not end:\n{}", self.stderr.text());
        self.model.assert_requests_were_valid();
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: self.stdout.text(),
            stderr: self.stderr.text(),
            requests: self.model.requests().split_off(self.earlier_requests),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// What the model was sent during this run.
    pub requests: Vec<Request>,
}

impl Run {
    #[track_caller]
    pub fn assert_code(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard output of a run that must have succeeded, without its last line break.
    #[track_caller]
    pub fn answer(&self) -> &str {
        self.assert_code(0).stdout.trim_end_matches('\n')
    }

    #[track_caller]
    pub fn last_request(&self) -> &Request {
        let Some(request) = self.requests.last() else {
            panic!("the model was never asked:\n{}", self.stderr)
        };
        request
    }

    /// All the results that the model had seen by its last request.
    #[track_caller]
    pub fn tool_results(&self) -> Vec<ToolResult> {
        self.last_request().tool_results()
    }

    #[track_caller]
    pub fn tool_texts(&self) -> Vec<String> {
        self.tool_results().into_iter().map(|result| result.text).collect()
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let sink = bytes.clone();
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }

    fn is_closed(&self) -> bool {
        self.reader.is_finished()
    }

    #[track_caller]
    fn wait_for(&self, text: &str) {
        eventually(|| self.is_closed() || self.text().contains(text));
        super::assert_contains(&self.text(), text);
    }
}
