//! Limits on a call's time, and on a model that repeats itself.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Rig, Run, Script, assert_contains, wait_until};

const REMINDER: &str = "You have made the same calls";

fn with_config(config: &str) -> Rig {
    Rig::new().patch(&format!("- id: guards\n  config: {config}\n"))
}

/// Goes through `calls` again and again, for `steps` steps.
fn cycle(rig: &Rig, tool: &str, calls: &[Value], steps: usize) -> Run {
    let calls = calls.iter().cycle().take(steps);
    rig.ask(calls.fold(Script::new(), |script, call| script.calls(tool, call.clone())).says("Done."), "go")
}

#[test]
fn a_call_repeated_without_end_gets_a_reminder_and_then_ends_the_run() {
    let rig = Rig::new();
    let run = cycle(
        &rig,
        "bash",
        &["one", "two"].map(|words| json!({ "command": "true", "description": words })),
        30,
    );
    assert_contains(&run.assert_code(1).stderr, "the same call of `bash` 10 times");
    let reminders: Vec<_> =
        run.requests.iter().map(|request| request.user_text().matches(REMINDER).count()).collect();
    assert_eq!(reminders, [0, 0, 0, 0, 1, 1, 1, 1, 1, 1]);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "error");

    let again = Script::new().calls("bash", json!({ "command": "true" })).says("Done.");
    assert_eq!(rig.script(again).run(&["run", "--continue", "once more"]).answer(), "Done.");
}

#[test]
fn calls_that_never_run_count_too() {
    assert_eq!(cycle(&Rig::new(), "no_such_tool", &[json!({})], 30).assert_code(1).requests.len(), 10);
}

#[test]
fn alternating_between_two_calls_is_repeating() {
    let calls = ["a", "b"].map(|name| json!({ "file_path": name }));
    assert_eq!(cycle(&Rig::new(), "read", &calls, 30).assert_code(1).requests.len(), 20);
}

#[test]
fn the_same_check_between_different_changes_is_not() {
    let steps = (0..12).flat_map(|step| [format!("touch {step}"), "true".to_owned()]);
    let calls: Vec<_> = steps.map(|command| json!({ "command": command })).collect();
    let run = cycle(&Rig::new(), "bash", &calls, calls.len());
    assert_eq!(run.answer(), "Done.");
    assert!(!run.last_request().user_text().contains(REMINDER));
}

#[test]
fn a_call_whose_result_keeps_changing_has_a_longer_limit() {
    let poll = json!({ "command": "echo x >> count; wc -l count" });
    let run = cycle(&with_config("{ stop-polling-after: 20 }"), "bash", &[poll], 30);
    assert_eq!(run.assert_code(1).requests.len(), 20);
    assert_contains(&run.last_request().user_text(), REMINDER);
}

#[test]
fn a_call_past_its_time_is_killed_and_the_turn_goes_on() {
    let rig = with_config("{ timeouts: { bash: 1000 } }");
    let held = File::open(rig.write("held", "")).unwrap();
    let script = Script::new()
        .calls("bash", json!({ "command": "flock held sleep 600", "timeoutMs": 600_000 }))
        .then_with(move |_| {
            wait_until("the command has let go of its lock", || held.try_lock().is_ok());
            crate::support::Reply::new().call("glob", json!({ "pattern": "held" }))
        })
        .says("Done.");
    let run = rig.ask(script, "go");
    assert_eq!(run.answer(), "Done.");
    assert_contains(&run.tool_texts()[0], "`bash` was stopped after 1000 ms");
    assert_eq!(run.tool_texts()[1], "held");
}

#[test]
fn nothing_starts_without_a_guard_that_fails_to_load() {
    for id in ["guards", "permissions"] {
        let rig = Rig::new().patch(&format!("- {{ id: {id}, name: ./broken.wasm }}"));
        rig.write("../broken.wasm", "\0asm");
        let run = rig.run(&["run", "go"]);
        assert_contains(&run.assert_code(2).stderr, &format!("the required row `{id}` did not start"));
        assert!(run.requests.is_empty());
    }
}

#[test]
fn limits_that_make_no_sense_are_refused() {
    for (config, message) in
        [("{ timeout-ms: 0 }", "at least 1 ms"), ("{ stop-after: 3 }", "remind-after < stop-after")]
    {
        assert_contains(&with_config(config).run(&["run", "go"]).assert_code(2).stderr, message);
    }
}
