//! `tenon run`: the task, the answer, the exit code and what is shown on the way.

mod json;
mod outstanding;
mod piped;
mod schema;

use std::io::Write;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Reply, Rig, Script, assert_contains, fixture, wait_until};

const SHOW_PROGRESS: &str = "- id: app-headless\n  config: { progress: true }\n";

#[test]
fn a_failing_test_is_found_fixed_and_run_again() {
    let rig = Rig::new();
    rig.write(
        "lib/price.sh",
        "# Cents, after a discount in percent.\ndiscounted() {\n  echo $(($1 * $2 / 100))\n}\n",
    );
    rig.write(
        "test.sh",
        ". lib/price.sh\ngot=$(discounted 2000 15)\n\
         [ \"$got\" = 1700 ] || { echo \"FAIL: discounted gave $got\"; exit 1; }\necho PASS\n",
    );
    let fix =
        json!({ "file_path": "lib/price.sh", "old_string": "$1 * $2", "new_string": "$1 * (100 - $2)" });
    let script = Script::new()
        .calls("bash", json!({ "command": "sh test.sh" }))
        .calls("grep", json!({ "pattern": r"discounted\(\)" }))
        .calls("read", json!({ "file_path": "lib/price.sh" }))
        .then(Reply::new().text("It returns the discount, not the price.").call("edit", fix))
        .calls("bash", json!({ "command": "sh test.sh" }))
        .says("Fixed.");

    let run = rig.ask(script, "fix the failing test");

    assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(0), "Fixed.\n", ""));
    let results = run.tool_texts();
    assert_contains(&results[0], "FAIL: discounted gave 300");
    assert_contains(&results[1], "lib/price.sh");
    assert_contains(&results[2], "$1 * $2 / 100");
    assert_eq!(results[4].trim(), "PASS");
    assert!(rig.program("sh").arg("test.sh").output().unwrap().status.success());
    assert_eq!(rig.log().data_of("turn/end"), [&json!({ "turn": 1, "reason": { "kind": "completed" } })]);
}

#[test]
fn the_task_comes_from_standard_input_with_a_dash_or_no_words() {
    for arguments in [&["run"][..], &["run", "-"]] {
        let rig = Rig::new();
        let mut running = rig.script(Script::new().says("ok")).spawn(arguments);
        running.stdin().write_all("\u{feff}first line\r\n第二行\r\n".as_bytes()).unwrap();
        assert_eq!(running.finish().answer(), "ok");
        let log = rig.log();
        let task =
            log.data_of("user/message").into_iter().find(|message| message["source"]["kind"] == "user");
        assert_eq!(task.unwrap()["content"], json!([{ "type": "text", "text": "first line\n第二行" }]));
    }
}

#[test]
fn an_idle_pipe_is_not_waited_for_when_the_task_is_given() {
    let rig = Rig::new();
    let run = rig.script(Script::new().says("ok")).spawn(&["run", "say", "ok"]).finish();
    assert_eq!(run.answer(), "ok");
    assert_contains(&run.last_request().user_text(), "say ok");
}

#[test]
fn standard_input_that_is_no_task_is_refused() {
    let rig = Rig::new();
    for (input, message) in [(vec![0xff, 0xfe], "not UTF-8"), (vec![b'a'; (4 << 20) + 1], "over 4 MiB")] {
        let mut running = rig.spawn(&["run"]);
        running.stdin().write_all(&input).unwrap();
        assert_contains(&running.finish().assert_code(2).stderr, message);
    }
}

#[test]
fn bad_usage_exits_with_2_and_leaves_no_session() {
    let rig = Rig::new();
    let cases: [(&[&str], &str); 10] = [
        (&["run"], "the task is empty"),
        (&["run", "--jsno", "go"], "--jsno"),
        (&["run", "go", "--model"], "--model"),
        (&["run", "--model", "flash", "go"], "PROVIDER/MODEL"),
        (&["run", "--model", "nobody/flash", "go"], "nobody"),
        (&["run", "--preset", "standrd", "go"], "standrd"),
        (&["run", "--max-steps", "0", "go"], "a whole number from 1"),
        (&["run", "--continue", "--resume", "x", "go"], "only one of"),
        (&["run", "--continue", "go"], "no session to continue"),
        (&["run", "--resume", "../nothing", "go"], "there is no session `../nothing`"),
    ];
    for (arguments, message) in cases {
        let run = rig.run(arguments);
        assert_contains(&run.assert_code(2).stderr, message);
        assert!(run.stdout.is_empty() && run.requests.is_empty() && rig.log_files().is_empty());
    }
}

#[test]
fn a_missing_key_is_named_before_a_session_is_made() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    assert_contains(&rig.run(&["run", "go"]).assert_code(2).stderr, "DEEPSEEK_API_KEY");
    assert!(rig.log_files().is_empty());
}

#[test]
fn the_step_limit_ends_a_run_that_needs_more() {
    let rig = Rig::new();
    let look = || json!({ "pattern": "*" });
    let run = rig.script(Script::new().calls("glob", look()).calls("glob", look())).run(&[
        "run",
        "--max-steps=2",
        "go",
    ]);
    assert_contains(&run.assert_code(1).stderr, "--max-steps");
    assert_eq!((run.requests.len(), &*run.stdout), (2, ""));
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "max-steps");

    rig.script(Script::new().calls("glob", look()).says("just enough"));
    assert_eq!(rig.run(&["run", "--continue", "--max-steps=2", "go on"]).answer(), "just enough");
}

#[test]
fn no_call_runs_from_a_reply_that_was_cut_at_the_output_limit() {
    let rig = Rig::new();
    let reply = Reply::new().text("First I").call("bash", json!({ "command": "touch ran" }));
    let run = rig.ask(Script::new().then(reply.stop_reason("max_tokens")), "go");
    assert_contains(&run.assert_code(1).stderr, "output limit");
    assert_eq!(run.stdout, "First I\n");

    assert_eq!(rig.script(Script::new().says("ok")).run(&["run", "--continue", "go on"]).answer(), "ok");
    assert!(!rig.path("ran").exists());
}

#[test]
fn a_signal_during_a_tool_ends_the_turn_and_sets_the_exit_code() {
    for (signal, name, code) in
        [(Signal::INT, "SIGINT", 130), (Signal::TERM, "SIGTERM", 143), (Signal::HUP, "SIGHUP", 129)]
    {
        let rig = Rig::new();
        rig.script(Script::new().calls("bash", json!({ "command": "touch started; sleep 600" })));
        let running = rig.spawn(&["run", "go"]);
        wait_until("the command runs", || rig.path("started").exists());
        running.signal(signal);

        assert_eq!(running.finish().assert_code(code).stdout, "");
        let log = rig.log();
        assert!(log.types().ends_with(&["tool/result", "step/end", "turn/end"]), "{:?}", log.types());
        assert_eq!(log.data_of("turn/end")[0]["reason"], json!({ "kind": "aborted", "reason": name }));
    }
}

#[test]
fn an_interrupt_ends_a_reply_that_hangs() {
    let rig = Rig::new();
    let running = rig.script(Script::new().then(Reply::new().text("Let me").hang())).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    running.signal(Signal::INT);
    running.finish().assert_code(130);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "aborted");
}

#[test]
fn progress_names_each_call_and_each_failure() {
    let rig = Rig::new().patch(SHOW_PROGRESS);
    let script = Script::new()
        .then(Reply::new().text("Looking.").call("bash", json!({ "command": "true\ntrue" })))
        .calls("read", json!({ "file_path": "absent.txt" }))
        .says("Done.");
    let run = rig.ask(script, "go");
    assert_eq!(run.answer(), "Done.");
    assert!(run.stderr.starts_with("Looking.\n> bash true…\n> read absent.txt\n  Error: "), "{}", run.stderr);
}

#[test]
fn a_retry_is_told_even_without_progress() {
    let rig = Rig::new();
    let busy = Reply::error(503, "too busy").header("retry-after", "0");
    let run = rig.ask(Script::new().then(busy).says("ok"), "go");
    assert_eq!(run.answer(), "ok");
    assert_contains(&run.stderr, "too busy");
    assert_contains(&run.stderr, "(retry 1 of 5 in ");
}

#[test]
fn model_text_cannot_drive_the_terminal() {
    let rig = Rig::new().patch(SHOW_PROGRESS);
    let text = "a\u{1b}[2J\u{9b}b\rc\té";
    let reply = Reply::new().text(text).call("read", json!({ "file_path": text }));
    let run = rig.ask(Script::new().then(reply).says(text), "go");
    assert_eq!(run.answer(), "a\\u{1b}[2J\\u{9b}b\\u{d}c\té");
    assert_contains(&run.stderr, run.answer());
    assert!(!run.stderr.contains(['\u{1b}', '\u{9b}', '\r']), "{:?}", run.stderr);
}

#[test]
fn a_closed_pipe_is_quiet() {
    for (arguments, code) in [(&["run", "go"][..], 0), (&["run", "--json", "go"], 1)] {
        let rig = Rig::new();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        rig.script(Script::new().says("unread"));
        let output = rig.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(code), ""));
    }
}

#[test]
fn a_notice_from_the_agents_start_is_shown_once() {
    let grants = json!({
        "listen": ["tenon:agent/agent-started"],
        "import": ["tenon:agent/session-writer"],
        "allow": { "append": ["notice/show"] },
    });
    let row = json!({ "id": "greeter", "name": fixture("probe-notice"), "grants": grants });
    let rig = Rig::new().patch(&json!([{ "insert": [row] }]).to_string());
    for arguments in [&["go"][..], &["--continue", "go"]] {
        let run = rig.script(Script::new().says("Hi.")).run(&[&["run"], arguments].concat());
        assert_eq!(run.assert_code(0).stderr, "warning: mind the step\n", "{arguments:?}");
    }
    let run = rig.script(Script::new().says("Hi.")).run(&["run", "--json", "go"]);
    assert!(!run.stdout.lines().next().unwrap().contains("mind the step"), "the session comes first");
    assert_eq!(run.stdout.matches("mind the step").count(), 1, "{}", run.stdout);
}
