//! Other people's tool plugins: what they may do, and what happens when they break.

use std::fs;

use serde_json::json;

use super::{probe, texts, with_greet, with_probes, with_row};
use crate::support::{Reply, Rig, Script, assert_contains, fixture};

/// The agent works without the row `id`, and the user is told why it is missing and how to drop it.
#[track_caller]
fn assert_runs_without(rig: &Rig, id: &str, causes: &[&str]) {
    rig.write("notes.txt", "still here\n");
    let run = rig.ask(Script::new().calls("read", json!({ "file_path": "notes.txt" })).says("Done."), "go");
    assert_eq!(run.answer(), "Done.");
    assert_contains(&run.tool_texts()[0], "still here");
    assert_contains(&run.stderr, &format!("plugin `{id}` is not running"));
    assert_contains(&run.stderr, &format!("id: {id}, disabled: true"));
    causes.iter().for_each(|cause| assert_contains(&run.stderr, cause));
}

fn with_file(content: &[u8]) -> Rig {
    let rig = Rig::new();
    let path = rig.write(rig.root.join("extra.wasm"), content);
    with_row(rig, "extra", &path, "")
}

#[test]
fn a_plugin_from_the_command_line_offers_its_tools_and_reaches_nothing_else() {
    let rig = Rig::new();
    rig.write("notes.txt", "private");
    let actions = ["count", "read-from-host", "read-from-fs", "run-tool", "run-shell"];
    let reply =
        actions.iter().fold(Reply::new(), |reply, action| reply.call("probe", json!({ "action": action })));
    let plugin = fixture("probe-tools");
    let run = rig.script(Script::new().then(reply).says("Done.")).run(&[
        "run",
        "--plugin",
        plugin.to_str().unwrap(),
        "go",
    ]);

    let [count, denials @ ..]: [String; 5] = run.assert_code(0).tool_texts().try_into().unwrap();
    assert_eq!(count, "1");
    let grants = [
        "files: read",
        "import: [tenon:agent/fs]",
        "import: [tenon:agent/tools]",
        "import: [tenon:agent/shell]",
    ];
    for (denial, grant) in denials.iter().zip(grants) {
        assert!(denial.starts_with("Error: "), "{denial}");
        assert_contains(denial, grant);
    }
    assert!(!rig.path("touched").exists());
}

#[test]
fn the_grants_that_denials_name_allow_those_calls() {
    let rig = with_probes("grants: { files: read, import: [tenon:agent/fs, tenon:agent/shell] }");
    rig.write("notes.txt", "private");
    assert_eq!(probe(&rig, ["read-from-host", "read-from-fs", "run-shell"]), ["7", "7", "(no output)"]);
    assert!(rig.path("touched").exists());
}

#[test]
fn a_plugin_gets_no_more_than_its_manifest_asks_for() {
    let rig = with_probes("grants: { files: write }");
    let [denial] = probe(&rig, ["write-to-host"]);
    assert!(denial.starts_with("Error: ") && !rig.path("touched").exists(), "{denial}");
}

#[test]
fn a_panic_gives_its_text_and_the_next_call_a_new_instance() {
    let [first, second, panicked, after] = probe(&with_probes(""), ["count", "count", "panic", "count"]);
    assert_contains(&panicked, "Error: plugin `probes` failed");
    assert_contains(&panicked, "the probe lost its nerve");
    assert_eq!([first, second, after], ["1", "2", "1"]);
}

#[test]
fn a_spinning_tool_is_stopped_and_a_slow_one_is_left_alone() {
    let [spun, slow] = probe(&with_probes("budget: { cpu-ms: 500 }"), ["spin", "dawdle"]);
    assert_contains(&spun, "`cpu-ms`");
    assert_eq!(slow, "rested");
}

#[test]
fn a_plugin_that_spins_at_the_start_is_left_out() {
    assert_runs_without(
        &with_probes("config: { start: spin }, budget: { cpu-ms: 100 }"),
        "probes",
        &["`cpu-ms`"],
    );
}

#[test]
fn a_plugin_that_fails_to_start_is_left_out() {
    assert_runs_without(&with_probes("config: { start: fail }"), "probes", &["the licence file is missing"]);
}

#[test]
fn a_plugin_with_a_wrong_config_is_left_out() {
    let rig = with_row(Rig::new(), "greeter", &fixture("greet"), "config: { colour: red }");
    assert_runs_without(&rig, "greeter", &["invalid config: unknown field `colour`"]);
}

#[test]
fn a_plugin_whose_service_is_missing_is_left_out() {
    let rig =
        with_probes("grants: { import: [tenon:agent/shell] }").patch("- { id: shell-local, disabled: true }");
    assert_runs_without(&rig, "probes", &["needs `tenon:agent/shell`"]);
}

#[test]
fn a_truncated_plugin_is_left_out() {
    let whole = fs::read(fixture("greet")).unwrap();
    assert_runs_without(&with_file(&whole[..whole.len() / 2]), "extra", &["extra.wasm", "corrupt"]);
}

#[test]
fn a_core_module_is_left_out() {
    assert_runs_without(&with_file(b"\0asm\x01\0\0\0"), "extra", &["extra.wasm", "core", "wasm32-wasip2"]);
}

#[test]
fn a_plugin_for_another_version_of_an_interface_is_left_out() {
    const BUILT_FOR: &[u8] = b"tenon:agent/tool-registry@0.1.0";
    let mut wasm = fs::read(fixture("greet")).unwrap();
    for start in 0..wasm.len() {
        if wasm[start..].starts_with(BUILT_FOR) {
            wasm[start + BUILT_FOR.len() - 3] = b'9';
        }
    }
    assert_runs_without(&with_file(&wasm), "extra", &["0.9.0", "0.1.0", "same WIT"]);
}

#[test]
fn a_tool_name_that_providers_refuse_is_never_offered() {
    let rig = with_probes("config: { start: { register: two words } }");
    assert_runs_without(&rig, "probes", &["\"two words\"", "letters, digits"]);
    assert!(!rig.model.requests()[0].tool_names().contains(&"two words"));
}

#[test]
fn two_rows_with_one_tool_name_are_both_named() {
    let rig = with_row(with_greet(), "rival", &fixture("greet"), "");
    let run = rig.ask(Script::new().calls("greet", json!({ "name": "Ada" })).says("Done."), "go");
    assert_eq!(run.assert_code(0).tool_texts(), ["Hello, Ada!"]);
    for part in ["`greeter`", "`rival`", "both register the tool `greet`"] {
        assert_contains(&run.stderr, part);
    }
}

#[test]
fn a_presets_tool_shadows_a_global_one() {
    let rig = with_probes("config: { start: { register: read } }");
    rig.write("notes.txt", "from the preset\n");
    let [text] = texts(&rig, "read", [json!({ "file_path": "notes.txt" })]);
    assert_contains(&text, "from the preset");
    assert_eq!(rig.model.requests()[0].tool_names().iter().filter(|name| **name == "read").count(), 1);
}
