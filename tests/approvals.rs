//! Permissions beyond the sandbox: who may give them, for how long, and what is logged.

mod prompt;
mod questions;
mod rules;

use serde_json::{Value, json};

use crate::support::{CHOICES, PROMPT, Rig, Script, assert_contains};

const NOBODY: &str = "there is nobody to ask";

fn raised(mut arguments: Value) -> Value {
    arguments["sandbox_permissions"] = "danger-full-access".into();
    arguments["justification"] = "it is outside the workspace".into();
    arguments
}

fn unconfined(command: &str) -> Value {
    raised(json!({ "command": command }))
}

fn script_of(tool: &str, calls: impl IntoIterator<Item = Value>) -> Script {
    calls.into_iter().fold(Script::new(), |script, call| script.calls(tool, call)).says("Finished.")
}

fn outcomes(rig: &Rig) -> Vec<String> {
    let logs = rig.logs();
    let decided = logs.iter().flat_map(|log| log.data_of("approval/decided"));
    decided.map(|data| data["outcome"].as_str().unwrap().to_owned()).collect()
}

fn presets(rig: &Rig) -> Vec<Value> {
    rig.log().data_of("permission/preset").into_iter().map(|data| data["preset"].clone()).collect()
}

#[test]
fn a_denial_tells_the_model_how_to_ask_and_with_nobody_there_the_answer_is_no() {
    let rig = Rig::new();
    rig.write(".git/config", "");
    let write = json!({ "file_path": rig.root.join("outside"), "content": "x" });
    let script = Script::new()
        .calls("bash", json!({ "command": "echo x > .git/config" }))
        .calls("write", write.clone())
        .calls("write", raised(write))
        .says("Stuck.");
    let run = rig.ask(script, "go");
    let texts = run.tool_texts();
    texts[..2]
        .iter()
        .for_each(|denial| assert_contains(denial, "repeat the call with `sandbox_permissions`"));
    assert_contains(&texts[2], NOBODY);
    assert!(!rig.root.join("outside").exists());

    let log = rig.log();
    let asked = log.data_of("approval/asked")[0];
    assert_eq!([&asked["toolName"], &asked["reason"]], ["write", "it is outside the workspace"]);
    assert_eq!(asked["callId"], run.tool_results()[2].call_id);
    assert_eq!(log.data_of("approval/decided"), [&json!({ "id": asked["id"], "outcome": "unavailable" })]);

    let tools = run.last_request().body["tools"].as_array().unwrap().iter();
    let offering = tools.filter(|tool| tool["input_schema"]["properties"]["sandbox_permissions"].is_object());
    assert_eq!(offering.map(|tool| &tool["name"]).collect::<Vec<_>>(), ["bash", "edit", "write"]);
}

#[test]
fn a_call_that_asks_for_no_more_than_it_has_just_runs() {
    let modes = ["read-only", "workspace-write", "danger-full-access"];
    for (index, mode) in modes.into_iter().enumerate() {
        let rig = Rig::new();
        let calls = modes[..=index]
            .iter()
            .map(|asked| json!({ "command": "echo ran", "sandbox_permissions": asked }));
        let run = rig.script(script_of("bash", calls)).run(&["run", "--permission", mode, "go"]);
        assert_eq!(run.tool_texts(), vec!["ran\n"; index + 1]);
        assert!(outcomes(&rig).is_empty());
    }
}

#[test]
fn asking_for_more_takes_a_justification() {
    let call = json!({ "command": "touch made", "sandbox_permissions": "danger-full-access" });
    let rig = Rig::new();
    assert_contains(&rig.ask(script_of("bash", [call]), "go").tool_texts()[0], "needs a `justification`");
    assert!(!rig.path("made").exists());
}

#[test]
fn the_log_records_each_starts_permission_and_confers_none() {
    let rig = Rig::new();
    rig.script(Script::new().says("ok")).run(&["run", "--permission", "danger-full-access", "go"]).answer();
    let write = json!({ "file_path": rig.root.join("outside"), "content": "x" });
    let run = rig.script(script_of("write", [write])).run(&["run", "--continue", "more"]);
    assert_contains(&run.tool_texts()[0], "the sandbox denied writing");
    assert_eq!(presets(&rig), ["danger-full-access", "workspace-write"]);
}

#[test]
fn without_the_consent_grant_no_rule_widens_anything() {
    let rig = Rig::new().patch(
        "- id: permissions
  config: { allow: [{ tool: bash, permission: danger-full-access }] }
  grants:
    provide: [tenon:agent/approvals]
    listen: [tenon:agent/tool-guard, tenon:agent/execute, tenon:agent/agent-disposed]
    import: [tenon:agent/session-writer]
    allow: { append: ['approval/*'] }
",
    );
    let run = rig.ask(script_of("bash", [unconfined("touch ../outside")]), "go");
    assert_contains(&run.tool_texts()[0], "consent: true");
    assert!(!rig.root.join("outside").exists());
}
