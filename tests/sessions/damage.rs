//! Crashes, rival writers and logs that are not as they were left.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{assert_extends, continued, json_lines, resumed, rewrite_log, session};
use crate::support::{Reply, Rig, Run, Script, assert_contains, wait_until};

/// A rig with one finished session.
fn after_one_turn() -> (Rig, Run) {
    let rig = Rig::new();
    let run = rig.ask(Script::new().says("first"), "go");
    run.assert_code(0);
    (rig, run)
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
    let path = rig.log().path;
    let half_a_frame = &zstd::encode_all(&b"{\"type\":\"tool/result\"}\n"[..], 0).unwrap()[..15];
    fs::write(&path, [&fs::read(&path).unwrap(), half_a_frame].concat()).unwrap();
    assert_contains(
        &session(&rig, &["verify", "last"]).assert_code(0).stderr,
        "15 bytes of an unfinished write",
    );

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
    assert_contains(session(&rig, &["list"]).answer(), "format version 3");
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
fn bad_logs_among_ten_are_named_and_kept_and_the_rest_list_and_resume() {
    let (rig, earlier) = after_one_turn();
    for _ in 1..10 {
        session(&rig, &["fork", "last"]).assert_code(0);
    }
    let logs = rig.logs();
    let [damaged, garbage, good @ ..] = &logs[..] else { panic!("expected ten sessions") };
    fs::write(&garbage.path, "garbage").unwrap();
    resumed(&rig, damaged.id()).assert_code(0);
    let mut bytes = fs::read(&damaged.path).unwrap();
    let in_the_last_frame = bytes.len() - 20;
    bytes[in_the_last_frame] ^= 0x10;
    fs::write(&damaged.path, &bytes).unwrap();

    let listed = json_lines(&rig, &["list"]);
    let named: Vec<_> =
        listed.iter().filter(|line| line["problem"].is_string()).map(|line| &line["id"]).collect();
    assert_eq!((listed.len(), named), (10, vec![&damaged.header["id"], &garbage.header["id"]]));
    assert_eq!(session(&rig, &["verify", "--all"]).assert_code(1).stdout.lines().count(), 8);
    assert_eq!(resumed(&rig, good[0].id()).answer(), "ok");
    assert_contains(&resumed(&rig, garbage.id()).assert_code(1).stderr, garbage.id());
    assert_contains(&resumed(&rig, damaged.id()).assert_code(1).stderr, "tenon session recover");

    let recovered = resumed(&rig, session(&rig, &["recover", damaged.id()]).answer());
    assert_extends(earlier.last_request(), recovered.last_request());
    assert_eq!(recovered.last_request().user_text().matches("more").count(), 2);
    assert_eq!(
        [&garbage.path, &damaged.path].map(|path| fs::read(path).unwrap()),
        [b"garbage".to_vec(), bytes]
    );
    session(&rig, &["delete", garbage.id(), damaged.id()]).assert_code(0);
    session(&rig, &["verify", "--all"]).assert_code(0);
}

#[test]
fn a_full_disk_is_a_plain_error_and_the_session_resumes_once_there_is_room() {
    let (rig, earlier) = after_one_turn();
    let before = rig.log().text;
    let noise: String =
        (0..20_000u64).map(|n| format!("{:x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect();
    rig.script(Script::new().then(Reply::new().text(&noise).call("bash", json!({ "command": "touch ran" }))));
    // No file may pass 32 KiB, which the reply does.
    let limited = r#"trap '' XFSZ; ulimit -f 32; exec "$0" run --continue pears"#;
    let mut command = rig.program("bash");
    let full = rig.start(command.args(["-c", limited, env!("CARGO_BIN_EXE_tenon")])).finish();

    assert_contains(&full.assert_code(1).stderr, "session.v1.jsonl.zstd: File too large");
    assert!(full.requests.len() == 1 && !rig.path("ran").exists() && rig.log().text.starts_with(&before));
    let later = continued(&rig, "more");
    assert_extends(earlier.last_request(), full.last_request());
    assert_extends(full.last_request(), later.assert_code(0).last_request());
    session(&rig, &["verify", "last"]).assert_code(0);
}
