//! `tenon plugin dev`.

use std::sync::mpsc::channel;

use serde_json::json;

use super::{edit, rig_with};
use crate::support::{Reply, Script, assert_contains};

/// `mistake` is text that, put in place of `Hello`, breaks the build.
fn swaps_at_a_save_and_survives_a_broken_build(language: &str, source: &str, mistake: &str) {
    let rig = rig_with(language).env("TENON_LOG", "tenon::reload=info");
    rig.plugin(&["build", "hello"]).assert_code(0);
    let greet = || Reply::new().call("greet", json!({ "name": "Ada" }));
    let [(first, first_released), (second, second_released)] = [channel(), channel()];
    let script = Script::new()
        .then_with(move |_| first_released.recv().map(|()| greet()).unwrap())
        .then_with(move |_| second_released.recv().map(|()| greet()).unwrap())
        .calls("write", json!({ "file_path": "hello/build.rs", "content": "fn main() {}" }))
        .calls("write", json!({ "file_path": "notes.txt", "content": "fine" }))
        .says("Done.");
    let running = rig.script(script).spawn(&["plugin", "dev", "hello", "--profile", "headless", "greet Ada"]);
    rig.model.wait_for_requests(1);

    edit(&rig, source, "Hello", mistake);
    running.wait_for_stderr("the build failed, and the last good one keeps running");
    first.send(()).unwrap();
    rig.model.wait_for_requests(2);

    edit(&rig, source, mistake, "Howdy");
    running.wait_for_stderr("is in effect");
    second.send(()).unwrap();

    let run = running.finish();
    assert_contains(&run.stderr, source.trim_start_matches("hello/"));
    assert_eq!(run.tool_texts()[..2], ["Hello, Ada!", "Howdy, Ada!"]);
    assert_contains(&run.tool_texts()[2], "that path is protected");
    assert_eq!(rig.read("notes.txt"), "fine");
}

#[test]
fn a_rust_plugin_is_swapped_at_a_save_and_survives_a_broken_build() {
    swaps_at_a_save_and_survives_a_broken_build("rust", "hello/src/lib.rs", "{absent}");
}

#[test]
fn a_typescript_plugin_is_swapped_at_a_save_and_survives_a_broken_build() {
    swaps_at_a_save_and_survives_a_broken_build("ts", "hello/plugin.ts", "${(}");
}

#[test]
fn the_project_takes_the_place_of_its_installed_copy() {
    let rig = rig_with("ts");
    rig.plugin(&["build", "hello"]).assert_code(0);
    rig.plugin(&["add", "hello/plugin.wasm", "--yes"]).assert_code(0);
    edit(&rig, "hello/plugin.ts", "Hello", "Howdy");
    let script = || Script::new().calls("greet", json!({ "name": "Ada" })).says("Done.");
    let run = rig.script(script()).run(&["plugin", "dev", "hello", "--profile", "headless", "greet Ada"]);
    assert_eq!(run.tool_texts(), ["Howdy, Ada!"]);
    assert_eq!(rig.ask(script(), "greet Ada").tool_texts(), ["Hello, Ada!"]);
}
