//! What `tenon plugin build` makes of a project's WIT and manifest, and how it fails.

use super::workshop::{C, Language, PYTHON, QJS, edit, project};
use crate::support::{Rig, assert_contains};

#[track_caller]
fn failure(rig: &Rig) -> String {
    let run = rig.plugin(&["build", "hello"]);
    assert!(!rig.path("hello/plugin.wasm").exists());
    run.assert_code(1).stderr.clone()
}

#[track_caller]
fn failure_after(language: &Language, file: &str, old: &str, new: &str) -> String {
    let rig = project(language);
    edit(&rig, &format!("hello/{file}"), old, new);
    failure(&rig)
}

#[test]
fn a_missing_toolchain_is_named_with_the_command_that_installs_it() {
    for (language, command) in [
        (&PYTHON, "pipx install componentize-py"),
        (&C, "sudo apt-get install clang"),
        (&QJS, "npm install --global componentize-qjs"),
    ] {
        let shown = failure(&project(language).env("PATH", "/nowhere"));
        assert_contains(&shown, &format!("is not installed\n  to install it, run: {command}"));
    }
}

#[test]
fn a_mistake_in_python_shows_its_place_and_nothing_of_the_toolchain() {
    let shown =
        failure_after(&PYTHON, "plugin.py", "name: Annotated[str, \"Whom to greet.\"]", "name: bytes");
    assert_contains(&shown, "TypeError: <class 'bytes'> has no JSON form");
    assert_contains(&shown, "at plugin.py:8");
    assert!(!shown.contains("Traceback"), "{shown}");
}

#[test]
fn a_mistake_in_c_shows_its_place() {
    assert_contains(&failure_after(&C, "plugin.c", "!\", name)", "!\", nmae)"), "plugin.c:8:");
}

#[test]
fn a_mistake_in_javascript_shows_its_place() {
    assert_contains(
        &failure_after(&QJS, "plugin.mjs", "concurrent: true", "concurrent: : true"),
        "plugin.mjs:14",
    );
}

#[test]
fn a_mistake_in_wit_shows_its_place_and_its_fix() {
    let failure = |new| failure_after(&C, "wit/world.wit", "import tenon:agent/tool-registry@0.1.0;", new);
    assert_contains(&failure("import tenon:agent/tool-registy@0.1.0;"), "world.wit:5:");
    assert_contains(&failure(""), "a tool needs two lines in wit/world.wit");
    assert_contains(&failure("export ping: async func();"), "`ping` is declared inside the world");
    let event = "import rung; }\n/// Event, watrfall: a bell.\ninterface rung {";
    let rig = project(&C);
    rig.write("hello/wit/world.wit", format!("package a:b; world w {{ {event} }}"));
    assert_contains(&self::failure(&rig), "`a:b/rung`: write `Event, <mode>:`");
}

#[test]
fn an_export_that_javascript_does_not_serve_fails_the_build() {
    let shown = failure_after(
        &QJS,
        "wit/world.wit",
        "world plugin {",
        "world plugin { export tenon:agent/tool-guard@0.1.0;",
    );
    assert_contains(&shown, "wit/world.wit exports `toolGuard`, so plugin.mjs must export it too");
}

#[test]
fn javascript_is_refused_a_resource_that_it_would_serve_wrongly() {
    let shown = failure_after(
        &QJS,
        "wit/world.wit",
        "import tenon:agent/tool-registry",
        "export tenon:agent/tool-registry",
    );
    assert_contains(&shown, "has a resource, which componentize-qjs cannot serve; provide it from Rust");
}

#[test]
fn the_authors_manifest_is_joined_to_the_derived_one_however_it_was_saved() {
    let rig = project(&C);
    rig.write("hello/manifest.json", r#"{ "priorty": 1 }"#);
    assert_contains(&failure(&rig), "manifest.json has the unknown key `priorty`");

    rig.write("hello/manifest.json", "\u{FEFF}{\r\n  \"version\": \"2.7.1\"\r\n}\r\n");
    for file in ["hello/wit/world.wit", "hello/plugin.c", "hello/compile_flags.txt"] {
        rig.write(file, format!("\u{FEFF}{}", rig.read(file).replace('\n', "\r\n")));
    }
    rig.plugin(&["build", "hello"]).assert_code(0);
    assert_contains(rig.plugin(&["inspect", "hello/plugin.wasm"]).answer(), "hello 2.7.1");
}
