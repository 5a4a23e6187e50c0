//! The MCP client, against real servers and against one that misbehaves on request.

mod confinement;
mod conformance;
mod files;
mod peers;
mod remote;
mod starting;
mod subagents;
mod tools;

use serde_json::{Value, json};

use crate::support::servers::{FOLDER, Listening, PATIENT, fake, offered};
use crate::support::{Request, Rig, Run, Script};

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

#[track_caller]
fn definition<'a>(request: &'a Request, name: &str) -> &'a Value {
    let found = request.body["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {:?}", request.tool_names()))
}
