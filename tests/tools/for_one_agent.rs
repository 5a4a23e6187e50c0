//! Tools that a plugin offers to one agent.

use serde_json::json;

use super::with_row;
use crate::support::{Rig, Script, Terminal, assert_contains, fixture};

fn adopting() -> Script {
    Script::new().calls("adopt", json!({})).calls("own", json!({})).says("Adopted.")
}

#[test]
fn a_tool_for_one_agent_is_not_offered_to_the_next() {
    let grants = "grants: { import: [tenon:agent/agent-tools] }";
    let rig = with_row(Rig::new(), "probe", &fixture("probe-settings"), grants);
    rig.script(adopting().says("Fresh."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").expect("Adopted.").enter("/permission read-only").enter("go").expect("Fresh.");
    let requests = rig.model.requests();
    let offered: Vec<_> = requests.iter().map(|request| request.tool_names().contains(&"own")).collect();
    assert_eq!(offered, [false, true, true, false]);
    assert_eq!(requests[2].tool_results()[1].text, "ran own");
}

#[test]
fn a_tool_for_one_agent_takes_its_grant() {
    let run = with_row(Rig::new(), "probe", &fixture("probe-settings"), "").ask(adopting(), "go");
    assert_contains(&run.tool_texts()[0], "tenon:agent/agent-tools");
    assert_contains(&run.tool_texts()[1], "unknown tool `own`");
}
