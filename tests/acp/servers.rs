//! The MCP servers that an editor brings, and those of each folder.

use serde_json::json;

use super::Editor;
use crate::mcp::{Listening, PATIENT, fake, offered};
use crate::support::{Rig, Script, assert_contains};

#[test]
fn an_editors_servers_join_the_folders_for_that_session_alone() {
    let rig = Rig::new().patch(PATIENT);
    rig.write(".mcp.json", json!({ "mcpServers": { "folder": fake(json!({})) } }).to_string());
    rig.run(&["trust", "--yes"]).answer();
    let remote = Listening::start(&rig, &fake(json!({ "http": true, "authorization": "Bearer t" })));
    let mut local = fake(json!({}));
    local["name"] = "local".into();
    local["env"] = json!([{ "name": "WORD", "value": "${HOME}" }]);
    let headers = json!([{ "name": "Authorization", "value": "Bearer t" }]);
    let servers =
        json!([local, { "type": "http", "name": "remote", "url": remote.url("/mcp"), "headers": headers }]);

    let mut editor = Editor::connect(&rig, &[], json!({}));
    let opened = editor.call("session/new", json!({ "cwd": rig.workspace, "mcpServers": servers }));
    editor.session = opened["sessionId"].as_str().unwrap().into();
    let script = Script::new().calls("mcp__local__echo", json!({ "tell": "WORD" }));
    rig.script(script.calls("mcp__remote__echo", json!({})).says("Done.").says("Done."));
    editor.prompt("go");
    editor.open(&rig.workspace);
    editor.prompt("go");

    let requests = rig.model.requests();
    assert_eq!(offered(&requests[0]), ["mcp__folder__echo", "mcp__local__echo", "mcp__remote__echo"]);
    let texts: Vec<_> = requests[2].tool_results().into_iter().map(|result| result.text).collect();
    assert_eq!(texts, ["${HOME}", "echo got {}"]);
    assert_eq!(offered(&requests[3]), ["mcp__folder__echo"]);
}

#[test]
fn an_origin_that_the_editor_named_is_closed_to_its_other_sessions() {
    let rig = Rig::new();
    let remote = Listening::start(&rig, &fake(json!({ "http": true })));
    let config = json!({ "wait-ms": 100_000, "servers": { "ungranted": { "url": remote.url("/mcp") } } });
    let rig = rig.patch(&json!([{ "id": "mcp", "config": config }]).to_string());
    let mut editor = Editor::connect(&rig, &[], json!({}));
    let named = json!([{ "type": "http", "name": "remote", "url": remote.url("/mcp"), "headers": [] }]);
    editor.call("session/new", json!({ "cwd": rig.workspace, "mcpServers": named }));
    editor.open(&rig.workspace);
    rig.script(Script::new().calls("mcp__ungranted__echo", json!({})).says("Done."));
    editor.prompt("go");
    assert_contains(&rig.model.requests()[1].tool_results()[0].text, "may not reach");
}
