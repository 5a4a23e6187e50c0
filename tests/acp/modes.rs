//! Modes and the other options of a session.

use serde_json::json;

use super::{Editor, bash};
use crate::support::{Rig, Script, assert_contains, wait_until};

fn write(name: &str) -> Script {
    Script::new().calls("write", json!({ "file_path": name, "content": "x" })).says("Tried.")
}

#[test]
fn a_mode_binds_its_own_session_alone_and_keeps_the_conversation() {
    let rig = Rig::new();
    let mut editor = Editor::connect(&rig, &[], json!({}));
    assert_eq!(editor.open(&rig.workspace)["modes"]["currentModeId"], "workspace-write");
    let other = editor.session.clone();
    editor.open(&rig.workspace);
    rig.script(Script::new().says("Hello."));
    editor.prompt("remember this");

    editor.ask("session/set_mode", json!({ "modeId": "read-only" }));
    assert_eq!(editor.next_update("current_mode_update")["currentModeId"], "read-only");
    rig.script(write("denied"));
    editor.prompt("write");
    assert_contains(&rig.model.requests()[1].user_text(), "remember this");

    let narrowed = std::mem::replace(&mut editor.session, other);
    rig.script(write("allowed"));
    editor.prompt("write");
    editor.session = narrowed;
    editor.prompt("/permission danger-full-access");
    rig.script(write("../outside"));
    editor.prompt("write");
    assert_eq!(["denied", "allowed", "../outside"].map(|name| rig.path(name).exists()), [false, true, true]);

    let params = editor.about(json!({ "modeId": "yolo" }));
    assert_contains(&editor.refusal("session/set_mode", params).1, "read-only, workspace-write");
}

#[test]
fn a_narrower_mode_stops_the_running_prompt_and_a_wider_one_waits_for_it() {
    let rig = Rig::new();
    let wait = |name: &str| bash(&format!("touch {name}; until [ -e go ]; do sleep 0.02; done; rm go"));
    let mut editor = Editor::start(&rig);

    rig.script(Script::new().calls("bash", wait("first")).calls("bash", bash("touch ../early")).says("ok"));
    let prompt = editor.begin_prompt("go");
    wait_until("the command runs", || rig.path("first").exists());
    editor.ask("session/set_mode", json!({ "modeId": "danger-full-access" }));
    rig.write("go", "");
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    assert!(!rig.root.join("early").exists());

    rig.script(Script::new().calls("bash", wait("../second")));
    let prompt = editor.begin_prompt("go");
    wait_until("the command runs", || rig.root.join("second").exists());
    editor.ask("session/set_mode", json!({ "modeId": "read-only" }));
    assert_eq!(editor.stop_reason(&prompt), "cancelled");
    rig.script(write("denied"));
    editor.prompt("write");
    assert!(!rig.path("denied").exists());
}

#[test]
fn the_model_and_its_effort_are_menus() {
    let rig = Rig::new().patch("- id: app-acp\n  config: { models: [deepseek/deepseek-pro] }");
    rig.script(Script::new().says("ok"));
    let mut editor = Editor::connect(&rig, &[], json!({}));
    let menus = editor.open(&rig.workspace)["configOptions"].take();
    let models: Vec<_> = menus[1]["options"].as_array().unwrap().iter().map(|it| &it["value"]).collect();
    assert_eq!(models, ["deepseek/deepseek-flash", "deepseek/deepseek-pro"]);

    editor.ask("session/set_config_option", json!({ "configId": "model", "value": "deepseek/deepseek-pro" }));
    let params = editor.about(json!({ "configId": "model", "value": "nobody/x" }));
    assert_contains(&editor.refusal("session/set_config_option", params).1, "nobody");
    editor.ask("session/set_config_option", json!({ "configId": "reasoning_effort", "value": "high" }));
    let menus = editor.ask("session/set_config_option", json!({ "configId": "mode", "value": "read-only" }));
    let chosen: Vec<_> =
        menus["configOptions"].as_array().unwrap().iter().map(|it| &it["currentValue"]).collect();
    assert_eq!(chosen, ["read-only", "deepseek/deepseek-pro", "high"]);
    editor.prompt("go");
    assert_eq!(rig.model.requests()[0].body["model"], "deepseek-pro");
}

#[test]
fn plan_mode_writes_nothing_until_the_plan_is_approved() {
    let rig = Rig::new();
    let (file, plan) =
        (|name: &str| json!({ "file_path": name, "content": "x" }), || json!({ "plan": "# Write it" }));
    let script = Script::new().calls("exit_plan_mode", plan()).calls("write", file("early"));
    rig.script(script.calls("exit_plan_mode", plan()).calls("write", file("approved")).says("Done."));
    let mut editor = Editor::start(&rig);
    editor.ask("session/set_mode", json!({ "modeId": "plan" }));
    assert_eq!(editor.next_update("current_mode_update")["currentModeId"], "plan");

    let prompt = editor.begin_prompt("go");
    let call = &editor.pick("Keep planning")["toolCall"];
    assert!(call["kind"] == "switch_mode" && call["content"].to_string().contains("# Write it"), "{call}");
    editor.pick("Approve");
    assert_eq!(editor.next_update("current_mode_update")["currentModeId"], "workspace-write");
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    assert_eq!(["early", "approved"].map(|name| rig.path(name).exists()), [false, true]);

    editor.ask("session/set_mode", json!({ "modeId": "plan" }));
    let menus =
        editor.ask("session/set_config_option", json!({ "configId": "mode", "value": "danger-full-access" }));
    assert_eq!(menus["configOptions"][0]["currentValue"], "danger-full-access");
    rig.script(write("../outside"));
    editor.prompt("write");
    assert!(rig.root.join("outside").exists());
}
