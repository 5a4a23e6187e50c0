//! Stored sessions.

use serde_json::json;

use super::{Editor, bash};
use crate::support::{Reply, Rig, Script, assert_contains};

#[test]
fn a_loaded_session_looks_as_it_did_live_and_goes_on() {
    let rig = Rig::new();
    rig.write("a.txt", "one\n");
    rig.script(
        Script::new()
            .then(
                Reply::new()
                    .thinking("Hm.", "sig")
                    .text("Looking.")
                    .call("read", json!({ "file_path": "a.txt" })),
            )
            .calls("edit", json!({ "file_path": "a.txt", "old_string": "one", "new_string": "two" }))
            .calls("todo_write", json!({ "todos": [{ "content": "Check", "status": "pending" }] }))
            .says("Done.")
            .says("Still here."),
    );
    let mut live = Editor::start(&rig);
    live.prompt("change it");
    let (session, calls, said) = (live.session.clone(), live.calls(), live.said());
    live.quit();

    let mut editor = Editor::connect(&rig, &[], json!({}));
    editor.session = session;
    editor.ask("session/load", json!({ "cwd": rig.workspace, "mcpServers": [] }));
    assert_eq!((editor.calls(), editor.said()), (calls, said));
    assert_eq!(
        (&*editor.text_of("user_message_chunk"), &*editor.text_of("agent_thought_chunk")),
        ("change it", "Hm.")
    );
    assert_eq!(editor.next_update("plan")["entries"][0]["content"], "Check");

    editor.seen.iter_mut().for_each(|message| *message = json!({}));
    editor.ask("session/resume", json!({ "cwd": rig.workspace }));
    editor.prompt("and now?");
    assert_eq!((editor.calls().len(), &*editor.said()), (0, "Still here."));
    assert_contains(&rig.model.requests()[4].user_text(), "change it");
}

#[test]
fn a_session_that_was_killed_in_a_call_loads_with_that_call_ended_once() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", bash("touch started; sleep 600")));
    let running = rig.spawn(&["run", "go"]);
    crate::support::wait_until("the command runs", || rig.path("started").exists());
    drop(running);

    let mut editor = Editor::connect(&rig, &[], json!({}));
    editor.session = rig.log().id().into();
    editor.ask("session/load", json!({ "cwd": rig.workspace, "mcpServers": [] }));
    editor.next_update("available_commands_update");
    assert_eq!(
        (editor.updates("tool_call_update").len(), &editor.calls()[0]["status"]),
        (1, &json!("failed"))
    );
}

#[test]
fn sessions_are_listed_by_folder_renamed_closed_and_deleted() {
    let rig = Rig::new();
    let elsewhere = rig.write("../other/file", "").parent().unwrap().canonicalize().unwrap();
    rig.script(Script::new().says("ok").says("ok"));
    let mut editor = Editor::connect(&rig, &[], json!({}));
    editor.open(&rig.workspace);
    editor.ask("session/close", json!({}));
    editor.open(&elsewhere);
    editor.prompt("over there");
    editor.ask("session/close", json!({}));
    let closed = editor.session.clone();
    let params = editor.about(json!({ "prompt": [{ "type": "text", "text": "go" }] }));
    assert_contains(&editor.refusal("session/prompt", params).1, "is not open");
    let params = editor.about(json!({ "cwd": rig.workspace, "mcpServers": [] }));
    assert_contains(&editor.refusal("session/load", params).1, "belongs to");
    editor.open(&rig.workspace);
    editor.prompt("right here");
    editor.ask("session/set_title", json!({ "title": "Named" }));
    assert_eq!(editor.updates("session_info_update").pop().unwrap()["title"], "Named");

    let titles = |editor: &mut Editor, params| {
        let listed = editor.call("session/list", params)["sessions"].take();
        listed
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["title"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(titles(&mut editor, json!({})), ["Named", "over there"]);
    assert_eq!(titles(&mut editor, json!({ "cwd": elsewhere })), ["over there"]);
    let time = editor.call("session/list", json!({}))["sessions"][0]["updatedAt"].take();
    assert_eq!(time.as_str().unwrap().replace(|it: char| it.is_ascii_digit(), "0"), "0000-00-00T00:00:00Z");

    editor.ask("session/delete", json!({}));
    editor.call("session/delete", json!({ "sessionId": closed }));
    assert!(titles(&mut editor, json!({})).is_empty());
    assert_eq!(rig.log_files().len(), 1);
}
