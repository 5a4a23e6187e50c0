//! MCP servers: the editor's, and those of a session's project.

use std::process::Stdio;

use serde_json::{Value, json};

use super::Editor;
use crate::support::servers::{Listening, PATIENT, fake, offered};
use crate::support::{Rig, Script, assert_contains};

impl Editor<'_> {
    fn open_with(&mut self, rig: &Rig, servers: Value) {
        let opened = self.call("session/new", json!({ "cwd": rig.workspace, "mcpServers": servers }));
        self.session = opened["sessionId"].as_str().unwrap().into();
    }

    /// What the model is told of one call.
    fn use_tool(&mut self, rig: &Rig, tool: &str, arguments: Value) -> String {
        rig.script(Script::new().calls(tool, arguments).says("ok"));
        self.prompt("go");
        rig.model.requests().pop().unwrap().tool_results().pop().unwrap().text
    }
}

#[test]
fn the_editors_server_serves_its_own_session_also_after_a_change_of_mode() {
    let rig = Rig::new().patch(PATIENT);
    let mut server = fake(json!({}));
    (server["name"], server["env"]) =
        (json!("s"), json!([{ "name": "GIVEN", "value": "by ${HOME} the editor" }]));
    let mut editor = Editor::connect(&rig, &[], json!({}));
    editor.open_with(&rig, json!([server]));
    for mode in ["workspace-write", "read-only"] {
        editor.ask("session/set_mode", json!({ "modeId": mode }));
        assert_eq!(
            editor.use_tool(&rig, "mcp__s__echo", json!({ "tell": "GIVEN" })),
            "by ${HOME} the editor"
        );
    }
    assert!(editor.calls()[0]["title"].as_str().unwrap().starts_with("s: echo"));

    editor.open(&rig.workspace);
    assert_contains(&editor.use_tool(&rig, "mcp__s__echo", json!({})), "unknown tool");
}

#[test]
fn the_editors_http_server_is_reached_only_by_a_row_with_the_grant_for_it() {
    let without_the_grant = "- id: mcp\n  grants:\n    settings: [{ file: .mcp.json }]\n    \
        provide: [tenon:agent/mcp-servers, tenon:agent/tool-source]\n    \
        listen: [tenon:agent/agent-started, tenon:agent/agent-closing, tenon:agent/agent-disposed]\n    \
        import: [tenon:agent/agent-scopes, tenon:agent/tool-source-registry, tenon:agent/session-writer]\n    \
        allow: { append: [notice/show] }\n";
    for (patch, is_reached) in [("[]", true), (without_the_grant, false)] {
        let rig = Rig::new().patch(PATIENT).patch(patch);
        let server = Listening::start(&rig, &fake(json!({ "http": true, "authorization": "Bearer t" })));
        let headers = json!([{ "name": "Authorization", "value": "Bearer t" }]);
        let mut editor = Editor::connect(&rig, &[], json!({}));
        editor.open_with(
            &rig,
            json!([{ "type": "http", "name": "s", "url": server.url("/mcp"), "headers": headers }]),
        );
        let told = editor.use_tool(&rig, "mcp__s__echo", json!({}));
        assert_eq!(
            (told == "echo got {}", editor.said().contains("may not reach")),
            (is_reached, !is_reached),
            "{told} {}",
            editor.said()
        );
    }
}

#[test]
fn a_projects_servers_need_trust_and_serve_that_project_alone() {
    let rig = Rig::new().patch(PATIENT);
    let servers = json!({ "mcpServers": { "s": fake(json!({})) } }).to_string();
    rig.write(".mcp.json", &servers);
    rig.write("../untrusted/.mcp.json", &servers);
    rig.start(rig.command(&["trust", "--yes"]).stdin(Stdio::null())).finish().assert_code(0);
    let mut editor = Editor::start(&rig);
    assert_eq!(editor.use_tool(&rig, "mcp__s__echo", json!({})), "echo got {}");

    editor.open(&rig.root.join("untrusted"));
    assert_contains(&editor.use_tool(&rig, "mcp__s__echo", json!({})), "unknown tool");
    assert_contains(&editor.said(), ".mcp.json is ignored");
}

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
