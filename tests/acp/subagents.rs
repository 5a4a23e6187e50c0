//! What the editor sees of subagents.

use serde_json::{Value, json};

use super::asking::beyond_the_sandbox;
use super::{Editor, bash};
use crate::support::cast::{Cast, MAIN};
use crate::support::{Rig, wait_until};

fn delegation() -> Value {
    json!({ "description": "Survey", "prompt": "[child] Do it." })
}

#[test]
fn a_prompt_waits_for_a_subagent_whose_calls_and_requests_are_shown_but_not_its_words() {
    let rig = Rig::new();
    let cast = Cast::new().calls(MAIN, "subagent", delegation()).says(MAIN, "Waiting.").says(MAIN, "All in.");
    rig.script(
        cast.calls("child", "bash", beyond_the_sandbox("touch ../out")).says("child", "My report.").script(),
    );
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");
    while editor.said() != "Waiting." {
        editor.next_update("agent_message_chunk");
    }
    let asked = editor.pick("Allow once");
    assert_eq!(
        (&asked["sessionId"], &asked["toolCall"]["title"]),
        (&json!(editor.session), &json!("Survey: Run touch ../out"))
    );

    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    assert_eq!(editor.said().replace('\n', ""), "Waiting.All in.");
    assert!(editor.calls().iter().all(|call| call["status"] == "completed") && rig.root.join("out").exists());
    assert_eq!(editor.call("session/list", json!({}))["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_cancel_ends_subagents_too_and_the_session_goes_on() {
    let rig = Rig::new();
    let cast = Cast::new().calls(MAIN, "subagent", delegation()).says(MAIN, "Waiting.").says(MAIN, "Again.");
    rig.script(cast.calls("child", "bash", bash("touch started; sleep 600")).script());
    let mut editor = Editor::start(&rig);
    let prompt = editor.begin_prompt("go");
    wait_until("both have been answered", || rig.path("started").exists() && rig.model.request_count() == 3);
    editor.cancel();
    assert_eq!(editor.stop_reason(&prompt), "cancelled");
    assert_eq!(editor.calls()[1]["status"], "failed");
    editor.prompt("go on");
    assert!(editor.said().ends_with("Again."), "{}", editor.said());
}
