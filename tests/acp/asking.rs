//! Approvals and questions.

use serde_json::{Value, json};

use super::Editor;
use crate::support::{Rig, Script, assert_contains};

pub(super) fn beyond_the_sandbox(command: &str) -> Value {
    json!({ "command": command, "sandbox_permissions": "danger-full-access", "justification": "it lies outside" })
}

impl Editor<'_> {
    /// Answers the next request for permission with the option of this name, and returns its parameters.
    #[track_caller]
    pub(super) fn pick(&mut self, name: &str) -> Value {
        let request = self.next("session/request_permission");
        let options = request["params"]["options"].as_array().unwrap();
        let option = options.iter().find(|option| option["name"] == name).expect("no such option");
        self.respond(
            &request,
            json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }),
        );
        request["params"].clone()
    }
}

#[test]
fn a_call_beyond_the_sandbox_runs_only_after_a_yes() {
    let rig = Rig::new();
    let touch = |name: &str| beyond_the_sandbox(&format!("touch ../{name}"));
    let script =
        Script::new().calls("bash", touch("no")).calls("bash", touch("odd")).calls("bash", touch("yes"));
    rig.script(script.calls("bash", touch("yes")).says("Done."));
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");

    let asked = editor.pick("Reject");
    assert_eq!(asked["toolCall"]["toolCallId"], "call_1_0");
    let text = asked["toolCall"]["content"][0]["content"]["text"].as_str().unwrap();
    assert!(text.contains("| touch ../no") && text.contains("no sandbox"), "{text}");
    let request = editor.next("session/request_permission");
    editor.respond(&request, json!({ "outcome": { "outcome": "selected", "optionId": "never offered" } }));
    editor.pick("Allow for this session");

    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    assert_eq!(["no", "odd", "yes"].map(|name| rig.root.join(name).exists()), [false, false, true]);
    assert_eq!(editor.all("session/request_permission").len(), 3);
    let statuses: Vec<_> = editor.calls().iter().map(|call| call["status"].clone()).collect();
    assert_eq!(statuses, ["failed", "failed", "completed", "completed"]);
}

#[test]
fn a_cancel_withdraws_the_request_and_a_late_yes_runs_nothing() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", beyond_the_sandbox("touch ../late")).says("ok"));
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");
    let request = editor.next("session/request_permission");
    editor.cancel();
    assert_eq!(editor.stop_reason(&prompt), "cancelled");
    assert_eq!(editor.next("withdrawn")["params"]["id"], request["id"]);
    editor.respond(&request, json!({ "outcome": { "outcome": "selected", "optionId": "allow-once" } }));
    editor.prompt("go on");
    assert!(!rig.root.join("late").exists());
}

fn questions() -> Value {
    json!({ "questions": [
        { "id": "db", "question": "Which store?", "options": [{ "label": "SQLite" }, { "label": "Files", "description": "Plain" }] },
        { "id": "os", "question": "Which systems?", "options": [{ "label": "Linux" }, { "label": "macOS" }], "multi_select": true },
    ] })
}

#[test]
fn questions_are_a_form_where_the_editor_has_forms() {
    let rig = Rig::new();
    rig.script(Script::new().calls("ask_user_question", questions()).says("Thanks."));
    let mut editor = Editor::connect(&rig, &[], json!({ "elicitation": { "form": {} } }));
    editor.open(&rig.workspace);
    let prompt = editor.begin_prompt("go");
    let form = editor.next("elicitation/create");
    assert_eq!(form["params"]["requestedSchema"]["properties"]["q0"]["oneOf"][1]["const"], "Files");
    editor.respond(
        &form,
        json!({ "action": "accept", "content": { "q0_own": "Postgres", "q1": ["Linux", "macOS"] } }),
    );
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    let told = rig.model.requests()[1].tool_results().remove(0).text;
    assert!(told.contains("Postgres") && told.contains(r#"["Linux","macOS"]"#), "{told}");
}

#[test]
fn questions_are_choices_elsewhere_and_can_be_left_for_the_chat() {
    let rig = Rig::new();
    rig.script(
        Script::new()
            .calls("ask_user_question", questions())
            .calls("ask_user_question", questions())
            .says("ok"),
    );
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");
    assert_contains(&editor.pick("Files")["toolCall"]["content"].to_string(), "Which store?");
    editor.pick("macOS");
    editor.pick("Answer in the chat");
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    let results = rig.model.requests()[2].tool_results();
    assert!(results[0].text.contains(r#"["Files"]"#) && results[0].text.contains(r#"["macOS"]"#));
    assert_contains(&results[1].text, "End your turn");
}
