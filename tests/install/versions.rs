//! Plugins that were built for other versions of the WIT.

use super::{add, assert_refused, bytes_of, greet, listed, replaced};
use crate::support::{Rig, Script, assert_contains};

/// The plugin's own copy of each package's version, changed.
fn early_at(kernel: &str, agent: &str) -> Vec<u8> {
    let kernel_interfaces =
        ["types", "scopes", "lifecycle"].map(|name| (format!("tenon:kernel/{name}@"), kernel));
    let interfaces =
        kernel_interfaces.into_iter().chain([("tenon:agent/prompt-registry@".to_owned(), agent)]);
    interfaces.fold(bytes_of("early-wit"), |wasm, (name, version)| {
        replaced(wasm, &format!("{name}0.1.0"), &format!("{name}{version}"))
    })
}

/// At install, and at mount.
#[track_caller]
fn assert_unusable(wasm: &[u8], causes: &[&str]) {
    let rig = Rig::new();
    assert_refused(&add(&rig, wasm, &["--yes"]), causes);
    assert!(listed(&rig).is_empty());
    assert_refused(&rig.run(&["run", "--plugin", "plugin.wasm", "go"]), causes);
}

#[test]
fn a_plugin_from_before_functions_were_added_runs_as_does_a_later_patch_version() {
    for version in ["0.1.0", "0.1.9"] {
        let rig = Rig::new();
        add(&rig, &early_at(version, version), &["--yes"]).assert_code(0);
        let run = rig.ask(Script::new().says("Done."), "go");
        assert_contains(&run.last_request().system(), "An early plugin is mounted at depth 1.");
    }
}

#[test]
fn an_older_or_newer_version_is_refused_with_both_versions_and_the_fix() {
    for version in ["0.0.9", "0.2.0", "1.0.0"] {
        assert_unusable(
            &early_at(version, "0.1.0"),
            &["tenon:kernel/", version, "version 0.1.0", "; build "],
        );
        assert_unusable(&early_at("0.1.0", version), &["tenon:agent/", version, "version 0.1.0", "; build "]);
    }
}

#[test]
fn a_callback_of_another_version_is_refused() {
    let wasm = replaced(greet(), "tenon:agent/tool@0.1.0", "tenon:agent/tool@0.2.0");
    assert_unusable(&wasm, &["`tenon:agent/tool`", "version 0.2.0", "version 0.1.0", "; build "]);
}

#[test]
fn a_plugin_that_calls_a_function_from_a_later_version_is_refused_with_its_name() {
    let later = || early_at("0.1.9", "0.1.9");
    assert_unusable(&replaced(later(), "lineage", "cousins"), &["cousins", "0.1.9", "0.1.0", "; build "]);
    assert_unusable(&replaced(later(), "register", "enlisted"), &["enlisted", "0.1.9", "0.1.0", "; build "]);
}

#[test]
fn a_core_module_is_refused_with_the_way_to_a_component() {
    assert_unusable(b"\0asm\x01\0\0\0", &["core module", "wasm32-wasip2"]);
}
