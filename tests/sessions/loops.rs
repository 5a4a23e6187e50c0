//! The loop is a plugin, and the log stays whole whatever it does.

use rustix::process::Signal;
use serde_json::json;

use super::continued;
use crate::support::{Reply, Rig, Script, assert_contains, fixture};

fn swapped_for(behaviour: &str) -> Rig {
    let path = fixture("other-loop");
    Rig::new()
        .patch(&format!("- id: loop\n  name: {}\n  config: {{ behaviour: {behaviour} }}\n", path.display()))
}

#[test]
fn a_patch_swaps_the_loop() {
    let rig = swapped_for("sound");
    let run = rig.ask(Script::new().says("no tools here"), "go");
    assert_eq!(run.answer(), "no tools here");
    assert!(run.last_request().tool_names().is_empty());
    assert!(rig.log().types().ends_with(&["assistant/message", "step/end", "turn/end"]));
}

#[test]
fn a_loop_that_registers_during_a_turn_takes_over_at_the_next_step() {
    let rig = Rig::new().patch(&format!(
        "- id: standard
  insert:
    - id: other-loop
      name: {}
      config: {{ behaviour: waits }}
      grants:
        provide: [tenon:agent/agent-loop]
        import: [tenon:agent/loop-registry, tenon:agent/steps, tenon:agent/llm]
",
        fixture("other-loop").display()
    ));
    let run = rig.ask(Script::new().calls("take_over", json!({})).says("under new management"), "go");
    assert_eq!(run.answer(), "under new management");
    assert_eq!(
        run.requests.iter().map(|request| request.tool_names().is_empty()).collect::<Vec<_>>(),
        [false, true]
    );
    assert_eq!(
        rig.log().data_of("step/start"),
        [&json!({ "turn": 1, "step": 1 }), &json!({ "turn": 1, "step": 2 })]
    );
}

#[test]
fn a_loop_that_panics_leaves_its_calls_step_and_turn_closed() {
    let rig = swapped_for("panics");
    let run = rig.ask(Script::new().calls("bash", json!({ "command": "true" })), "go");
    assert_contains(&run.assert_code(1).stderr, "this loop gives up");
    let log = rig.log();
    assert!(log.types().ends_with(&["assistant/message", "tool/result", "step/end", "turn/end"]));
    assert_eq!(log.data_of("turn/end")[0]["reason"]["kind"], "error");

    let rig = rig.patch("- id: loop\n  config: { behaviour: sound }\n");
    assert_eq!(continued(&rig, "more").answer(), "ok");
}

#[test]
fn a_loop_that_ignores_a_cancel_is_left_behind() {
    let rig = swapped_for("ignores-cancel");
    let running = rig.script(Script::new().then(Reply::new().text("Let me").hang())).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    running.signal(Signal::INT);
    running.finish().assert_code(130);
    let log = rig.log();
    assert!(log.types().ends_with(&["step/end", "turn/end"]));
    assert_eq!(log.data_of("turn/end")[0]["reason"]["kind"], "aborted");
}

#[test]
fn with_no_loop_the_run_says_so_and_makes_no_session() {
    let rig = Rig::new().patch("- id: loop\n  disabled: true\n");
    assert_contains(&rig.run(&["run", "go"]).assert_code(2).stderr, "no agent loop is active");
    assert!(rig.log_files().is_empty());
}
