//! Changing the configuration of a running process, and the second loop.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use serde_json::json;

use crate::support::{Reply, Rig, Script, assert_contains, fixture, wait_until};

/// The patch in the loop's own README.
fn plan_act_check() -> &'static str {
    let readme = include_str!("../components/agent/loop-plan-act-check/README.md");
    readme.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap()
}

/// A script whose first reply, a call to `glob`, waits for the sender.
fn held_script() -> (Script, Sender<()>) {
    let (release, released) = channel();
    let first = move |_: &_| {
        released.recv().unwrap();
        Reply::new().call("glob", json!({ "pattern": "*" }))
    };
    (Script::new().then_with(first), release)
}

/// A rig that traces changes, and the path of its home patch.
fn live_rig() -> (Rig, PathBuf) {
    let rig = Rig::new().env("TENON_LOG", "tenon::reload=info,tenon_kernel::graph=debug");
    fs::create_dir_all(&rig.home).unwrap();
    let patch = rig.home.join("patch.yml");
    (rig, patch)
}

#[test]
fn an_edited_patch_changes_the_tools_of_the_next_step() {
    let (rig, patch) = live_rig();
    let (script, release) = held_script();
    let running = rig.script(script.says("Done.")).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    let greet = json!({ "insert": [{ "id": "greet", "name": fixture("greet") }] });
    fs::write(patch, json!([{ "id": "tool-bash", "disabled": true }, greet]).to_string()).unwrap();
    running.wait_for_stderr("is in effect");
    release.send(()).unwrap();

    let run = running.finish();
    assert_eq!(run.answer(), "Done.");
    let offered = |request: usize, tool| run.requests[request].tool_names().contains(&tool);
    assert_eq!([offered(0, "bash"), offered(0, "greet")], [true, false]);
    assert_eq!([offered(1, "bash"), offered(1, "greet")], [false, true]);
}

#[test]
fn a_bad_change_is_named_and_changes_nothing() {
    let in_workspace = |rig: &Rig| rig.write("late.wasm", fs::read(fixture("greet")).unwrap());
    type Patch<'a> = &'a dyn Fn(&Rig) -> String;
    let changes: [(Patch, &str); 4] = [
        (&|_| "- id: tool-bash\n  disabled: [\n".into(), "patch.yml:"),
        (
            &|_| "- { id: tool-bash, disabled: true }\n- { id: persona, config: { nonsense: 1 } }".into(),
            "nonsense",
        ),
        (&|_| "- { id: sandbox, config: { network: true } }".into(), "restart Tenon to apply it"),
        (
            &|rig| json!([{ "insert": [{ "id": "late", "name": in_workspace(rig) }] }]).to_string(),
            "the model can write",
        ),
    ];
    for (change, cause) in changes {
        let (rig, patch) = live_rig();
        let (script, release) = held_script();
        let running = rig.script(script.says("Done.")).spawn(&["run", "go"]);
        rig.model.wait_for_requests(1);
        fs::write(patch, change(&rig)).unwrap();
        running.wait_for_stderr("the change was not applied");
        release.send(()).unwrap();

        let run = running.finish();
        assert_eq!(run.answer(), "Done.");
        assert_contains(&run.stderr, cause);
        assert_eq!(run.requests[0].tool_names(), run.requests[1].tool_names());
        assert_eq!(run.requests[0].system(), run.requests[1].system());
    }
}

#[test]
fn a_replaced_component_is_swapped_in_and_a_corrupt_one_is_not() {
    let (rig, _) = live_rig();
    let mut wasm = fs::read(fixture("greet")).unwrap();
    let plugin = rig.write("greet.wasm", &wasm);
    let (script, release) = held_script();
    let script = script.calls("greet", json!({ "name": "Ada" })).says("Done.");
    let running = rig.script(script).spawn(&["run", "--plugin", "greet.wasm", "go"]);
    rig.model.wait_for_requests(1);

    fs::write(&plugin, &wasm[..1000]).unwrap();
    running.wait_for_stderr("the change was not applied");
    let greeting = wasm.windows(7).position(|bytes| bytes == b"Hello, ").unwrap();
    wasm[greeting..greeting + 5].copy_from_slice(b"Howdy");
    fs::write(&plugin, wasm).unwrap();
    running.wait_for_stderr("is in effect");
    release.send(()).unwrap();
    assert_eq!(running.finish().tool_texts()[1], "Howdy, Ada!");
}

#[test]
fn a_swapped_loop_finishes_its_step_and_the_new_one_goes_on_from_the_log() {
    let (rig, patch) = live_rig();
    rig.write("seen.txt", "");
    let (script, release) = held_script();
    let running = rig.script(script.says("Worked.").says("Checked.")).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    fs::write(patch, plan_act_check()).unwrap();
    running.wait_for_stderr(r#"plugin="loop" state=Unloading"#);
    release.send(()).unwrap();

    let run = running.finish();
    assert_eq!(run.answer(), "Checked.");
    assert_contains(&run.tool_texts()[0], "seen.txt");
    assert_contains(&run.requests[2].user_text(), "Check the result");
    assert_eq!(rig.log().data_of("turn/start").len(), 1);
}

#[test]
fn a_loop_that_is_swapped_while_its_step_is_being_prepared_does_not_wait_for_itself() {
    let (rig, patch) = live_rig();
    let hook = json!({ "type": "command", "command": "touch held; until [ -e go ]; do sleep 0.01; done" });
    let hooks = json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [hook] }] } });
    rig.write(rig.home.join("hooks.json"), hooks.to_string());
    let running = rig.script(Script::new().says("Done.")).spawn(&["run", "go"]);
    wait_until("the hook runs", || rig.path("held").exists());
    fs::write(patch, "- { id: loop, priority: 1 }").unwrap();
    running.wait_for_stderr(r#"plugin="loop" state=Unloading"#);
    rig.write("go", "");
    assert_eq!(running.finish().answer(), "Done.");
}

#[test]
fn the_second_loop_plans_without_writing_then_acts_then_checks() {
    let rig = Rig::new().patch(plan_act_check());
    let write = |text: &str| json!({ "command": format!("echo {text} >> out.txt") });
    let script = Script::new()
        .calls("bash", write("early"))
        .says("1. Write it.")
        .calls("bash", write("planned"))
        .says("Written.")
        .calls("read", json!({ "file_path": "out.txt" }))
        .says("Verified.");
    let run = rig.ask(script, "write out.txt");
    assert_eq!(run.answer(), "Verified.");
    assert_eq!(rig.read("out.txt"), "planned\n");
    let log = rig.log();
    let phases: Vec<_> =
        log.data_of("user/message").iter().filter_map(|data| data["source"]["phase"].as_str()).collect();
    assert_eq!(phases, ["plan", "act", "check"]);
}
