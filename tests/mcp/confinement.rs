//! What a server may touch, and what subagents get.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::{PATIENT, call, calling, configure, fake, with_fake};
use crate::support::{Rig, Terminal, assert_contains};

/// Whether the server can write in the workspace, write outside it, and reach a port of this machine.
#[track_caller]
fn powers(rig: &Rig, permission: &str) -> Vec<bool> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let outside = rig.write(rig.user_home.join("cache/file"), "");
    let port = listener.local_addr().unwrap().port();
    let calls = [json!({ "write": "inside" }), json!({ "write": outside }), json!({ "connect": port })];
    rig.script(calling(&calls.map(|arguments| ("mcp__s__echo", arguments))));
    let texts = rig.run(&["run", "--permission", permission, "go"]).tool_texts();
    assert!(texts.iter().all(|text| text == "worked" || text.starts_with("failed")), "{texts:?}");
    texts.iter().map(|text| text == "worked").collect()
}

fn asking(widen: Value) -> Value {
    let mut entry = fake(json!({}));
    entry["widen"] = widen;
    entry
}

#[test]
fn a_server_has_the_sessions_permission_and_no_more() {
    let rig = with_fake(json!({}));
    assert_eq!(powers(&rig, "read-only"), [false, false, false]);
    assert_eq!(powers(&rig, "workspace-write"), [true, false, false]);
}

#[test]
fn a_person_widens_one_server_in_its_row_or_its_entry() {
    let rig = with_fake(json!({})).patch("- { id: mcp, widen: { other: { network: true } } }");
    assert_eq!(powers(&rig, "workspace-write"), [true, false, false]);
    configure(&rig, json!({ "s": asking(json!({ "writable": ["~/cache"] })) }));
    assert_eq!(powers(&rig, "workspace-write"), [true, true, false]);
    let rig = rig.patch("- { id: mcp, widen: { s: { network: true } } }");
    assert_eq!(powers(&rig, "workspace-write"), [true, false, true]);
}

#[test]
fn what_a_projects_server_asks_for_is_spelt_out_and_given_with_trust() {
    let rig = Rig::new().patch(PATIENT);
    rig.write(".mcp.json", json!({ "mcpServers": { "s": asking(json!({ "network": true })) } }).to_string());
    assert_contains(rig.run(&["trust", "--yes"]).answer(), "Let its program \"s\" use the network.");
    assert_eq!(powers(&rig, "workspace-write"), [true, false, true]);
}

#[test]
fn an_untrusted_file_widens_not_even_a_server_of_the_users() {
    let rig = with_fake(json!({}));
    rig.write(
        ".mcp.json",
        json!({ "mcpServers": { "s": asking(json!({ "unsandboxed": true })) } }).to_string(),
    );
    assert_eq!(powers(&rig, "workspace-write"), [true, false, false]);
    assert_contains(&call(&rig, &[]).stderr, ".mcp.json is ignored");
}

#[test]
fn plan_mode_confines_a_server_that_is_already_running() {
    let rig = with_fake(json!({})).patch("- { id: plan-mode, config: { allow-tools: [mcp__s__echo] } }");
    let mut terminal = Terminal::start(&rig, &[]);
    for (command, outcome) in [("/mcp", "worked"), ("/plan on", "failed"), ("/plan off", "worked")] {
        rig.script(calling(&[("mcp__s__echo", json!({ "write": "inside" }))]));
        terminal.enter(command).enter("go").expect("Done.");
        assert_contains(&rig.model.requests().pop().unwrap().tool_results().pop().unwrap().text, outcome);
    }
}
