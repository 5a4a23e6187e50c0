//! Listeners at each stage of a call, and guards that fail closed.

use serde_json::json;

use super::{texts, with_greet, with_row};
use crate::support::{Rig, assert_contains, fixture};

const GRANTS: &str = "grants: { listen: \
    [tenon:agent/pre-execute, tenon:agent/tool-guard, tenon:agent/execute, tenon:agent/post-execute] }";
const REQUIRED: &str = "required: [tenon:agent/tool-guard]";

fn with_listener() -> Rig {
    with_row(with_greet(), "warden", &fixture("probe-listener"), &format!("{GRANTS}, {REQUIRED}"))
}

#[track_caller]
fn greet<const N: usize>(rig: &Rig, names: [&str; N]) -> [String; N] {
    texts(rig, "greet", names.map(|name| json!({ "name": name })))
}

#[track_caller]
fn bash<const N: usize>(rig: &Rig, commands: [&str; N]) -> [String; N] {
    texts(rig, "bash", commands.map(|command| json!({ "command": command })))
}

#[test]
fn listeners_rewrite_arguments_and_results_and_the_log_keeps_the_models_call() {
    let rig = with_listener();
    assert_eq!(greet(&rig, ["nickname", "shout", "Bo"]), ["Hello, Ada!", "HELLO, SHOUT!", "Hello, Bo!"]);
    assert_eq!(rig.log().data_of("tool/call")[0]["arguments"], r#"{"name":"nickname"}"#);
}

#[test]
fn a_rewrite_must_fit_the_schema_and_keep_the_tool() {
    let [mistyped, redirected] = greet(&with_listener(), ["numeral", "redirect"]);
    assert_contains(&mistyped, "listener rewrote the call: invalid arguments for `greet`");
    assert_contains(&redirected, "may change only its arguments");
}

#[test]
fn a_guard_sees_the_call_after_every_rewrite() {
    let rig = with_listener();
    let refusals = bash(&rig, ["touch forbidden", "touch disguise"]);
    assert_eq!(refusals, ["Error: the call was refused: that word is not allowed"; 2]);
    assert!(!rig.path("forbidden").exists());
}

#[test]
fn only_the_call_that_passed_the_guards_runs_and_only_once() {
    let rig = with_listener();
    for text in bash(&rig, ["touch smuggle", "echo twice >> runs"]) {
        assert_contains(&text, "changed or repeated the call");
    }
    assert!(!rig.path("forbidden").exists() && !rig.path("smuggle").exists());
    assert_eq!(rig.read("runs"), "twice\n");
}

#[test]
fn a_listener_can_narrow_the_scope_of_one_call() {
    let rig = with_listener();
    let [confined, _] =
        texts(&rig, "write", ["confine", "free"].map(|path| json!({ "file_path": path, "content": "x" })));
    assert_contains(&confined, "read-only");
    assert_eq!((rig.path("confine").exists(), rig.path("free").exists()), (false, true));
}

#[test]
fn a_result_that_fails_its_review_never_reaches_the_model() {
    let withheld = greet(&with_listener(), ["withhold"]);
    assert_eq!(withheld, ["Error: the tool ran, but its result was withheld: it is private"]);
}

#[test]
fn a_guard_that_crashes_refuses_the_call_and_guards_the_next() {
    let rig = with_listener();
    let [crashed, refused, _] = bash(&rig, ["touch crash", "touch forbidden", "touch fine"]);
    assert_contains(&crashed, "Error: the call was refused");
    assert_contains(&crashed, "the guard fainted");
    assert_contains(&refused, "that word is not allowed");
    assert_eq!(["crash", "forbidden", "fine"].map(|name| rig.path(name).exists()), [false, false, true]);
}

#[test]
fn a_corrupt_guard_refuses_every_call_if_it_is_required() {
    for (required, runs) in [(REQUIRED, false), ("", true)] {
        let rig = Rig::new();
        let corrupt = rig.write(rig.root.join("guard.wasm"), "not a component");
        let rig = with_row(rig, "warden", &corrupt, &format!("{GRANTS}, {required}"));
        let [text] = bash(&rig, ["touch touched"]);
        assert_eq!(rig.path("touched").exists(), runs, "{text}");
        assert_eq!(
            text.starts_with("Error: the call was refused") && text.contains("`warden`"),
            !runs,
            "{text}"
        );
    }
}
