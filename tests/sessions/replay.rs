//! `tenon session replay`.

use std::fs;

use serde_json::json;

use super::{continued, json_lines, session, with_scribe};
use crate::support::{Reply, Rig, Script, assert_contains};

/// A rig with no key, and one session of three turns, the second of which failed.
fn recorded(rig: Rig) -> Rig {
    rig.write("in.txt", "one\n");
    let script = Script::new().calls("bash", json!({ "command": "cat in.txt | tee out.txt" }));
    rig.ask(script.says("Copied."), "copy").assert_code(0);
    let failing = Script::new().calls("glob", json!({ "pattern": "in.*" })).then(Reply::error(400, "no"));
    rig.script(failing).run(&["run", "--continue", "look"]).assert_code(1);
    continued(&rig, "summarise").assert_code(0);
    fs::remove_file(rig.path("out.txt")).unwrap();
    rig.without_env("DEEPSEEK_API_KEY")
}

#[test]
fn a_replay_needs_no_key_runs_nothing_and_stores_nothing() {
    for rig in [Rig::new(), with_scribe("replace: [user/message]")] {
        let rig = recorded(rig);
        let before = rig.log().text;
        let run = session(&rig, &["replay", rig.log().id()]);
        assert_eq!(run.answer(), "Copied.\nok");
        assert_eq!(run.stderr, "> bash cat in.txt | tee out.txt\n> glob in.*\n");
        assert!(run.requests.is_empty() && !rig.path("out.txt").exists());

        let lines = json_lines(&rig, &["replay", "last"]);
        assert_contains(lines.iter().find_map(|line| line["result"].as_str()).unwrap(), "one");
        assert_eq!(rig.log().text, before);
    }
}

#[test]
fn a_replay_runs_the_tools_when_asked_and_says_where_they_differ() {
    let rig = recorded(Rig::new());
    session(&rig, &["replay", "last", "--run-tools"]).assert_code(0);
    assert_eq!(rig.read("out.txt"), "one\n");

    rig.write("in.txt", "two\n");
    let run = session(&rig, &["replay", "last", "--run-tools"]);
    assert_contains(
        &run.assert_code(1).stderr,
        "turn 1: `bash` gave another result\n  recorded: one\n  now:      two",
    );

    rig.write("in.txt", "three\n");
    session(&rig, &["replay", "last", "--run-tools", "--permission", "read-only"]).assert_code(1);
    assert_eq!(rig.read("out.txt"), "two\n");
}

#[test]
fn a_session_in_code_mode_verifies_counts_its_programs_calls_and_replays() {
    let rig = Rig::new();
    let code = r#"await tools.write({ file_path: "out.txt", content: "x" }); await tools.read({ file_path: "none" });"#;
    let script = Script::new().calls("run_code", json!({ "code": code })).says("Done.");
    rig.script(script).run(&["run", "--preset", "code", "go"]).assert_code(0);
    fs::remove_file(rig.path("out.txt")).unwrap();

    session(&rig, &["verify", "last"]).assert_code(0);
    let tools = json_lines(&rig, &["show", "last"]).remove(0)["totals"]["tools"].take();
    let counts =
        ["run_code", "write", "read"].map(|name| json!([tools[name]["calls"], tools[name]["errors"]]));
    assert_eq!(json!(counts), json!([[1, 1], [1, 0], [1, 1]]));
    let run = session(&rig, &["replay", "last"]);
    assert!(run.answer() == "Done." && !run.stderr.contains("warning") && !rig.path("out.txt").exists());
}

#[test]
fn a_replay_of_more_than_any_context_holds_compacts_as_it_goes() {
    let rig = Rig::new();
    rig.write(
        rig.home.join("patch.yml"),
        "- { id: llm, config: { models: { '*': { context-window: 9000000 } } } }",
    );
    let step = |number: u32| {
        Reply::new().text(&"words ".repeat(150_000)).call("glob", json!({ "pattern": number.to_string() }))
    };
    let script = (0..5).map(step).fold(Script::new(), Script::then).says("Done.");
    rig.script(script).run(&["run", "go"]).assert_code(0);
    fs::remove_file(rig.home.join("patch.yml")).unwrap();

    let run = session(&rig, &["replay", "last", "--run-tools"]);
    assert_eq!(run.answer(), "Done.");
    assert_eq!(run.stderr.matches("Summarising").count(), 1);
    assert!(!run.stderr.contains("warning"));
}
