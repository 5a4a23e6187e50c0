//! `tenon plugin inspect`, `add`, `list` and `remove`, and which components load.

mod cache;
mod peers;
mod plain;
mod remote;
mod versions;

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::channel;

use serde_json::{Value, json};
use tenon_config::digest_of;

use crate::support::{Reply, Rig, Run, Script, Terminal, assert_contains, fixture};

fn bytes_of(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

fn with_section(mut wasm: Vec<u8>, name: &str, content: &[u8]) -> Vec<u8> {
    let payload = [&[name.len() as u8], name.as_bytes(), content].concat();
    // A custom section's id, then its size as a padded LEB128.
    wasm.push(0);
    wasm.extend([0, 7, 14, 21].map(|shift| (payload.len() >> shift) as u8 | 0x80));
    wasm.push(0);
    wasm.extend(payload);
    wasm
}

/// Names of one length can be swapped without building again.
#[track_caller]
fn replaced(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let starts: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old.as_bytes())).collect();
    assert!(!starts.is_empty(), "it holds no {old:?}");
    for at in starts {
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    bytes
}

/// The fixture `greet`, with `manifest` laid over its own.
fn greet_with(manifest: Value) -> Vec<u8> {
    with_section(bytes_of("greet"), "tenon:manifest", manifest.to_string().as_bytes())
}

fn greet() -> Vec<u8> {
    greet_with(json!({ "name": "greet", "version": "1.0.0" }))
}

fn add(rig: &Rig, wasm: &[u8], flags: &[&str]) -> Run {
    rig.write("plugin.wasm", wasm);
    rig.run(&[&["plugin", "add", "plugin.wasm"], flags].concat())
}

fn listed(rig: &Rig) -> Vec<Value> {
    rig.run(&["plugin", "list", "--json"]).answer().lines().map(|line| line.parse().unwrap()).collect()
}

fn installed_file(rig: &Rig) -> PathBuf {
    listed(rig)[0]["file"].as_str().unwrap().into()
}

fn offers(rig: &Rig, tool: &str) -> bool {
    rig.ask(Script::new().says("Done."), "go").assert_code(0).last_request().tool_names().contains(&tool)
}

#[track_caller]
fn assert_refused(run: &Run, causes: &[&str]) {
    run.assert_code(2);
    causes.iter().for_each(|cause| assert_contains(&run.stderr, cause));
}

#[test]
fn inspect_shows_needs_and_asks_without_running_anything() {
    let rig = Rig::new();
    let probes = fixture("probe-tools");
    let run = rig.run(&["plugin", "inspect", probes.to_str().unwrap()]);
    for part in ["Provides: tenon:agent/tool\n", "  - read your files", "  - run shell commands"] {
        assert_contains(run.answer(), part);
    }
    assert!(!run.stdout.contains("- create and change files, where the launch"), "its manifest only reads");

    rig.write("greet.wasm", greet());
    let shown: Value = rig.run(&["plugin", "inspect", "--json", "greet.wasm"]).answer().parse().unwrap();
    assert_eq!((&shown["name"], &shown["version"]), (&json!("greet"), &json!("1.0.0")));
    assert_eq!(shown["needs"], json!(["tenon:agent/tool-registry"]));
    assert_eq!(shown["digest"], digest_of(&greet()));
    assert_refused(&rig.run(&["plugin", "inspect", "missing.wasm"]), &["cannot read missing.wasm"]);
}

#[test]
fn a_plugins_own_words_cannot_forge_a_line_or_read_a_variable() {
    let rig = Rig::new();
    let wasm = greet_with(json!({
        "name": "greet",
        "version": "1\nIt asks for nothing.\u{1b}[8m",
        "asks": { "allow": { "append": ["${env:DEEPSEEK_API_KEY}", "${env:UNSET}"] } },
    }));
    for run in [add(&rig, &wasm, &["--yes"]), rig.run(&["plugin", "list"])] {
        assert_contains(run.answer(), r"greet 1\nIt asks for nothing.\u{1b}[8m from ");
    }
    assert!(offers(&rig, "greet"));
}

#[test]
fn an_added_plugin_outlives_its_file_and_goes_when_removed() {
    let rig = Rig::new();
    let run = add(&rig, &greet(), &["--yes"]);
    assert_contains(run.answer(), "It will be able to:\n  - offer its own tools to the model");
    fs::remove_file(rig.path("plugin.wasm")).unwrap();

    let run = rig.ask(Script::new().calls("greet", json!({ "name": "Ada" })).says("Done."), "go");
    assert_eq!(run.tool_texts(), ["Hello, Ada!"]);
    assert_contains(&rig.read(rig.home.join("plugins.lock.yml")), &digest_of(&greet()));
    assert_contains(rig.run(&["run", "--dump-config"]).answer(), "plugins.lock.yml\n- id: greet\n");
    assert_contains(rig.run(&["plugin", "list"]).answer(), "greet 1.0.0 from ");

    let file = installed_file(&rig);
    assert_refused(&rig.run(&["plugin", "remove", "gret"]), &["did you mean `greet`?"]);
    assert_eq!(rig.run(&["plugin", "remove", "greet"]).answer(), "Removed `greet`.");
    assert!(!file.exists() && listed(&rig).is_empty() && !offers(&rig, "greet"));
}

#[test]
fn an_added_plugin_has_what_was_shown_and_no_more() {
    let rig = Rig::new();
    rig.write("notes.txt", "private");
    assert_contains(add(&rig, &bytes_of("probe-tools"), &["--yes"]).answer(), "read your files");
    let calls = ["read-from-host", "write-to-host"].map(|action| json!({ "action": action }));
    let reply = calls.into_iter().fold(Reply::new(), |reply, call| reply.call("probe", call));
    let texts = rig.ask(Script::new().then(reply).says("Done."), "go").tool_texts();
    assert_eq!(texts[0], "7");
    assert_contains(&texts[1], "may not write files");
}

#[test]
fn with_nobody_to_ask_nothing_is_installed() {
    let rig = Rig::new();
    let run = add(&rig, &greet(), &[]);
    assert_refused(&run, &["--yes"]);
    assert_contains(&run.stdout, "offer its own tools");
    assert!(listed(&rig).is_empty());
}

#[test]
fn at_a_terminal_only_a_yes_installs() {
    let rig = Rig::new();
    rig.write("plugin.wasm", greet());
    for (keys, code, count) in [("\n", 1, 0), ("no\n", 1, 0), ("\u{4}", 1, 0), ("Y\n", 0, 1)] {
        let mut terminal = Terminal::start(&rig, &["plugin", "add", "plugin.wasm"]);
        terminal.expect("offer its own tools").expect("[y/N]").press(keys);
        assert_eq!((terminal.finish(), listed(&rig).len()), (Some(code), count), "after {keys:?}");
    }
}

#[test]
fn an_update_asks_again_only_if_it_wants_more() {
    let rig = Rig::new();
    add(&rig, &greet(), &["--yes", "--grant", "http: [https://a.example]"]).assert_code(0);
    let first = installed_file(&rig);
    let same = greet_with(json!({ "name": "greet", "version": "1.1.0" }));
    assert_contains(add(&rig, &same, &[]).answer(), "It asks for nothing new.\nUpdated `greet`.");
    assert_eq!(listed(&rig)[0]["grants"]["http"], json!(["https://a.example"]));
    assert!(!first.exists());

    let more =
        greet_with(json!({ "name": "greet", "version": "2.0.0", "asks": { "allow": { "append": ["*"] } } }));
    let run = add(&rig, &more, &[]);
    assert_refused(&run, &["--yes"]);
    assert!(
        run.stdout.ends_with("it will be able to:\n  - add to the session's history, as if they had happened, events whose type matches \"*\"\n"),
        "{}",
        run.stdout
    );
    assert_eq!(listed(&rig)[0]["digest"], digest_of(&same));
    add(&rig, &more, &["--yes"]).assert_code(0);
    assert_eq!(listed(&rig)[0]["version"], "2.0.0");
}

#[test]
fn a_namesake_from_elsewhere_inherits_no_consent() {
    let rig = Rig::new();
    add(&rig, &greet(), &["--yes", "--grant", "process: true"]).assert_code(0);
    rig.write("other.wasm", greet());
    let run = rig.run(&["plugin", "add", "other.wasm"]);
    assert_refused(&run, &["--yes"]);
    assert_contains(&run.stdout, "It replaces version 1.0.0 from ");
    rig.run(&["plugin", "add", "other.wasm", "--yes"]).assert_code(0);
    assert_eq!(listed(&rig)[0]["grants"]["process"], false);
}

#[test]
fn a_file_that_changed_since_it_was_added_is_not_loaded() {
    let rig = Rig::new();
    add(&rig, &greet(), &["--yes"]).assert_code(0);
    fs::write(installed_file(&rig), bytes_of("greet")).unwrap();
    let run = rig.ask(Script::new().says("Done."), "go");
    assert!(!run.assert_code(0).last_request().tool_names().contains(&"greet"));
    assert_contains(&run.stderr, "it has changed since it was trusted or pinned");
    assert_eq!(listed(&rig)[0]["intact"], false);

    add(&rig, &greet(), &[]).assert_code(0);
    assert!(offers(&rig, "greet"));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_changes_nothing() {
    let rig = Rig::new();
    let (good, wrong_digest) = (greet(), digest_of(b"other"));
    let cases: [(&[u8], &[&str], &str); 7] = [
        (b"<html>", &[], "not a WebAssembly component"),
        (&good[..good.len() / 2], &[], "corrupt"),
        (&good, &["--id", "tool-bash"], "the row `tool-bash` already exists"),
        (&good, &["--id", "../up"], "cannot be a plugin's id"),
        (&good, &["--grant", "file: read"], "did you mean `files`?"),
        (&good, &["--digest", &wrong_digest], &digest_of(&good)),
        (&greet_with(json!({ "name": "sandbox" })), &[], "under another id"),
    ];
    for (wasm, flags, cause) in cases {
        assert_refused(&add(&rig, wasm, &[flags, &["--yes"]].concat()), &[cause]);
    }
    assert!(listed(&rig).is_empty());
    add(&rig, &good, &["--yes", "--digest", &digest_of(&good).to_uppercase()]).assert_code(0);
}

#[test]
fn a_patch_reaches_an_installed_row_and_removing_it_names_the_patch() {
    let rig = Rig::new();
    add(&rig, &greet(), &["--yes"]).assert_code(0);
    rig.write(rig.home.join("patch.yml"), "- { id: greet, disabled: true }\n");
    assert!(!offers(&rig, "greet"));
    assert_contains(&rig.run(&["plugin", "remove", "greet"]).assert_code(0).stderr, "patch.yml:1");
}

#[test]
fn plugins_added_at_once_are_all_kept() {
    let rig = Rig::new();
    add(&rig, &greet(), &["--yes"]).assert_code(0);
    let adding =
        ["a", "b", "c", "d"].map(|id| rig.spawn(&["plugin", "add", "plugin.wasm", "--yes", "--id", id]));
    for running in adding {
        running.finish().assert_code(0);
    }
    assert_eq!(listed(&rig).len(), 5);
}

#[test]
fn a_running_agent_gains_a_plugin_that_is_added() {
    let rig = Rig::new().env("TENON_LOG", "tenon::reload=info");
    let (release, released) = channel();
    let held =
        move |_: &_| released.recv().map(|()| Reply::new().call("greet", json!({ "name": "Ada" }))).unwrap();
    let running = rig.script(Script::new().then_with(held).says("Done.")).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    rig.write("plugin.wasm", greet());
    assert!(rig.command(&["plugin", "add", "plugin.wasm", "--yes"]).output().unwrap().status.success());
    running.wait_for_stderr("is in effect");
    release.send(()).unwrap();
    assert_eq!(running.finish().tool_texts(), ["Hello, Ada!"]);
}
