//! MCP servers for tests to start.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{Request, Rig, wait_until};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/mcp");
/// On a slow machine too, every server is up by the first request.
pub const PATIENT: &str = "- { id: mcp, config: { wait-ms: 100000, startup-ms: 100000 } }";

/// The entry of `server.py`.
pub fn fake(options: Value) -> Value {
    json!({ "command": "python3", "args": [format!("{FOLDER}/server.py"), options.to_string()] })
}

/// A server that listens on `$PORT`. Dropping it kills it.
pub struct Listening {
    child: Child,
    pub origin: String,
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

pub fn offered(request: &Request) -> Vec<&str> {
    request.tool_names().into_iter().filter(|name| name.contains("mcp")).collect()
}
