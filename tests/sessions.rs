//! The session log: its format, resuming from it, and the commands that read it.

mod commands;
mod damage;
mod fuzz;
mod import;
mod kills;
mod loops;
mod plugins;
mod replay;
mod search;
mod size;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use self::plugins::with_scribe;
use crate::support::{Reply, Request, Rig, Run, Script, assert_contains};

#[track_caller]
fn session(rig: &Rig, arguments: &[&str]) -> Run {
    rig.run(&[&["session"], arguments].concat())
}

/// What a command of `tenon session` prints with `--json`.
#[track_caller]
fn json_lines(rig: &Rig, arguments: &[&str]) -> Vec<Value> {
    let run = session(rig, &[arguments, &["--json"]].concat());
    run.answer().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn rewrite_log(rig: &Rig, change: impl FnOnce(&str) -> String) {
    let log = rig.log();
    fs::write(&log.path, zstd::encode_all(change(&log.text).as_bytes(), 0).unwrap()).unwrap();
}

/// Stores `bytes` as the log of the session `id`.
fn plant(rig: &Rig, id: &str, bytes: &[u8]) -> PathBuf {
    rig.write(rig.home.join(format!("sessions/planted/{id}/session.v1.jsonl.zstd")), bytes)
}

/// The same values in every run: `quick` of them, or as many as the environment variable says.
fn seeded<S: Strategy>(strategy: S, variable: &str, quick: usize) -> Vec<S::Value> {
    let count = std::env::var(variable).map_or(quick, |count| count.parse().unwrap());
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

#[track_caller]
fn resumed(rig: &Rig, id: &str) -> Run {
    rig.script(Script::new().says("ok")).run(&["run", "--resume", id, "more"])
}

#[track_caller]
fn continued(rig: &Rig, task: &str) -> Run {
    rig.script(Script::new().says("ok")).run(&["run", "--continue", task])
}

/// The bytes of the earlier request's messages start those of the later, under the same prompt and tools.
#[track_caller]
fn assert_extends(earlier: &Request, later: &Request) {
    let [earlier_messages, later_messages] = [earlier, later].map(|request| {
        let fields: std::collections::HashMap<&str, &serde_json::value::RawValue> =
            serde_json::from_str(&request.text).unwrap();
        // The last message stays open if the model never answered it.
        let messages = fields["messages"].get().strip_suffix("]}]").unwrap();
        (fields.get("system").map(|system| system.get()), fields["tools"].get(), messages)
    });
    let (system, tools, messages) = later_messages;
    assert_eq!(earlier_messages, (system, tools, &messages[..earlier_messages.2.len()]));
}

#[test]
fn a_turn_is_logged_in_order_under_a_header_that_names_the_format() {
    let rig = Rig::new();
    rig.ask(Script::new().calls("glob", json!({ "pattern": "*" })).says("ok"), "go").assert_code(0);

    let log = rig.log();
    let header = json!({
        "type": "session", "format": "tenon", "version": 1, "id": log.id(), "createdAt": log.header["createdAt"],
        "cwd": rig.workspace, "agentPreset": "standard", "delegationDepth": 0,
    });
    assert_eq!(log.header, header);
    assert!(log.path.ends_with(format!("{}/session.v1.jsonl.zstd", log.id())));
    assert!(log.events.iter().enumerate().all(|(seq, event)| event["seq"] == seq));
    let mut types = log.types();
    types.retain(|kind| !kind.starts_with("request/"));
    types.dedup();
    assert_eq!(
        types.join(" "),
        "permission/preset agent/inbox/spliced turn/start agent/inbox/spliced step/start system/message user/message \
         assistant/message tool/call tool/result step/end step/start assistant/message step/end turn/end"
    );
}

#[test]
fn a_resumed_request_starts_with_the_bytes_of_the_one_before() {
    let rig = Rig::new();
    rig.write("odd.txt", "one\u{2028}two\u{2029}\u{85} \"語\" \\\n");
    let read = Reply::new().thinking("hmm", "signed").call("read", json!({ "file_path": "odd.txt" }));
    let mut earlier = rig.ask(Script::new().then(read).says("first"), "go");
    assert_contains(&earlier.tool_texts()[0], "one\u{2028}two");

    let id = rig.log().id().to_owned();
    for flags in [&["--continue"][..], &["--resume", &id], &["--session-id", &id]] {
        let later = rig.script(Script::new().says("again")).run(&[&["run"], flags, &["more"]].concat());
        assert_eq!(later.answer(), "again");
        assert_extends(earlier.last_request(), later.last_request());
        earlier = later;
    }
    assert_eq!(rig.log().data_of("turn/start").last(), Some(&&json!({ "turn": 4 })));
    assert_eq!(rig.log().data_of("system/message").len(), 1);
}

#[test]
fn a_log_of_several_megabytes_resumes_whole() {
    let rig = Rig::new();
    let remark = |step| format!("{step} {}", "語".repeat(200_000));
    let steps = (0..5).map(|step| Reply::new().text(&remark(step)).call("glob", json!({ "pattern": "*" })));
    let earlier = rig.ask(steps.fold(Script::new(), Script::then).says("first"), "go");
    assert_extends(earlier.assert_code(0).last_request(), continued(&rig, "more").last_request());
}

#[test]
fn a_changed_prompt_is_appended() {
    let rig = Rig::new();
    let earlier = rig.ask(Script::new().says("first"), "go");
    let rig = rig.patch("- id: persona\n  config: { text: Speak like a pirate. }\n");
    let later = continued(&rig, "more");
    assert_extends(earlier.last_request(), later.last_request());
    assert_contains(&later.last_request().body["messages"].to_string(), "Speak like a pirate.");
}

#[test]
fn a_resumed_session_keeps_its_model_unless_one_is_given() {
    let rig = Rig::new();
    let model_with = |flags: &[&str]| {
        let run = rig.script(Script::new().says("ok")).run(&[&["run", "go"], flags].concat());
        run.last_request().body["model"].clone()
    };
    assert_eq!(model_with(&["--model", "deepseek/first"]), "first");
    assert_eq!(model_with(&["--continue"]), "first");
    assert_eq!(model_with(&["--continue", "--model", "deepseek/second"]), "second");
    assert_eq!(model_with(&["--continue"]), "second");
}

#[test]
fn continue_takes_the_session_that_was_written_last() {
    let rig = Rig::new();
    rig.ask(Script::new().says("ok"), "apples").assert_code(0);
    rig.ask(Script::new().says("ok"), "pears").assert_code(0);
    assert_contains(&continued(&rig, "more").last_request().user_text(), "pears");

    rig.script(Script::new().says("ok")).run(&["run", "--resume", rig.logs()[0].id(), "more"]).assert_code(0);
    assert_contains(&continued(&rig, "more").last_request().user_text(), "apples");
}

#[test]
fn a_session_belongs_to_its_folder_however_alike_the_names() {
    let rig = Rig::new();
    let run_in = |folder: &str, arguments: &[&str]| {
        fs::create_dir_all(rig.path(folder)).unwrap();
        rig.script(Script::new().says("ok"));
        rig.start(rig.command(arguments).current_dir(rig.path(folder)).stdin(Stdio::null())).finish()
    };
    run_in("a/b", &["run", "apples"]).assert_code(0);
    let id = rig.log().id().to_owned();
    run_in("a-b", &["run", "pears"]).assert_code(0);

    assert_contains(&run_in("a/b", &["run", "--continue", "more"]).last_request().user_text(), "apples");
    let elsewhere = run_in("a-b", &["run", "--resume", &id, "more"]);
    assert_contains(&elsewhere.assert_code(2).stderr, &format!("belongs to {}", rig.path("a/b").display()));

    let long = format!("{0}/{0}", "語".repeat(80));
    run_in(&long, &["run", "plums"]).assert_code(0);
    assert_contains(&run_in(&long, &["run", "--continue", "more"]).last_request().user_text(), "plums");
}

#[test]
fn a_splice_that_repeats_all_that_waits_still_restores_the_inbox() {
    let rig = Rig::new();
    rig.ask(Script::new().says("One."), "first").answer();
    let said = |text: &str| json!({ "id": text, "role": "user", "content": [{ "type": "text", "text": text }], "source": { "kind": "user" } });
    let data = json!({
        "target": "next-turn", "start": 1, "removedCount": 0, "inserted": [said("cedar")],
        "kept": { "next-turn": [said("birch")], "next-step": [said("alder")] },
    });
    let splice =
        json!({ "type": "agent/inbox/spliced", "seq": rig.log().events.len(), "time": 1, "data": data });
    rewrite_log(&rig, |text| format!("{text}{splice}\n"));
    rig.script(Script::new().says("Two.").says("Three.").says("Four."));
    let told = rig.run(&["run", "--continue", "damson"]).last_request().user_text();
    let places = ["alder", "birch", "cedar", "damson"].map(|word| told.find(word).expect(word));
    assert!(places.is_sorted(), "{told}");
}
