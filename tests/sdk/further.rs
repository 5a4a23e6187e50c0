//! The methods that DeepSeek Harness lacks, and lines that no client should send.

use std::io::Write;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Rig, Rpc, Script, assert_contains, wait_until};

fn start(rig: &Rig) -> Rpc<'_> {
    let mut rpc = Rpc::start(rig, rig.command(&["sdk"]));
    rpc.call("initialize", json!({}));
    rpc
}

fn prompt(session: &str, text: &str) -> Value {
    json!({ "sessionId": session, "contentBlocks": [{ "type": "text", "text": text }] })
}

#[track_caller]
fn run(rpc: &mut Rpc, session: &str, text: &str) {
    rpc.call("session/prompt", prompt(session, text));
    rpc.call("session/wait", json!({ "sessionId": session }));
}

#[test]
fn a_fork_keeps_the_turns_asked_for_and_both_are_listed() {
    let rig = Rig::new();
    rig.script(Script::new().says("1").says("2").says("3"));
    let mut rpc = start(&rig);
    run(&mut rpc, "trunk", "first words");
    run(&mut rpc, "trunk", "second words");
    let fork = rpc.call("session/fork", json!({ "sessionId": "trunk", "turn": 1 }))["sessionId"].take();
    run(&mut rpc, fork.as_str().unwrap(), "third words");

    let sent = rig.model.requests()[2].user_text();
    assert!(sent.contains("first words") && !sent.contains("second words"), "{sent}");
    let listed = rpc.call("session/list", json!({}))["sessions"].take();
    let listed: Vec<_> =
        listed.as_array().unwrap().iter().map(|it| json!([it["id"], it["parent"], it["turns"]])).collect();
    assert_eq!(listed, [json!([fork, "trunk", 2]), json!(["trunk", null, 2])]);
    assert!(rpc.all("subagent.started").is_empty());
}

#[test]
fn only_a_yes_approves_and_a_cancel_withdraws_the_request() {
    let rig = Rig::new();
    let outside = || json!({ "command": "touch ../out", "sandbox_permissions": "danger-full-access", "justification": "x" });
    rig.script(Script::new().calls("bash", outside()).calls("bash", outside()).calls("bash", outside()));
    let mut rpc = start(&rig);
    rpc.call("client/enable", json!({ "approvals": true }));
    rpc.call("session/prompt", prompt("s", "go"));
    for answer in [json!({ "answer": "no" }), json!(true)] {
        let request = rpc.next("approval/request");
        assert_contains(request["params"]["text"].as_str().unwrap(), "| touch ../out");
        rpc.respond(&request, answer);
    }
    let request = rpc.next("approval/request");
    rpc.call("session/cancel", json!({ "sessionId": "s" }));
    assert_eq!(rpc.next("request.withdrawn")["params"]["id"], request["id"]);
    assert!(!rig.root.join("out").exists() && rpc.all("session.delta").is_empty());
}

#[test]
fn questions_reach_a_client_that_has_asked_for_them() {
    let rig = Rig::new();
    let ask = || json!({ "questions": [{ "id": "db", "question": "Which?", "options": [{ "label": "A" }, { "label": "B" }] }] });
    let turn = |script: Script| script.calls("ask_user_question", ask()).says("ok");
    rig.script(turn(turn(turn(Script::new()))));
    let mut rpc = start(&rig);
    run(&mut rpc, "s", "go");
    rpc.call("client/enable", json!({ "questions": true }));
    for selected in ["B", "never offered"] {
        rpc.call("session/prompt", prompt("s", "go"));
        let request = rpc.next("question/request");
        assert_eq!(request["params"]["questions"][0]["options"][1]["label"], "B");
        rpc.respond(&request, json!({ "answers": [{ "id": "db", "selected": [selected] }] }));
        rpc.call("session/wait", json!({ "sessionId": "s" }));
    }
    let results = rig.model.requests().pop().unwrap().tool_results();
    for (result, expected) in results.iter().zip(["nobody is there", r#"["B"]"#, "End your turn"]) {
        assert_contains(&result.text, expected);
    }
}

#[test]
fn a_steer_joins_the_running_turn_while_another_session_works() {
    let rig = Rig::new();
    let wait = json!({ "command": "touch started; until [ -e go ]; do sleep 0.02; done" });
    rig.script(Script::new().calls("bash", wait).says("Other.").says("Steered."));
    let mut rpc = start(&rig);
    rpc.call("session/prompt", prompt("slow", "go"));
    wait_until("the command runs", || rig.path("started").exists());
    let waiting = rpc.begin("session/wait", json!({ "sessionId": "slow" }));
    run(&mut rpc, "quick", "meanwhile");
    let mut steer = prompt("slow", "turn left");
    steer["steer"] = true.into();
    rpc.call("session/prompt", steer);
    rig.write("go", "");
    rpc.result_of(&waiting);

    assert_contains(&rig.model.requests()[2].user_text(), "turn left");
    rpc.wait_for("idle", |it| it["params"] == json!({ "sessionId": "slow", "status": "idle" }));
    assert_eq!(rpc.all("session.status").iter().filter(|it| it["sessionId"] == "slow").count(), 2);
}

#[test]
fn a_command_runs_and_a_closed_session_is_free_for_another_process() {
    let rig = Rig::new();
    rig.script(Script::new().says("ok").says("From elsewhere."));
    let mut rpc = start(&rig);
    assert!(rpc.call("session/command", json!({ "sessionId": "s", "line": "/compact" }))["text"].is_string());
    assert_contains(
        &rpc.refusal("session/command", json!({ "sessionId": "s", "line": "/absent" })).1,
        "/compact",
    );
    run(&mut rpc, "s", "go");
    assert_contains(&rig.run(&["run", "--resume", "s", "go"]).assert_code(1).stderr, "in use");
    rpc.call("session/close", json!({ "sessionId": "s" }));
    assert_eq!(rig.run(&["run", "--resume", "s", "go"]).answer(), "From elsewhere.");
}

#[test]
fn each_bad_line_gets_an_error_and_the_server_goes_on() {
    let rig = Rig::new();
    let mut rpc = Rpc::start(&rig, rig.command(&["sdk"]));
    assert_contains(&rpc.refusal("session/prompt", prompt("s", "go")).1, "call `initialize` first");
    rpc.send_line("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"initialize\"}\r\n");
    assert_eq!(rpc.wait_for("the answer", |it| it["id"] == 7)["result"]["serverInfo"]["name"], "tenon");
    for (line, code) in [("{not json", -32700), ("42", -32600), (&"[".repeat(100_000), -32700)] {
        rpc.send_line(line);
        assert_eq!(
            rpc.wait_for("an error", |it| it["id"].is_null() && it["error"].is_object())["error"]["code"],
            code
        );
    }
    assert_eq!(rpc.refusal("session/nonsense", json!({})).0, -32601);
    assert_eq!(rpc.refusal("session/prompt", json!({ "sessionId": 5 })).0, -32602);
    assert_eq!(rpc.refusal("session/prompt", prompt(&"x".repeat(500), "go")).0, -32602);
    assert_eq!(rpc.call("shutdown", Value::Null), json!({}));
    rpc.finish().assert_code(0);
    assert!(rig.log_files().is_empty());
}

#[test]
fn a_signal_ends_the_running_turn_in_good_order() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", json!({ "command": "touch started; sleep 600" })));
    let mut rpc = start(&rig);
    rpc.call("session/prompt", prompt("s", "go"));
    wait_until("the command runs", || rig.path("started").exists());
    rpc.running.signal(Signal::TERM);
    rpc.wait_for("the turn's end", |it| it["params"]["event"]["data"]["reason"]["kind"] == "aborted");
    rpc.finish().assert_code(143);
}

#[test]
fn a_line_without_end_is_refused_once_it_is_too_long() {
    let rig = Rig::new();
    let mut running = rig.spawn(&["sdk"]);
    let mut input = running.stdin();
    input.write_all(&vec![b' '; (16 << 20) + 1]).unwrap();
    assert_contains(&running.finish().assert_code(1).stdout, "over 16 MiB");
}
