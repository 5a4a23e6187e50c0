//! `tenon run --json`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script};

fn lines(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn closing_error(run: &Run) -> Value {
    let last = lines(run).pop().unwrap();
    assert_eq!(last["type"], "error");
    last["code"].clone()
}

#[test]
fn each_event_is_a_line_with_the_exact_text() {
    let rig = Rig::new();
    let answer = "done\u{1b}\u{9b}\u{2028}";
    let first =
        Reply::new().thinking("hmm", "sig").text("Running.").call("bash", json!({ "command": "printf hi" }));
    let run = rig.script(Script::new().then(first).says(answer)).run(&["run", "--json", "go"]);

    let log = rig.log();
    let usage = &log.data_of("assistant/message")[0]["usage"];
    assert_eq!(usage["outputTokens"], 5);
    let expected = [
        json!({ "type": "session", "sessionId": log.id(), "cwd": rig.workspace }),
        json!({ "type": "status", "phase": "turn_start", "turn": 1 }),
        json!({ "type": "status", "phase": "step_start", "turn": 1, "step": 1 }),
        json!({ "type": "thinking", "text": "hmm" }),
        json!({ "type": "text", "text": "Running." }),
        json!({ "type": "tool_call", "callId": "call_1_2", "tool": "bash", "input": { "command": "printf hi" } }),
        json!({ "type": "tool_result", "callId": "call_1_2", "status": "completed", "result": "hi" }),
        json!({ "type": "status", "phase": "step_end", "turn": 1, "step": 1, "usage": usage }),
        json!({ "type": "status", "phase": "step_start", "turn": 1, "step": 2 }),
        json!({ "type": "text", "text": answer }),
        json!({ "type": "status", "phase": "step_end", "turn": 1, "step": 2, "usage": usage }),
        json!({ "type": "status", "phase": "turn_end", "turn": 1, "reason": { "kind": "completed" } }),
        json!({ "type": "final", "text": answer }),
    ];
    assert_eq!(lines(run.assert_code(0)), expected);
    assert!(!run.stdout.contains(['\u{1b}', '\u{9b}', '\u{2028}']));
}

#[test]
fn every_failure_ends_with_an_error_line() {
    let rig = Rig::new();
    assert_eq!(closing_error(rig.run(&["run", "--nonsense", "--json"]).assert_code(2)), "USAGE");
    assert_eq!(closing_error(rig.run(&["run", "--json", "--continue", "go"]).assert_code(2)), "NOT_FOUND");

    rig.script(Script::new().then(Reply::error(401, "bad key")));
    assert_eq!(closing_error(rig.run(&["run", "--json", "go"]).assert_code(1)), "AUTH");

    let running =
        rig.script(Script::new().then(Reply::new().text("Let me").hang())).spawn(&["run", "--json", "go"]);
    rig.model.wait_for_requests(2);
    running.signal(Signal::TERM);
    assert_eq!(closing_error(running.finish().assert_code(143)), "ABORTED");
}

#[test]
fn a_failure_before_the_app_runs_ends_with_an_error_line_too() {
    let rig = Rig::new();
    assert_eq!(
        closing_error(rig.run(&["run", "--json", "--permission", "all", "go"]).assert_code(2)),
        "USAGE"
    );
    assert_eq!(
        closing_error(rig.run(&["run", "--json", "--patch", "absent.yml", "go"]).assert_code(2)),
        "CONFIG"
    );
    assert_eq!(rig.run(&["run", "--patch", "absent.yml", "--", "--json"]).assert_code(2).stdout, "");
}

#[test]
fn a_notice_is_a_line() {
    let rig = Rig::new();
    let busy = Reply::error(503, "too busy").header("retry-after", "0");
    let run = rig.script(Script::new().then(busy).says("ok")).run(&["run", "--json", "go"]);
    let notice = lines(&run).into_iter().find(|line| line["type"] == "notice").unwrap();
    assert!(
        notice["level"] == "warning" && notice["text"].as_str().unwrap().contains("too busy"),
        "{notice}"
    );
}
