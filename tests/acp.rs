//! `tenon acp`, driven by the official client.

mod asking;
mod modes;
mod servers;
mod sessions;
mod subagents;
mod workspaces;

use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Rpc, Script, assert_contains, tools, wait_until};

/// A picture of one pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

struct Editor<'a> {
    rpc: Rpc<'a>,
    session: String,
}

impl<'a> Deref for Editor<'a> {
    type Target = Rpc<'a>;

    fn deref(&self) -> &Rpc<'a> {
        &self.rpc
    }
}

impl DerefMut for Editor<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rpc
    }
}

impl<'a> Editor<'a> {
    fn connect(rig: &'a Rig, arguments: &[&str], capabilities: Value) -> Self {
        let tenon = rig.command(&[&["acp"], arguments].concat());
        let mut node = rig.program("node");
        node.args(["--input-type=module", "--eval", include_str!("acp/editor.mjs"), "--"]);
        node.arg(tools::folder().join("lib/node_modules")).arg(tenon.get_program()).args(tenon.get_args());
        let mut rpc = Rpc::start(rig, node);
        let hello =
            rpc.call("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }));
        assert_eq!((&hello["protocolVersion"], &hello["agentInfo"]["name"]), (&json!(1), &json!("tenon")));
        Self { rpc, session: String::new() }
    }

    /// With a new session in the rig's workspace.
    fn start(rig: &'a Rig) -> Self {
        let mut editor = Self::connect(rig, &[], json!({}));
        editor.open(&rig.workspace);
        editor
    }

    #[track_caller]
    fn open(&mut self, folder: &Path) -> Value {
        let opened = self.call("session/new", json!({ "cwd": folder, "mcpServers": [] }));
        self.session = opened["sessionId"].as_str().unwrap().into();
        opened
    }

    /// The parameters of a request about the session.
    fn about(&self, mut params: Value) -> Value {
        params["sessionId"] = self.session.as_str().into();
        params
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        let params = self.about(params);
        self.call(method, params)
    }

    fn begin_prompt(&mut self, text: &str) -> String {
        let params = self.about(json!({ "prompt": [{ "type": "text", "text": text }] }));
        self.begin("session/prompt", params)
    }

    #[track_caller]
    fn stop_reason(&mut self, prompt: &str) -> String {
        self.result_of(prompt)["stopReason"].as_str().unwrap().into()
    }

    #[track_caller]
    fn prompt(&mut self, text: &str) {
        let prompt = self.begin_prompt(text);
        assert_eq!(self.stop_reason(&prompt), "end_turn");
    }

    fn cancel(&mut self) {
        let params = self.about(json!({}));
        self.notify("session/cancel", params);
    }

    #[track_caller]
    fn next_update(&mut self, kind: &str) -> Value {
        self.wait_for(kind, |message| message["params"]["update"]["sessionUpdate"] == kind)["params"]["update"].clone()
    }

    /// Those of the session, so far.
    fn updates(&self, kind: &str) -> Vec<&Value> {
        let own = self.all("session/update").into_iter().filter(|params| params["sessionId"] == self.session);
        own.map(|params| &params["update"]).filter(|update| update["sessionUpdate"] == kind).collect()
    }

    fn text_of(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }

    fn said(&self) -> String {
        self.text_of("agent_message_chunk")
    }

    /// The last state of each call, in the order in which they began.
    fn calls(&self) -> Vec<Value> {
        let changes = self.updates("tool_call_update");
        let last = |call: &&Value| {
            (*changes.iter().rfind(|change| change["toolCallId"] == call["toolCallId"]).unwrap_or(call))
                .clone()
        };
        self.updates("tool_call").iter().map(last).collect()
    }

    #[track_caller]
    fn quit(self) {
        self.rpc.finish().assert_code(0);
    }
}

fn bash(command: &str) -> Value {
    json!({ "command": command })
}

#[test]
fn a_reply_arrives_while_it_is_written_and_a_cancel_ends_it() {
    let rig = Rig::new();
    let hanging = Reply::new().thinking("Let me think.", "sig").text("So far").hang();
    rig.script(Script::new().then(hanging).says("Again."));
    let mut editor = Editor::start(&rig);

    let prompt = editor.begin_prompt("go");
    while editor.said() != "So far" {
        editor.next_update("agent_message_chunk");
    }
    assert_eq!(editor.text_of("agent_thought_chunk"), "Let me think.");
    let second = editor.about(json!({ "prompt": [{ "type": "text", "text": "too soon" }] }));
    assert_contains(&editor.refusal("session/prompt", second).1, "wait for it, or cancel it");
    editor.cancel();
    assert_eq!(editor.stop_reason(&prompt), "cancelled");

    editor.prompt("go on");
    assert_eq!(editor.said(), "So farAgain.");
    editor.quit();
}

#[test]
fn calls_have_titles_kinds_locations_diffs_and_outcomes() {
    let rig = Rig::new();
    let lines: String = (1..=12).map(|number| format!("line {number}\n")).collect();
    let path = rig.write("src/a.txt", &lines);
    let todos =
        json!([{ "content": "Fix it", "status": "in_progress" }, { "content": "Test", "status": "pending" }]);
    rig.script(
        Script::new()
            .calls("todo_write", json!({ "todos": todos }))
            .calls("read", json!({ "file_path": "src/a.txt", "offset": 2 }))
            .calls("edit", json!({ "file_path": "src/a.txt", "old_string": "ne 6", "new_string": "ne six" }))
            .calls("edit", json!({ "file_path": "src/a.txt", "old_string": "absent", "new_string": "x" }))
            .calls("write", json!({ "file_path": "new.txt", "content": "fresh\n" }))
            .calls("bash", bash("echo '```'; exit 3"))
            .says("Done."),
    );
    let mut editor = Editor::start(&rig);
    editor.prompt("go");

    let calls = editor.calls();
    let outline: Vec<_> =
        calls.iter().map(|it| ["title", "kind", "status"].map(|name| it[name].as_str().unwrap())).collect();
    let expected = [
        ["Update todos", "think", "completed"],
        ["Read src/a.txt", "read", "completed"],
        ["Edit src/a.txt", "edit", "completed"],
        ["Edit src/a.txt", "edit", "failed"],
        ["Write new.txt", "edit", "completed"],
        ["Run echo '```'; exit 3", "execute", "failed"],
    ];
    assert_eq!(outline, expected);
    assert_eq!(calls[1]["locations"], json!([{ "path": path, "line": 2 }]));
    assert_eq!(calls[2]["locations"], json!([{ "path": path, "line": 6 }]));
    let before: String = lines.split_inclusive('\n').skip(2).take(7).collect();
    let diff =
        json!({ "type": "diff", "path": path, "oldText": before, "newText": before.replace('6', "six") });
    assert_eq!(calls[2]["content"], json!([diff]));
    assert_contains(calls[3]["content"][0]["content"]["text"].as_str().unwrap(), "old_string is not in");
    assert_eq!(
        calls[4]["content"],
        json!([{ "type": "diff", "path": rig.path("new.txt"), "oldText": null, "newText": "fresh\n" }])
    );
    assert!(calls[5]["content"][0]["content"]["text"].as_str().unwrap().starts_with("````\n```\n"));

    let plan = json!([
        { "content": "Fix it", "status": "in_progress", "priority": "medium" },
        { "content": "Test", "status": "pending", "priority": "medium" },
    ]);
    assert_eq!(editor.updates("plan")[0]["entries"], plan);
    assert_eq!(editor.updates("session_info_update")[0]["title"], "go");
}

#[test]
fn usage_has_the_context_and_the_cost_at_the_users_prices() {
    let rig = Rig::new().patch(
        "- id: app-acp\n  config: { prices: { deepseek/deepseek-flash: { input: 100000, output: 200000 } } }",
    );
    rig.script(Script::new().says("One.").says("Two."));
    let mut editor = Editor::start(&rig);
    editor.prompt("one");
    editor.prompt("two");
    let usage = editor.updates("usage_update").pop().unwrap();
    assert_eq!((&usage["used"], &usage["cost"]), (&json!(15), &json!({ "amount": 4, "currency": "USD" })));
    assert!(usage["size"].as_u64().unwrap() > 100_000);
}

#[test]
fn a_cancel_kills_the_running_command_and_so_does_leaving() {
    let rig = Rig::new();
    let wait = |name: &str| bash(&format!("touch {name}; sleep 600"));
    rig.script(Script::new().calls("bash", wait("first")).calls("bash", wait("second")));
    let mut editor = Editor::start(&rig);

    let prompt = editor.begin_prompt("go");
    wait_until("the command runs", || rig.path("first").exists());
    editor.cancel();
    assert_eq!(editor.stop_reason(&prompt), "cancelled");
    assert_eq!(editor.calls()[0]["status"], "failed");

    editor.begin_prompt("again");
    wait_until("the command runs", || rig.path("second").exists());
    editor.quit();
    let log = rig.log();
    let ends: Vec<_> = log.data_of("turn/end").iter().map(|end| &end["reason"]["kind"]).collect();
    assert_eq!(ends, ["aborted", "aborted"]);
}

#[test]
fn limits_are_stop_reasons_and_a_providers_error_is_an_error() {
    let rig = Rig::new();
    let cut = Reply::new().text("First I").stop_reason("max_tokens");
    rig.script(
        Script::new().then(cut).calls("bash", bash("true")).then(Reply::error(401, "bad key")).says("ok"),
    );
    let mut editor = Editor::connect(&rig, &["--max-steps", "1"], json!({}));
    editor.open(&rig.workspace);
    for reason in ["max_tokens", "max_turn_requests"] {
        let prompt = editor.begin_prompt("go");
        assert_eq!(editor.stop_reason(&prompt), reason);
    }
    let params = editor.about(json!({ "prompt": [{ "type": "text", "text": "go" }] }));
    assert_contains(&editor.refusal("session/prompt", params).1, "bad key");
    editor.prompt("/usage");
    editor.prompt("go");
}

#[test]
fn images_links_and_attached_files_reach_the_model_and_a_bad_image_does_not() {
    let rig = Rig::new();
    rig.script(Script::new().says("Seen."));
    let mut editor = Editor::start(&rig);
    for (block, message) in [
        (json!({ "type": "image", "mimeType": "image/png", "data": "bm90IGFuIGltYWdl" }), "is not a PNG"),
        (json!({ "type": "audio", "mimeType": "audio/wav", "data": "AAAA" }), "audio"),
        (json!({ "type": "text", "text": " " }), "the prompt is empty"),
    ] {
        let params = editor.about(json!({ "prompt": [block] }));
        let (code, said) = editor.refusal("session/prompt", params);
        assert_eq!(code, -32602);
        assert_contains(&said, message);
    }

    let prompt = json!([
        { "type": "text", "text": "Compare" },
        { "type": "resource_link", "name": "a", "uri": "file:///src/my%20notes.md" },
        { "type": "text", "text": " with " },
        { "type": "resource", "resource": { "uri": "file:///src/b.rs", "text": "unsaved text" } },
        { "type": "image", "mimeType": "image/jpeg", "data": PNG },
    ]);
    editor.ask("session/prompt", json!({ "prompt": prompt }));
    let request = rig.model.requests().pop().unwrap();
    assert_contains(&request.user_text(), "Compare /src/my notes.md with /src/b.rs");
    assert_contains(&request.user_text(), "<attachment name=\"/src/b.rs\">\nunsaved text\n</attachment>");
    assert!(request.text.contains(PNG) && request.text.contains("image/png"));
}

#[test]
fn commands_are_listed_and_run_without_the_model() {
    let rig = Rig::new();
    let mut editor = Editor::start(&rig);
    let listed = editor.next_update("available_commands_update");
    let names: Vec<_> =
        listed["availableCommands"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert!(["compact", "model", "usage"].iter().all(|name| names.contains(&&json!(name))), "{names:?}");

    editor.prompt("/model deepseek/deepseek-pro");
    assert_eq!(editor.said(), "The model is now deepseek/deepseek-pro.");
    assert_eq!(
        editor.next_update("config_option_update")["configOptions"][1]["currentValue"],
        "deepseek/deepseek-pro"
    );
    editor.prompt("/nonsense");
    assert_contains(&editor.said(), "/nonsense is not one of the commands");
    assert_eq!(rig.model.request_count(), 0);
}

#[test]
fn a_retry_is_a_notice_or_else_part_of_the_message() {
    for capabilities in [json!({ "session": { "notices": {} } }), json!({})] {
        let rig = Rig::new();
        rig.script(Script::new().then(Reply::error(503, "too busy").header("retry-after", "0")).says("ok"));
        let mut editor = Editor::connect(&rig, &[], capabilities.clone());
        editor.open(&rig.workspace);
        editor.prompt("go");
        if capabilities == json!({}) {
            assert!(
                editor.said().starts_with("> ") && editor.said().ends_with(" s)\n\nok"),
                "{}",
                editor.said()
            );
        } else {
            assert_contains(editor.updates("notice")[0]["title"].as_str().unwrap(), "too busy");
            assert_eq!(editor.said(), "ok");
        }
    }
}

#[test]
fn a_missing_key_is_named_when_a_session_opens() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    let mut editor = Editor::connect(&rig, &[], json!({}));
    let (_, message) = editor.refusal("session/new", json!({ "cwd": rig.workspace, "mcpServers": [] }));
    assert_contains(&message, "DEEPSEEK_API_KEY");
    assert!(rig.log_files().is_empty());
}

#[test]
fn a_commands_output_is_shown_while_it_runs() {
    let rig = Rig::new();
    rig.script(
        Script::new()
            .calls("bash", bash("echo so$((1))far; until [ -e go ]; do sleep 0.02; done"))
            .says("ok"),
    );
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");
    assert_eq!(editor.next_update("tool_call_update")["content"][0]["content"]["text"], "```\nso1far\n```");
    rig.write("go", "");
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
}

#[test]
fn a_prompt_lasts_through_the_rounds_of_a_goal() {
    let rig = Rig::new();
    let complete = json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" });
    rig.script(
        Script::new()
            .calls("get_goal", json!({}))
            .says("More.")
            .calls("update_goal", complete)
            .says("All done."),
    );
    let mut editor = Editor::start(&rig);
    editor.prompt("/goal Make the tests pass");
    assert!(editor.said().ends_with("All done."), "{}", editor.said());
}
