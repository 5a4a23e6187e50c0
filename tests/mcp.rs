//! The MCP client, against real servers and against one that misbehaves on request.

mod confinement;
mod conformance;
mod files;
mod peers;
mod remote;
mod starting;
mod subagents;
mod tools;

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Request, Rig, Run, Script, wait_until};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/mcp");
/// On a slow machine too, every server is up by the first request.
pub const PATIENT: &str = "- { id: mcp, config: { wait-ms: 100000, startup-ms: 100000 } }";

/// The entry of `server.py`.
pub fn fake(options: Value) -> Value {
    json!({ "command": "python3", "args": [format!("{FOLDER}/server.py"), options.to_string()] })
}

/// As the user's own servers, which need no trust.
fn configure(rig: &Rig, servers: Value) {
    rig.write(rig.home.join("mcp.json"), json!({ "mcpServers": servers }).to_string());
}

fn with_servers(servers: Value) -> Rig {
    let rig = Rig::new().patch(PATIENT);
    configure(&rig, servers);
    rig
}

/// One server, `s`.
fn with_fake(options: Value) -> Rig {
    with_servers(json!({ "s": fake(options) }))
}

fn calling(calls: &[(&str, Value)]) -> Script {
    calls
        .iter()
        .fold(Script::new(), |script, (tool, arguments)| script.calls(tool, arguments.clone()))
        .says("Done.")
}

/// Makes each call in a step of its own.
#[track_caller]
fn call(rig: &Rig, calls: &[(&str, Value)]) -> Run {
    let run = rig.ask(calling(calls), "go");
    assert_eq!(run.answer(), "Done.");
    run
}

pub fn offered(request: &Request) -> Vec<&str> {
    request.tool_names().into_iter().filter(|name| name.contains("mcp")).collect()
}

#[track_caller]
fn definition<'a>(request: &'a Request, name: &str) -> &'a Value {
    let found = request.body["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {:?}", request.tool_names()))
}

/// A server that listens on `$PORT`. Dropping it kills it.
pub struct Listening {
    child: Child,
    origin: String,
}

impl Listening {
    pub fn start(rig: &Rig, entry: &Value) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = rig.program(entry["command"].as_str().unwrap());
        command.args(entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap()));
        command.env("PORT", address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        let listening = Self { child: command.spawn().unwrap(), origin: format!("http://{address}") };
        wait_until("the server listens", || TcpStream::connect(address).is_ok());
        listening
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
