//! A scripted model for several agents at once. Each request goes to the part whose `[name]` comes last
//! in its user messages, and to `main` if there is none.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{Reply, Request, Run, Script, wait_until};

pub const MAIN: &str = "main";

type Line = Box<dyn FnOnce(&Request) -> Reply + Send>;

#[derive(Default)]
pub struct Cast(BTreeMap<String, VecDeque<Line>>);

impl Cast {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn says(self, part: &str, text: &str) -> Self {
        self.then(part, Reply::new().text(text))
    }

    pub fn calls(self, part: &str, tool: &str, arguments: Value) -> Self {
        self.then(part, Reply::new().call(tool, arguments))
    }

    pub fn then(self, part: &str, reply: Reply) -> Self {
        self.then_with(part, |_| reply)
    }

    /// Opens `gate` when the request arrives.
    pub fn opens(self, part: &str, gate: &Gate, reply: Reply) -> Self {
        let gate = gate.clone();
        self.then_with(part, move |_| {
            gate.open();
            reply
        })
    }

    /// Replies only once `gate` is open.
    pub fn awaits(
        self,
        part: &str,
        gate: &Gate,
        reply: impl FnOnce(&Request) -> Reply + Send + 'static,
    ) -> Self {
        let gate = gate.clone();
        self.then_with(part, move |request| {
            gate.wait();
            reply(request)
        })
    }

    pub fn then_with(mut self, part: &str, line: impl FnOnce(&Request) -> Reply + Send + 'static) -> Self {
        self.0.entry(part.into()).or_default().push_back(Box::new(line));
        self
    }

    pub fn script(self) -> Script {
        let length: usize = self.0.values().map(VecDeque::len).sum();
        let parts = Arc::new(Mutex::new(self.0));
        (0..length).fold(Script::new(), |script, _| {
            let parts = parts.clone();
            script.then_with(move |request| {
                let part = part_of(request);
                let line = parts.lock().unwrap().get_mut(&part).and_then(VecDeque::pop_front);
                line.map_or_else(
                    || Reply::error(400, &format!("`{part}` has no line left")),
                    |line| line(request),
                )
            })
        })
    }
}

fn part_of(request: &Request) -> String {
    let text = request.user_text();
    // A report quotes the start of the prompt if the subagent has no other label.
    let lines = text.lines().rev().filter(|line| line.starts_with('['));
    lines
        .filter_map(|line| Some(line[1..].split_once(']')?.0.to_owned()))
        .next()
        .unwrap_or_else(|| MAIN.into())
}

pub fn requests_of<'a>(run: &'a Run, part: &str) -> Vec<&'a Request> {
    run.requests.iter().filter(|request| part_of(request) == part).collect()
}

#[track_caller]
pub fn last_of<'a>(run: &'a Run, part: &str) -> &'a Request {
    requests_of(run, part).pop().unwrap_or_else(|| panic!("`{part}` was never asked: {}", run.stderr))
}

#[track_caller]
pub fn results_of(run: &Run, part: &str) -> Vec<String> {
    last_of(run, part).tool_results().into_iter().map(|result| result.text).collect()
}

#[derive(Clone, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    pub fn open(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn wait(&self) {
        wait_until("the gate is open", || self.0.load(Ordering::SeqCst));
    }
}
