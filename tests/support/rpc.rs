//! A client of a program that speaks JSON-RPC on its standard streams, one message a line.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use super::{PATIENCE, Rig, Run, Running};

pub struct Rpc<'a> {
    pub running: Running<'a>,
    input: ChildStdin,
    output: Receiver<Value>,
    /// Every message so far, in order.
    pub seen: Vec<Value>,
    /// Those of them that a wait has returned.
    taken: Vec<usize>,
    last_id: u64,
}

impl<'a> Rpc<'a> {
    pub fn start(rig: &'a Rig, mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut running = rig.start(command.stdout(writer));
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                sender.send(serde_json::from_str(&line).unwrap_or(Value::String(line))).ok();
            }
        });
        Self { input: running.stdin(), running, output, seen: Vec::new(), taken: Vec::new(), last_id: 0 }
    }

    pub fn send_line(&mut self, line: &str) {
        self.input.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub fn respond(&mut self, request: &Value, result: Value) {
        self.send_line(&json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string());
    }

    /// Sends a request, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> String {
        self.last_id += 1;
        let id = format!("test-{}", self.last_id);
        self.send_line(
            &json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        id
    }

    #[track_caller]
    pub fn result_of(&mut self, id: &str) -> Value {
        let response = self.wait_for(id, |message| message["id"] == id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.result_of(&id)
    }

    /// The code and the message of the error that a request must get.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> (i64, String) {
        let id = self.begin(method, params);
        let response = self.wait_for(&id, |message| message["id"] == id);
        let (Some(code), Some(message)) =
            (response["error"]["code"].as_i64(), response["error"]["message"].as_str())
        else {
            panic!("{method} was not refused: {response}")
        };
        (code, message.into())
    }

    /// The next request or notification of that method.
    #[track_caller]
    pub fn next(&mut self, method: &str) -> Value {
        self.wait_for(method, |message| message["method"] == method)
    }

    /// The first such message that no earlier wait has returned.
    #[track_caller]
    pub fn wait_for(&mut self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        for index in 0.. {
            if index == self.seen.len() {
                let Ok(message) = self.output.recv_timeout(PATIENCE) else {
                    let seen: Vec<_> = self.seen.iter().map(Value::to_string).collect();
                    panic!(
                        "{what} never came, after:\n{}\n{}",
                        seen.join("\n"),
                        self.running.stderr_so_far()
                    );
                };
                assert!(message["jsonrpc"] == "2.0", "this is no valid message: {message}");
                self.seen.push(message);
            }
            if !self.taken.contains(&index) && is_wanted(&self.seen[index]) {
                self.taken.push(index);
                break;
            }
        }
        self.seen[*self.taken.last().unwrap()].clone()
    }

    /// The parameters of each message of that method so far.
    pub fn all(&self, method: &str) -> Vec<&Value> {
        self.seen
            .iter()
            .filter(|message| message["method"] == method)
            .map(|message| &message["params"])
            .collect()
    }

    /// Closes its input, and waits for the exit.
    #[track_caller]
    pub fn finish(self) -> Run {
        drop(self.input);
        self.running.finish()
    }
}
