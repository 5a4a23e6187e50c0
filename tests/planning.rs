//! Task lists, questions, the working directory, plan mode, goals and schedules.

mod directory;
mod goals;
mod inbox;
mod plan_mode;
mod questions;
mod schedules;
mod todos;
mod together;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Reply, Request, Rig, Script, fixture};

/// Someone at a front end: the fixture `probe-person`, which says what they can do.
struct Person<'a> {
    rig: &'a Rig,
    child: Child,
    keyboard: Option<ChildStdin>,
    screen: Receiver<String>,
}

impl<'a> Person<'a> {
    fn at(rig: &'a Rig, arguments: &[&str]) -> Self {
        let profile = format!(
            "bundles: [base]\npreset: standard\npatch:\n  - insert:\n      - id: person\n        name: {}\n        \
             grants: {{ console: true, provide: [tenon:kernel/app], \
             import: [tenon:agent/agents, tenon:agent/question-desk] }}\n",
            fixture("probe-person").display()
        );
        rig.write(rig.home.join("profiles/person.yml"), profile);
        let mut command = rig.command(&[&["--profile", "person"], arguments].concat());
        let mut child = command.stderr(Stdio::inherit()).spawn().unwrap();
        let (shown, screen) = mpsc::channel();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| shown.send(line)));
        Self { rig, keyboard: child.stdin.take(), child, screen }
    }

    /// Returns what they are shown.
    #[track_caller]
    fn does(&mut self, line: &str) -> String {
        writeln!(self.keyboard.as_ref().unwrap(), "{line}").unwrap();
        let shown = self.screen.recv_timeout(Duration::from_secs(120));
        serde_json::from_str(&shown.unwrap_or_else(|error| panic!("after `{line}`: {error}"))).unwrap()
    }

    /// Starts a turn, which `script` answers.
    #[track_caller]
    fn starts(&mut self, script: Script) -> &mut Self {
        self.rig.script(script);
        assert_eq!(self.does("send go"), "");
        self
    }

    /// Waits for the turn to complete, and gives the results of the model's last calls.
    #[track_caller]
    fn sees<const N: usize>(&mut self) -> [String; N] {
        assert_eq!(self.does("idle"), "Some(TurnEnd::Completed)");
        last_texts(&last_request(self.rig))
    }

    #[track_caller]
    fn leaves(mut self) {
        self.keyboard = None;
        assert!(self.child.wait().unwrap().success());
        self.rig.model.assert_requests_were_valid();
    }
}

impl Drop for Person<'_> {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn bash(command: &str) -> (&'static str, Value) {
    ("bash", json!({ "command": command }))
}

fn write(path: &str) -> (&'static str, Value) {
    ("write", json!({ "file_path": path, "content": "written" }))
}

/// One reply that makes the calls, and another that ends the turn.
fn calling<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Script {
    let reply = calls.into_iter().fold(Reply::new(), |reply, (tool, arguments)| reply.call(tool, arguments));
    Script::new().then(reply).says("Done.")
}

/// The results of the calls, in a headless run.
#[track_caller]
fn texts<const N: usize>(rig: &Rig, calls: [(&str, Value); N]) -> [String; N] {
    last_texts(rig.ask(calling(calls), "go").assert_code(0).last_request())
}

#[track_caller]
fn last_request(rig: &Rig) -> Request {
    rig.model.requests().pop().expect("the model was never asked")
}

#[track_caller]
fn last_texts<const N: usize>(request: &Request) -> [String; N] {
    let texts: Vec<_> = request.tool_results().into_iter().map(|result| result.text).collect();
    texts.last_chunk().unwrap_or_else(|| panic!("expected {N} results in {texts:#?}")).clone()
}
