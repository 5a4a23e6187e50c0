//! Full-text search, for a person and for the model.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::{continued, json_lines, session};
use crate::support::{Reply, Rig, Script, assert_contains};

const WITH_TOOLS: &str = "- id: session-index\n  disabled: false\n- id: tool-sessions\n  disabled: false\n";

fn titles(rig: &Rig, query: &[&str]) -> Vec<String> {
    let hits = json_lines(rig, &[&["search"], query].concat());
    hits.iter().map(|hit| hit["title"].as_str().unwrap().to_owned()).collect()
}

/// Returns its id.
fn session_in_another_folder(rig: &Rig, task: &str) -> String {
    fs::create_dir(rig.path("other")).unwrap();
    rig.script(Script::new().says("ok"));
    let mut command = rig.command(&["run", task]);
    rig.start(command.current_dir(rig.path("other")).stdin(Stdio::null())).finish().assert_code(0);
    rig.logs().pop().unwrap().id().to_owned()
}

#[test]
fn search_finds_tasks_replies_calls_and_results() {
    let rig = Rig::new();
    let write = json!({ "file_path": "a.txt", "content": "one\nmortise" });
    let script = Script::new().calls("write", write).calls("bash", json!({ "command": "echo $((6 * 707))" }));
    rig.ask(script.says("The joints are glued. 我们修复了数据库连接"), "oak").assert_code(0);
    session_in_another_folder(&rig, "oak and café");
    assert!(!rig.home.join("sessions/index.sqlite").exists(), "a run must not pay for the index");

    assert_eq!(titles(&rig, &["OAK"]), ["oak and café", "oak"]);
    assert_eq!(titles(&rig, &["oak", "--here"]), ["oak"]);
    assert_eq!(titles(&rig, &["cafe", "oak"]), ["oak and café"]);
    for query in ["mortise", "4242", "joint", "mort*", "\"are glued\"", "数据库", "a.txt", "glued) \"the"]
    {
        assert_eq!(titles(&rig, &[query]), ["oak"], "{query}");
    }
    for query in
        ["\"glued are\"", "数库", "oak OR mortise", "text:oak", "'; DROP TABLE sessions; --", "Permissions"]
    {
        assert_eq!(titles(&rig, &[query]), [""; 0], "{query}");
    }
    assert_contains(
        session(&rig, &["search", "数据库"]).answer(),
        "The joints are glued. 我们修复了数据库连接",
    );
}

#[test]
fn the_index_follows_the_logs_and_can_be_lost() {
    let rig = Rig::new();
    rig.ask(Script::new().says("ok"), "oak").assert_code(0);
    assert!(titles(&rig, &["ash"]).is_empty());
    continued(&rig, "ash and oak").assert_code(0);
    let found = || json_lines(&rig, &["search", "oak", "--session", "last"]);
    let hits = found();
    assert_eq!(hits.iter().map(|hit| &hit["snippet"]).collect::<Vec<_>>(), ["ash and oak", "oak"]);

    let index = rig.home.join("sessions/index.sqlite");
    let mut damaged = fs::read(&index).unwrap();
    damaged[4096..].fill(7);
    for content in [&b"not a database, though long enough to be taken for the start of one"[..], &damaged] {
        fs::write(&index, content).unwrap();
        assert_eq!(found(), hits);
    }
    fs::remove_file(&index).unwrap();
    assert_eq!(found(), hits);
    session(&rig, &["search", "--rebuild"]).assert_code(0);
    assert_eq!(found(), hits);

    fs::remove_dir_all(rig.log().path.parent().unwrap()).unwrap();
    assert!(titles(&rig, &["oak"]).is_empty());
}

#[test]
fn the_model_searches_its_own_workspace_and_no_other() {
    let rig = Rig::new();
    let plain = rig.ask(Script::new().says("The oak is in shed nine."), "find the oak");
    assert!(!plain.last_request().text.contains("session_search"));
    let (here, seq) =
        (rig.log().id().to_owned(), rig.log().types().iter().position(|&kind| kind == "assistant/message"));
    let other = session_in_another_folder(&rig, "the oak is a secret");
    session(&rig, &["list"]).assert_code(0);

    let calls = |id: &str| {
        Reply::new()
            .call("session_event_search", json!({ "session_id": id, "query": "oak" }))
            .call("session_event_read", json!({ "session_id": id, "seq": seq }))
            .call("session_event_trace", json!({ "session_id": id, "seq": seq }))
            .call("session_trace", json!({ "session_id": id }))
    };
    let script = Script::new()
        .calls("session_search", json!({ "query": "oak" }))
        .then(calls(&here))
        .then(calls(&other))
        .calls("read", json!({ "file_path": rig.home.join("sessions/index.sqlite") }))
        .calls("session_event_search", json!({ "query": "walnut" }));
    let run = rig.patch(WITH_TOOLS).ask(script.says("ok"), "oak or walnut?");

    let results = run.assert_code(0).tool_results();
    let expected = [&*here, "find the oak", "shed nine", r#""onSurface":true"#, &here];
    results.iter().zip(expected).for_each(|(result, part)| assert_contains(&result.text, part));
    assert_eq!(results[0].text.lines().count(), 2, "{}", results[0].text);
    results[5..9]
        .iter()
        .for_each(|result| assert_contains(&result.text, "this folder has no readable session"));
    assert_contains(&results[9].text, "the sandbox hides");
    assert_contains(&results[10].text, "oak or walnut?");
    assert!(!run.last_request().text.contains("is a secret"));
}
