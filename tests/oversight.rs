//! Inspecting plugins, switching rows, and the listening socket.

use serde_json::json;

use crate::support::{Rig, Script, assert_contains, fixture};

/// What the overseer says to each order, with these grants.
fn oversee<const N: usize>(granted: &[&str], orders: [&str; N]) -> [String; N] {
    let mut grants = json!({ "console": true, "provide": ["tenon:kernel/app"] });
    granted.iter().for_each(|grant| grants[grant] = true.into());
    let row = json!({ "id": "overseer", "name": fixture("overseer"), "grants": grants });
    let rig = Rig::new()
        .patch(&json!([{ "id": "app-headless", "disabled": true }, { "insert": [row] }]).to_string());
    let run = rig.run(&[&["run"], &orders[..]].concat());
    run.answer().lines().map(String::from).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn inspection_gives_wiring_powers_memory_and_denials() {
    let orders =
        ["needs session", "powers fs-local", "memory session", "off llm", "off llm", "denials overseer"];
    let [needs, powers, memory, _, _, denials] = oversee(&["inspect"], orders);
    assert_eq!(needs, "persistence-zstd");
    assert_contains(&powers, "create and change files");
    assert!((1 << 16..1 << 26).contains(&memory.parse::<u64>().unwrap()), "{memory}");
    assert_eq!(denials, "switch rows on and off x2: grants: { consent: true };");
}

#[test]
fn inspection_and_listening_are_denied_without_their_grants() {
    let [state, listen] = oversee(&[], ["state session", "listen 127.0.0.1"]);
    assert_contains(&state, "inspect: true");
    assert_contains(&listen, "serve: true");
}

#[test]
fn switching_a_row_off_takes_its_consumers_with_it_until_it_is_on_again() {
    let orders = ["off prompt", "state prompt", "state agents", "on prompt", "state agents"];
    let said = oversee(&["inspect", "consent"], orders);
    assert_eq!(said, ["switched", "absent", "State::Pending", "switched", "State::Active"]);
}

#[test]
fn a_row_that_is_off_in_the_configuration_can_be_switched_on() {
    let said = oversee(&["inspect", "consent"], ["state llm-vllm", "on llm-vllm", "state llm-vllm"]);
    assert_eq!(said, ["absent", "switched", "State::Active"]);
}

#[test]
fn guards_the_app_and_the_sandbox_cannot_be_switched_off() {
    let orders = ["off permissions", "off overseer", "off sandbox", "state permissions"];
    let [guard, app, sandbox, state] = oversee(&["inspect", "consent"], orders);
    assert_contains(&guard, "cannot be switched off");
    assert_contains(&app, "cannot be switched off");
    assert_contains(&sandbox, "unknown row");
    assert_eq!(state, "State::Active");
}

#[test]
fn a_plugin_has_one_socket_at_an_address() {
    let [named, first, second] =
        oversee(&["serve"], ["listen somewhere", "listen 127.0.0.1", "listen 127.0.0.1"]);
    assert_contains(&named, "is not an IP address");
    assert_eq!(first, "listening");
    assert_contains(&second, "already has its one socket");
}

#[test]
fn a_plugin_that_the_model_writes_can_neither_listen_nor_switch() {
    let wish = |grant: &str| {
        let source = "export function apply() {}";
        json!({ "name": "eager", "language": "javascript", "source": source, "grants": { grant: true } })
    };
    let script = Script::new().calls("plugin_mount", wish("serve")).calls("plugin_mount", wish("consent"));
    let results =
        Rig::new().script(script.says("Done.")).run(&["run", "--preset", "creative", "go"]).tool_texts();
    assert_contains(&results[0], "`serve` is never granted");
    assert_contains(&results[1], "`consent` is never granted");
}
