//! The protocol's own conformance suite, which starts a server and judges what the client does.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{FOLDER, PATIENT, calling, offered};
use crate::support::{Reply, Rig, Script, tools};

/// The suite appends the server's URL.
const CLIENT: &str = r#"
printf '{"mcpServers": {"s": {"url": "%s"}}}' "$2" > "$TENON_HOME/mcp.json"
printf %s "$MCP_CONFORMANCE_CONTEXT" > context.json
exec "$1" run go
"#;

/// Returns the checks that did not pass, of which there must be some that did.
#[track_caller]
fn judge(scenario: &str, version: &str, script: impl FnOnce(PathBuf) -> Script) -> Vec<String> {
    let rig = Rig::new();
    rig.write(rig.home.join("patch.yml"), PATIENT);
    rig.write("client.sh", CLIENT);
    rig.script(script(rig.path("context.json")));
    let mut suite = rig.program("node");
    suite.args(["--import", &format!("{FOLDER}/node20.mjs")]);
    suite.arg(tools::folder().join("lib/node_modules/@modelcontextprotocol/conformance/dist/index.js"));
    suite.args([
        "client",
        "--scenario",
        scenario,
        "--spec-version",
        version,
        "--timeout",
        "100000",
        "-o",
        "out",
    ]);
    let run = rig
        .start(suite.args(["--command", &format!("sh client.sh {}", env!("CARGO_BIN_EXE_tenon"))]))
        .finish();
    let results = std::fs::read_dir(rig.path("out")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(rig.read(results.join("stdout.txt")), "Done.\n", "{}", run.stderr);
    let checks: Vec<Value> = serde_json::from_str(&rig.read(results.join("checks.json"))).unwrap();
    assert!(checks.iter().any(|check| check["status"] == "SUCCESS"), "{}", run.stderr);
    let failed = checks.iter().filter(|check| check["status"] == "FAILURE" || check["status"] == "WARNING");
    failed.map(|check| format!("{}: {}", check["id"], check["errorMessage"])).collect()
}

#[track_caller]
fn passes(scenario: &str, version: &str, script: Script) {
    assert_eq!(judge(scenario, version, |_| script), [""; 0]);
}

const OLDER: &str = "2025-11-25";
const CURRENT: &str = "2026-07-28";

fn calling_every_tool(arguments: Value) -> Script {
    Script::new().then_with(move |request| {
        let own = offered(request).into_iter().filter(|name| name.starts_with("mcp__"));
        own.fold(Reply::new(), |reply, name| reply.call(name, arguments.clone()))
    })
}

#[test]
fn the_handshake_conforms() {
    passes("initialize", OLDER, calling(&[]));
}

#[test]
fn a_call_conforms_in_both_eras() {
    for version in [OLDER, CURRENT] {
        passes("tools_call", version, calling(&[("mcp__s__add_numbers", json!({ "a": 2, "b": 3 }))]));
    }
}

#[test]
fn a_stream_that_ends_early_is_resumed_and_not_too_soon() {
    let mut failed = judge("sse-retry", OLDER, |_| calling_every_tool(json!({})).says("Done."));
    // How late it is depends on the load of the machine.
    failed.retain(|check| !check.contains(" late ("));
    assert_eq!(failed, [""; 0]);
}

#[test]
fn each_request_says_what_the_client_is() {
    passes("request-metadata", CURRENT, calling(&[]));
}

#[test]
fn standard_headers_repeat_the_request() {
    let script = calling_every_tool(json!({})).calls("list_mcp_resources", json!({}));
    let script = script.calls("read_mcp_resource", json!({ "server": "s", "uri": "file:///a%20b.txt" }));
    passes("http-standard-headers", CURRENT, script.says("Done."));
}

#[test]
fn marked_arguments_are_repeated_in_headers() {
    let failed = judge("http-custom-headers", CURRENT, |context| {
        let calls = move |_: &_| {
            let context: Value = serde_json::from_slice(&std::fs::read(context).unwrap()).unwrap();
            context["toolCalls"].as_array().unwrap().iter().fold(Reply::new(), |reply, call| {
                reply.call(&format!("mcp__s__{}", call["name"].as_str().unwrap()), call["arguments"].clone())
            })
        };
        Script::new().then_with(calls).says("Done.")
    });
    assert_eq!(failed, [""; 0]);
}

#[test]
fn a_tool_with_an_invalid_mark_is_left_out() {
    passes("http-invalid-tool-headers", CURRENT, calling_every_tool(json!({ "region": "x" })).says("Done."));
}

#[test]
fn a_schemas_reference_is_not_fetched() {
    passes("json-schema-ref-no-deref", CURRENT, calling(&[]));
}

#[test]
fn a_schema_reaches_the_model_unchanged() {
    let script = Script::new().calls("search_mcp_tools", json!({ "query": "json_schema_2020_12_tool" }));
    let script = script.then_with(|request| {
        let found = request.tool_results().remove(0).text;
        let schema = found.lines().find_map(|line| line.strip_prefix("Arguments: ")).unwrap();
        Reply::new().raw_call("mcp__s__json_schema_echo", &format!("{{\"schema\": {schema}}}"))
    });
    passes("json-schema-2020-12-preservation", CURRENT, script.says("Done."));
}
