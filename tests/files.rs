//! The file and search tools, as the model meets them.

mod confinement;
mod edit;
mod edit_properties;
mod read;
mod search;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script, ToolResult, assert_contains};

pub type Call = (&'static str, Value);

pub fn read(path: &str) -> Call {
    ("read", json!({ "file_path": path }))
}

pub fn write(path: &str, content: &str) -> Call {
    ("write", json!({ "file_path": path, "content": content }))
}

pub fn edit(path: &str, old: &str, new: &str) -> Call {
    ("edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
}

pub fn glob(pattern: &str) -> Call {
    ("glob", json!({ "pattern": pattern }))
}

pub fn grep(pattern: &str) -> Call {
    ("grep", json!({ "pattern": pattern }))
}

fn with((tool, mut arguments): Call, name: &str, value: impl Into<Value>) -> Call {
    arguments[name] = value.into();
    (tool, arguments)
}

fn reply(calls: impl IntoIterator<Item = Call>) -> Reply {
    calls.into_iter().fold(Reply::new(), |reply, (tool, arguments)| reply.call(tool, arguments))
}

/// The results of one step that makes all the calls.
#[track_caller]
pub fn run<const N: usize>(rig: &Rig, calls: [Call; N]) -> [ToolResult; N] {
    results(rig, Script::new().then(reply(calls)))
}

#[track_caller]
fn results<const N: usize>(rig: &Rig, script: Script) -> [ToolResult; N] {
    rig.ask(script.says("Done."), "go").assert_code(0).tool_results().try_into().unwrap()
}

#[track_caller]
pub fn succeeded(result: &ToolResult) -> &str {
    assert!(!result.is_error, "the call failed: {}", result.text);
    &result.text
}

#[track_caller]
pub fn assert_refused(result: &ToolResult, reason: &str) {
    assert!(result.is_error, "the call succeeded: {}", result.text);
    assert_contains(&result.text, reason);
}

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
