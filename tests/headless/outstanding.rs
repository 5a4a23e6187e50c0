//! What outlasts a turn: `tenon run` waits for goals and subagents, and ends jobs.

use rustix::process::Signal;
use serde_json::json;

use crate::support::cast::{Cast, Gate, MAIN};
use crate::support::{Reply, Rig, Script, assert_contains};

#[test]
fn a_command_that_starts_turns_is_answered_by_the_last_of_them() {
    let rig = Rig::new();
    let complete = json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" });
    let script = Script::new().calls("get_goal", json!({})).says("More to do.");
    let run = rig.ask(script.calls("update_goal", complete).says("They pass."), "/goal Make the tests pass");
    assert_eq!(run.answer(), "They pass.");
    assert!(run.stderr.starts_with("info: "), "{}", run.stderr);

    let run = rig.run(&["run", "--continue", "/goal"]);
    assert_contains(run.answer(), "Make the tests pass");
    assert!(run.requests.is_empty() && run.stderr.is_empty());
}

#[test]
fn a_signal_ends_a_goal_between_or_within_its_rounds() {
    let rig = Rig::new();
    let script = Script::new().calls("create_goal", json!({ "objective": "Go on" })).says("Begun.");
    let running = rig.script(script.then(Reply::new().text("Round").hang())).spawn(&["run", "--json", "go"]);
    rig.model.wait_for_requests(3);
    running.signal(Signal::INT);
    let run = running.finish();
    assert_contains(run.assert_code(130).stdout.lines().last().unwrap(), "stopped by SIGINT");
    assert_eq!((run.requests.len(), rig.log().data_of("turn/end").len()), (3, 2));
}

#[test]
fn a_job_that_still_runs_is_named_and_stopped() {
    let rig = Rig::new();
    let server = json!({ "command": "sleep 600", "run_in_background": true });
    let run = rig.ask(Script::new().calls("bash", server).says("It is up."), "go");
    assert_eq!(run.answer(), "It is up.");
    assert!(
        run.stderr.starts_with("warning: the run is over") && run.stderr.contains("(sleep 600)"),
        "{}",
        run.stderr
    );
    assert_eq!(rig.log().data_of("job/settled").len(), 1);
}

#[test]
fn a_subagents_calls_are_progress_and_only_the_parents_last_reply_is_the_answer() {
    let rig = Rig::new().patch(super::SHOW_PROGRESS);
    let gate = Gate::default();
    let cast = Cast::new()
        .calls(MAIN, "subagent", json!({ "description": "Survey", "prompt": "[child] Do it." }))
        .says(MAIN, "Waiting.")
        .awaits("child", &gate, |_| Reply::new().call("bash", json!({ "command": "exit 2" })))
        .says("child", "My report.")
        .says(MAIN, "All in.");
    let running = rig.script(cast.script()).spawn(&["run", "go"]);
    running.wait_for_stderr("Waiting for subagent \"Survey\".\n");
    gate.open();
    let run = running.finish();
    assert_eq!(run.answer(), "All in.");
    assert_contains(&run.stderr, "  Survey | > bash exit 2\n  Survey |   exit code 2\n");
    assert_contains(&run.stderr, "50 tokens in, 25 out");
}
