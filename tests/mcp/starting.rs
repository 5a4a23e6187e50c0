//! Servers that are slow, silent, noisy or gone.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{call, calling, fake, offered, with_fake, with_servers};
use crate::support::{Reply, Rig, Script, assert_contains, wait_until};

#[test]
fn with_no_server_the_model_is_offered_nothing() {
    for rig in [
        Rig::new(),
        with_servers(json!({})),
        with_servers(json!({ "s": { "command": "x", "disabled": true } })),
    ] {
        let run = call(&rig, &[]);
        assert!(offered(run.last_request()).is_empty() && !run.stderr.contains("MCP"), "{}", run.stderr);
    }
}

#[test]
fn the_list_is_the_same_in_whatever_order_servers_connect() {
    let list = |first: &str, second: &str| {
        let rig = with_servers(json!({
            first: fake(json!({ "tools": ["x", "y"], "listed": "first-is-up" })),
            second: fake(json!({ "tools": ["y", "x"], "after": "first-is-up" })),
        }));
        let request = call(&rig, &[]).last_request().clone();
        assert_eq!(offered(&request).len(), 4);
        request.text[request.text.find("\"tools\"").unwrap()..]
            .split("\"messages\"")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(list("a", "b"), list("b", "a"));
}

#[test]
fn a_slow_server_holds_no_request_back_and_joins_when_it_is_up() {
    let rig = with_fake(json!({ "after": "go" }))
        .patch("- { id: mcp, config: { wait-ms: 0, startup-ms: 100000 } }");
    let gate = rig.path("go");
    let script = Script::new().then_with(move |_| {
        fs::write(gate, "").unwrap();
        Reply::new().call("search_mcp_tools", json!({ "query": "echo" }))
    });
    let run = rig.ask(script.calls("mcp__s__echo", json!({})).says("Done."), "go");
    assert_eq!(offered(&run.requests[0]), ["call_mcp_tool", "search_mcp_tools"]);
    assert!(offered(&run.requests[1]).contains(&"mcp__s__echo"));
    assert_contains(&run.tool_texts()[0], "## mcp__s__echo");
    assert_eq!(run.tool_texts()[1], "echo got {}");
}

#[test]
fn a_server_that_never_answers_times_out_by_name() {
    let rig = with_servers(json!({ "mute": { "command": "sleep", "args": [1000] } }));
    let rig = rig.patch("- { id: mcp, config: { wait-ms: 0, startup-ms: 500 } }");
    let run = call(&rig, &[("mcp__mute__any", json!({}))]);
    for told in [&run.tool_texts()[0], &run.stderr] {
        assert_contains(told, "MCP server \"mute\" did not answer within 500 ms");
    }
}

#[test]
fn a_server_that_cannot_start_is_named_with_its_last_words_and_the_others_work() {
    let rig = with_servers(json!({
        "absent": { "command": "no-such-program" },
        "dying": { "command": "sh", "args": ["-c", "yes noise | head -c 1000000 >&2; echo no licence >&2; exit 3"] },
        "future": fake(json!({ "version": "2099-01-01" })),
        "sound": fake(json!({})),
    }));
    let run = call(&rig, &[("mcp__sound__echo", json!({}))]);
    assert_eq!(offered(&run.requests[0]), ["mcp__sound__echo"]);
    for part in [
        "\"absent\" cannot be started",
        "\"dying\" exited with code 3",
        "no licence",
        "\"widen\"",
        "2099-01-01",
    ] {
        assert_contains(&run.stderr, part);
    }
    assert!(run.stderr.len() < 20_000);
}

#[test]
fn older_servers_that_ignore_the_first_question_or_die_of_it_still_work() {
    let rig =
        with_servers(json!({ "a": fake(json!({ "ignores": true })), "b": fake(json!({ "fragile": true })) }));
    assert_eq!(offered(call(&rig, &[]).last_request()), ["mcp__a__echo", "mcp__b__echo"]);
}

#[test]
fn a_megabyte_of_noise_stalls_nothing_and_a_server_that_dies_starts_again() {
    let calls = [json!({ "noise": 200_000 }), json!({ "noise": 200_000, "exit": 7 }), json!({})];
    let run = call(&with_fake(json!({})), &calls.map(|arguments| ("mcp__s__echo", arguments)));
    let texts = run.tool_texts();
    assert_contains(&texts[0], "echo got");
    assert!(
        texts[1].contains("exited with code 7") && texts[1].ends_with("noise\nthe last words"),
        "{}",
        texts[1]
    );
    assert_eq!(texts[2], "echo got {}");
    assert!(run.requests.iter().all(|request| offered(request) == ["mcp__s__echo"]));
}

#[test]
fn a_server_may_finish_when_the_run_ends() {
    let rig = with_fake(json!({ "farewell": "saved" }));
    // It is given only a moment, which a loaded machine can use up.
    wait_until("a server has seen its input end", || {
        call(&rig, &[]).code == Some(0) && rig.path("saved").exists()
    });
}

#[test]
fn no_server_and_no_child_of_one_is_left_however_tenon_ends() {
    for (index, signal) in [None, Some(Signal::HUP), Some(Signal::KILL)].into_iter().enumerate() {
        let mark = format!("900.{}{index}", std::process::id());
        let alive = || {
            let commands = fs::read_dir("/proc")
                .unwrap()
                .filter_map(|it| fs::read(it.ok()?.path().join("cmdline")).ok());
            commands.filter(|command| String::from_utf8_lossy(command).contains(&mark)).count()
        };
        let rig = with_fake(json!({ "grandchild": mark }));
        let (go, gone) = std::sync::mpsc::channel();
        let running =
            rig.script(Script::new().then_with(move |_| gone.recv().unwrap())).spawn(&["run", "go"]);
        wait_until("the server and its child run", || alive() >= 2);
        go.send(if signal.is_some() { Reply::new().text("…").hang() } else { Reply::new().text("Done.") })
            .unwrap();
        signal.into_iter().for_each(|signal| running.signal(signal));
        running.finish();
        wait_until("both are gone", || alive() == 0);
    }
}

#[test]
fn the_command_shows_stops_and_restarts_servers() {
    let rig = with_servers(json!({ "s": fake(json!({})), "broken": { "command": "false" } }));
    let mut terminal = crate::support::Terminal::start(&rig, &[]);
    terminal
        .enter("/mcp")
        .expect("broken (false): failed")
        .expect("s (python3): 1 tool, protocol 2025-06-18");
    terminal
        .enter("/mcp s")
        .expect("mcp__s__echo")
        .enter("/mcp nope")
        .expect("there is no MCP server \"nope\"");
    for (command, status, count) in [("/mcp stop s", "(python3): off", 0), ("/mcp restart s", "1 tool", 1)] {
        rig.script(calling(&[]));
        terminal.enter(command).expect(status).enter("go").expect("Done.");
        assert_eq!(offered(&rig.model.requests().pop().unwrap()).len(), count);
    }
}
