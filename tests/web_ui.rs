//! `tenon web`, through a real browser and over HTTP.

mod browser;
mod chat;
mod plugins;
mod refusals;
mod sessions;

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use self::browser::Tab;
use crate::support::{Rig, Running, wait_until};

struct Server<'a> {
    running: Running<'a>,
    /// As printed, with the token.
    url: String,
    address: String,
    token: String,
}

struct Response {
    status: u16,
    head: String,
    body: String,
}

impl<'a> Server<'a> {
    fn start(rig: &'a Rig, flags: &[&str]) -> Self {
        Self::of(rig.spawn(&[&["web", "--port", "0", "--no-open"], flags].concat()))
    }

    fn of(running: Running<'a>) -> Self {
        running.wait_for_stderr("Ctrl-C");
        running.wait_for_stdout("\n");
        let url = running.stdout().trim_end().to_owned();
        let (address, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { running, address: address.into(), token: token.into(), url }
    }

    fn tab(&self) -> Tab {
        Tab::open(&self.url)
    }

    /// Sends exactly these header lines, beside the length.
    fn request(&self, line: &str, headers: &[String], body: &str) -> Response {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn host(&self) -> String {
        format!("Host: {}", self.address)
    }

    fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }

    fn post(&self, name: &str, body: &str) -> Response {
        self.request(&format!("POST /api/{name}"), &[self.host(), self.bearer()], body)
    }

    #[track_caller]
    fn call(&self, name: &str, input: Value) -> Value {
        let response = self.post(name, &input.to_string());
        assert_eq!(response.status, 200, "{}", response.body);
        serde_json::from_str(&response.body).unwrap()
    }

    /// Starts a session with a task, and returns its id once the turn has ended.
    fn perform(&self, choices: Value, task: &str) -> Value {
        let session = self.call("start", choices);
        self.call("send", json!({ "session": session, "id": session, "text": task }));
        wait_until("the turn has ended", || {
            let items =
                &self.call("watch", json!({ "revision": 0, "session": session }))["transcript"]["items"];
            items.as_array().unwrap().iter().any(|item| item["type"] == "turnEnded")
        });
        session
    }
}

fn last_results(rig: &Rig) -> Vec<String> {
    rig.model.requests().last().unwrap().tool_results().into_iter().map(|result| result.text).collect()
}
