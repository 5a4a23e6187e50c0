//! Trust that is given, lost and taken back while Tenon runs.

use super::{ADDS_GREET, NOTICE, PATCH, alter_plugin, project_with_plugin, trust};
use crate::support::{Rig, Script, Terminal, assert_contains};

const APPLIED: &str = "is in effect";

fn live(patch: &str) -> Rig {
    project_with_plugin(patch).env("TENON_LOG", "tenon::reload=info")
}

/// Whether `greet` and `bash` are offered in a turn that starts now.
#[track_caller]
fn offered(rig: &Rig, terminal: &mut Terminal) -> [bool; 2] {
    rig.script(Script::new().says("Finished."));
    terminal.press("go\n").expect("Finished.").expect("tenon> ");
    let request = rig.model.requests().pop().unwrap();
    ["greet", "bash"].map(|tool| request.tool_names().contains(&tool))
}

#[test]
fn a_running_process_follows_trust_and_keeps_what_was_trusted_through_a_change() {
    let rig = live(&format!("{ADDS_GREET}- {{ id: tool-bash, disabled: true }}\n"));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.expect(NOTICE).expect("tenon> ");
    trust(&rig);
    assert_eq!(offered(&rig, terminal.expect(APPLIED)), [true, false]);

    alter_plugin(&rig);
    assert_eq!(offered(&rig, terminal.expect("greet.wasm has changed; review it")), [true, false]);
    rig.write(PATCH, ADDS_GREET);
    assert_eq!(offered(&rig, terminal.expect("patch.yml has changed; review it")), [true, false]);

    trust(&rig);
    assert_eq!(offered(&rig, terminal.expect(APPLIED)), [true, true]);
    std::fs::remove_file(rig.path(PATCH)).unwrap();
    assert_eq!(offered(&rig, terminal.expect(APPLIED)), [false, true]);
    rig.write(PATCH, ADDS_GREET);
    assert_eq!(offered(&rig, terminal.expect(APPLIED)), [true, true]);
    rig.run(&["trust", "--revoke"]).answer();
    assert_eq!(offered(&rig, terminal.expect(APPLIED)), [false, true]);
    assert_eq!(terminal.screen().matches(NOTICE).count(), 1);
}

#[test]
fn a_plugin_that_changes_between_the_check_and_its_loading_is_refused() {
    let rig = live(ADDS_GREET);
    trust(&rig);
    // A `--patch` is read after the project is checked, and a pipe holds the launch there.
    assert!(rig.program("mkfifo").arg("../pause.yml").status().unwrap().success());
    let running = rig.script(Script::new().says("ok")).spawn(&["run", "--patch", "../pause.yml", "go"]);
    let pause = std::fs::File::options().write(true).open(rig.root.join("pause.yml")).unwrap();
    alter_plugin(&rig);
    std::fs::rename(rig.write("../empty.yml", ""), rig.root.join("pause.yml")).unwrap();
    drop(pause);

    let run = running.finish();
    assert_contains(&run.stderr, "it has changed since it was trusted");
    assert!(!run.last_request().tool_names().contains(&"greet"));
}
