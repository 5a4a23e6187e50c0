//! Follows the tutorial and the cookbook as a reader would.

use std::path::Path;
use std::{env, iter};

use serde_json::json;

use crate::support::{Rig, Script, assert_contains};

/// Acts on each fenced block by its label. `sh` is run, and must succeed unless it says `fails`;
/// `text` must be in what it printed; `save=PATH` is written there; `from=PATH` must be in
/// that file. Returns how many commands ran.
fn follow(rig: &Rig, page: &str) -> usize {
    let installed = Path::new(env!("CARGO_BIN_EXE_tenon")).parent().unwrap().to_owned();
    let path = env::join_paths(iter::once(installed).chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let (mut printed, mut commands) = (String::new(), 0);
    for block in page.split("```").skip(1).step_by(2) {
        let (label, body) = block.split_once('\n').unwrap();
        match label.split_once('=') {
            Some((kind, file)) if kind.ends_with(" save") => drop(rig.write(file, body)),
            Some((kind, file)) if kind.ends_with(" from") => assert_contains(&rig.read(file), body),
            None if label == "text" => assert_contains(&printed, body.trim_end()),
            None if label == "sh" || label == "sh fails" => {
                let mut shell = rig.program("bash");
                let output = shell.args(["-ec", body]).env("PATH", path.as_ref().unwrap()).output().unwrap();
                printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
                assert_eq!(output.status.success(), label == "sh", "{body}{printed}");
                commands += 1;
            }
            _ => panic!("nothing checks the block labelled `{label}`"),
        }
    }
    commands
}

#[test]
fn every_recipe_of_the_cookbook_passes_its_tests_and_is_quoted_as_it_is() {
    let (rig, cookbook) = (Rig::new().with_rust(), include_str!("../../docs/plugins/cookbook.md"));
    assert_eq!(follow(&rig, cookbook), 7);
    for example in tenon_toolchain::rust::RUST.examples() {
        assert_contains(cookbook, &format!("--example {example}\n"));
    }
}

#[test]
fn the_tutorial_leads_from_an_empty_folder_to_an_installed_plugin() {
    let rig = Rig::new();
    rig.script(Script::new().calls("greet", json!({ "name": "Ada" })).says("Done."));
    assert_eq!(follow(&rig, include_str!("../../docs/plugins/tutorial.md")), 6);
    assert_eq!(rig.model.requests()[1].tool_results()[0].text, "Hello, Ada!");

    rig.write("guests.txt", "Grace\n");
    let run = rig.ask(Script::new().calls("greet_guests", json!({})).says("Done."), "greet the guests");
    assert_eq!(run.tool_texts(), ["Hello, Grace!"]);
}
