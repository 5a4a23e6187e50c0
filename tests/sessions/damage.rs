//! Crashes, rival writers and logs that are not as they were left.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{assert_extends, continued};
use crate::support::{Reply, Rig, Run, Script, assert_contains, wait_until};

/// A rig with one finished session.
fn after_one_turn() -> (Rig, Run) {
    let rig = Rig::new();
    let run = rig.ask(Script::new().says("first"), "go");
    run.assert_code(0);
    (rig, run)
}

fn rewrite_log(rig: &Rig, change: impl FnOnce(&str) -> String) {
    let log = rig.log();
    fs::write(&log.path, zstd::encode_all(change(&log.text).as_bytes(), 0).unwrap()).unwrap();
}

#[track_caller]
fn assert_refused_and_kept(rig: &Rig, message: &str) {
    let path = rig.log_files().remove(0);
    let before = fs::read(&path).unwrap();
    let run = continued(rig, "more");
    assert_contains(&run.assert_code(1).stderr, message);
    assert!(run.requests.is_empty() && fs::read(&path).unwrap() == before);
}

#[test]
fn a_kill_during_a_tool_is_closed_on_resume_and_nothing_runs_again() {
    let rig = Rig::new();
    let calls = Reply::new()
        .call("bash", json!({ "command": "echo once >> runs; sleep 600" }))
        .call("bash", json!({ "command": "touch second" }));
    let running = rig.script(Script::new().then(calls)).spawn(&["run", "go"]);
    wait_until("the command runs", || fs::read(rig.path("runs")).is_ok_and(|runs| !runs.is_empty()));
    running.signal(Signal::KILL);
    drop(running);

    let run = continued(&rig, "what happened?");

    assert_eq!(run.answer(), "ok");
    assert!(run.tool_results().iter().all(|result| result.is_error));
    assert_eq!((&*rig.read("runs"), rig.path("second").exists()), ("once\n", false));
    let log = rig.log();
    let codes: Vec<_> =
        log.data_of("tool/result").into_iter().map(|result| &result["error"]["code"]).collect();
    assert_eq!(codes, ["TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED"]);
    assert_contains(&log.types().join(" "), "tool/result step/end turn/end session/end-seed");
    assert_eq!(log.data_of("turn/end")[0]["reason"]["kind"], "interrupted");
}

#[test]
fn a_torn_last_frame_loses_only_that_frame() {
    let (rig, earlier) = after_one_turn();
    let path = rig.log().path;
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 7]).unwrap();

    assert_eq!(continued(&rig, "more").answer(), "ok");
    let log = rig.log();
    let ends: Vec<_> = log.data_of("turn/end").into_iter().map(|end| &end["reason"]["kind"]).collect();
    assert_eq!(ends, ["interrupted", "completed"]);
    assert_contains(&rig.model.requests()[1].user_text(), &earlier.last_request().user_text());
}

#[test]
fn a_second_writer_is_refused_until_the_first_has_died() {
    let rig = Rig::new();
    let first = rig.script(Script::new().then(Reply::new().text("Let me").hang())).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    assert_refused_and_kept(&rig, "in use by another run");
    drop(first);
    assert_eq!(continued(&rig, "more").answer(), "ok");
}

#[test]
fn unknown_events_fields_and_blocks_do_not_stop_a_resume() {
    let (rig, earlier) = after_one_turn();
    let seq = rig.log().events.len();
    rewrite_log(&rig, |text| {
        let text = text
            .replace(r#"{"type":"#, r#"{"future":[1],"type":"#)
            .replace(r#""content":["#, r#""mood":"calm","content":[{"type":"hologram"},"#);
        format!("\u{feff}{text}{}\n", json!({ "type": "acme/tick", "seq": seq })).replace('\n', "\r\n")
    });
    assert_extends(earlier.last_request(), continued(&rig, "more").last_request());
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let (rig, _) = after_one_turn();
    rewrite_log(&rig, |text| text.replacen(r#""version":1"#, r#""version":2"#, 1));
    assert_refused_and_kept(&rig, "format version 2");

    let path = rig.log().path;
    fs::rename(&path, path.with_file_name("session.v3.jsonl.zstd")).unwrap();
    assert_refused_and_kept(&rig, "format version 3");
}

#[test]
fn a_damaged_or_missing_line_is_named() {
    for replacement in ["not JSON\n", ""] {
        let (rig, _) = after_one_turn();
        rewrite_log(&rig, |text| text.replacen(text.split_inclusive('\n').nth(2).unwrap(), replacement, 1));
        assert_refused_and_kept(&rig, "line 3 of the log");
    }
}

#[test]
fn one_log_of_garbage_is_named_and_the_others_resume() {
    let (rig, _) = after_one_turn();
    rig.ask(Script::new().says("ok"), "pears").assert_code(0);
    let [good, bad] = &rig.logs()[..] else { panic!("expected two sessions") };
    fs::write(&bad.path, "garbage").unwrap();

    assert_contains(&rig.run(&["run", "--resume", bad.id(), "more"]).assert_code(1).stderr, bad.id());
    assert_eq!(fs::read(&bad.path).unwrap(), b"garbage");
    assert_eq!(
        rig.script(Script::new().says("ok")).run(&["run", "--resume", good.id(), "more"]).answer(),
        "ok"
    );
}
