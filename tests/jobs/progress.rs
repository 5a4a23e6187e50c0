//! What a running `bash` call shows before it ends.

use super::{Commands, until_exists};
use crate::support::{Rig, Script, fixture};

fn watched() -> Rig {
    let grants = "{ console: true, listen: [tenon:agent/tool-progress] }";
    Rig::new().patch(&format!(
        "- insert: [{{ id: watcher, name: {:?}, grants: {grants} }}]",
        fixture("probe-progress")
    ))
}

#[test]
fn output_shows_while_the_command_runs_and_no_character_is_torn() {
    for preset in ["standard", "minimal"] {
        let rig = watched();
        let command =
            format!("printf 'one \\303'; {}; printf '\\251'; {}", until_exists("go"), until_exists("end"));
        let running =
            rig.script(Script::new().runs(&command).says("Done.")).spawn(&["run", "--preset", preset, "go"]);
        running.wait_for_stderr("call_1_0 \"one \"\n");
        rig.write("go", "");
        running.wait_for_stderr("call_1_0 \"é\"\n");
        rig.write("end", "");
        assert_eq!(running.finish().tool_texts(), ["one é"]);
    }
}

#[test]
fn a_flood_is_thinned_out() {
    let rig = watched();
    let command = format!("yes x | tr -d '\\n' | head -c 5M; echo last; {}", until_exists("end"));
    let running = rig.script(Script::new().runs(&command).says("Done.")).spawn(&["run", "go"]);
    running.wait_for_stderr("last");
    rig.write("end", "");
    let shown = running.finish().stderr;
    assert!(shown.contains("bytes are not shown") && shown.lines().all(|line| line.len() < 8_300));
}
