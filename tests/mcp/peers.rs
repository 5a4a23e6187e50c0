//! The reference server, which speaks the older era, and the Python SDK, which speaks the current one.

use serde_json::{Value, json};

use super::{FOLDER, Listening, call, configure, definition, with_servers};
use crate::support::assert_contains;

/// `path` is where it listens, unless it is started as a child.
fn reached(entry: Value, kind: &str, path: Option<&str>) -> (crate::support::Rig, Option<Listening>) {
    let rig = with_servers(json!({ "s": entry }));
    let listening = path.map(|path| {
        let listening = Listening::start(&rig, &entry);
        configure(&rig, json!({ "s": { "type": kind, "url": listening.url(path) } }));
        listening
    });
    (rig, listening)
}

#[track_caller]
fn check_everything(transport: &str, path: Option<&str>) {
    let (rig, _server) =
        reached(json!({ "command": "mcp-server-everything", "args": [transport] }), transport, path);
    let run = call(
        &rig,
        &[
            ("mcp__s__echo", json!({ "message": "héllo\n\"you\"" })),
            ("mcp__s__get-sum", json!({ "a": 2, "b": "three" })),
            ("mcp__s__get-tiny-image", json!({})),
            ("mcp__s__get-resource-links", json!({ "count": 1 })),
            ("list_mcp_resources", json!({})),
            ("list_mcp_resource_templates", json!({ "server": "s" })),
            ("read_mcp_resource", json!({ "server": "s", "uri": "demo://resource/dynamic/text/1" })),
            ("read_mcp_resource", json!({ "server": "s", "uri": "demo://absent" })),
        ],
    );
    let results = run.tool_results();
    let expected = [
        "Echo: héllo\n\"you\"",
        "Invalid",
        "image",
        "Resource link: demo://resource/",
        "Server s:\n- demo://resource/static/document/",
        "- demo://resource/dynamic/text/{resourceId}",
        "This is a plaintext resource",
        "Error: MCP server \"s\" answered with the error",
    ];
    results.iter().zip(expected).for_each(|(result, part)| assert_contains(&result.text, part));
    let failed: Vec<_> = (0..expected.len()).filter(|&index| results[index].is_error).collect();
    assert_eq!(failed, [1, 7]);
    assert_eq!(definition(&run.requests[0], "mcp__s__echo")["input_schema"]["required"], json!(["message"]));
    assert!(!run.stderr.contains("warn"), "{}", run.stderr);
}

#[test]
fn the_reference_server_works_as_a_child() {
    check_everything("stdio", None);
}

#[test]
fn the_reference_server_works_over_streamable_http() {
    check_everything("streamableHttp", Some("/mcp"));
}

#[test]
fn the_reference_server_works_over_the_transport_of_2024() {
    check_everything("sse", Some("/sse"));
}

#[track_caller]
fn check_sdk(transport: &str, path: Option<&str>) {
    let entry = json!({ "command": "python3", "args": [format!("{FOLDER}/sdk_server.py"), transport] });
    let (rig, _server) = reached(entry, transport, path);
    let run = call(
        &rig,
        &[
            ("mcp__s__add", json!({ "a": 2, "b": 3, "region": " Zürich" })),
            ("read_mcp_resource", json!({ "server": "s", "uri": "notes://café" })),
        ],
    );
    assert_eq!(run.tool_texts(), ["5 in  Zürich, by 2026-07-28", "notes://café:\nopen at nine"]);
    assert_contains(
        &definition(&run.requests[0], "mcp__s__add")["description"].to_string(),
        "Add with care.",
    );
}

#[test]
fn the_current_era_works_with_a_child() {
    check_sdk("stdio", None);
}

#[test]
fn the_current_era_works_over_http() {
    check_sdk("http", Some("/mcp"));
}
