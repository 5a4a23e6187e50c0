//! `tenon plugin new`, `build`, `test` and `dev`, as a new user meets them: in an empty folder.

mod confined;
mod dev;
mod manual;
mod reference;
mod testing;

use std::fs;

use serde_json::json;
use tenon_toolchain::{Language, Template};

use crate::support::{Rig, Script, assert_contains, fixture};

/// A rig with the project `hello`.
fn rig_with(language: &str) -> Rig {
    let rig = Rig::new().with_rust();
    rig.plugin(&["new", "hello", "--lang", language]).assert_code(0);
    rig
}

#[track_caller]
fn edit(rig: &Rig, path: &str, old: &str, new: &str) {
    let text = rig.read(path);
    assert_contains(&text, old);
    rig.write(path, text.replace(old, new));
}

/// What the model is told when it has `component` greet Ada.
fn greeting(rig: &Rig, component: &str) -> String {
    let script = Script::new().calls("greet", json!({ "name": "Ada" })).says("Done.");
    rig.script(script).run(&["run", "--plugin", component, "greet Ada"]).tool_texts().remove(0)
}

#[test]
fn the_rust_template_builds_with_its_locked_dependencies_and_greets() {
    let rig = rig_with("rust");
    let locked = || {
        let mut packages: Vec<_> =
            rig.read("hello/Cargo.lock").split("\n\n").map(|it| it.trim().to_owned()).collect();
        packages.sort();
        packages
    };
    let shipped = locked();
    assert_eq!(rig.plugin(&["build", "hello"]).answer(), "Built hello/plugin.wasm");
    assert_eq!(greeting(&rig, "hello/plugin.wasm"), "Hello, Ada!");
    assert!(
        shipped == locked(),
        "guest-sdk/templates/rust/Cargo.lock is stale; take it from a built project"
    );
}

#[test]
fn a_failed_build_shows_the_place_and_keeps_the_last_component() {
    let rig = rig_with("rust");
    rig.plugin(&["build", "hello"]).assert_code(0);
    edit(&rig, "hello/src/lib.rs", "args.name", "args.nmae");
    assert_contains(&rig.plugin(&["build", "hello"]).assert_code(1).stderr, "src/lib.rs:18");
    assert_eq!(greeting(&rig, "hello/plugin.wasm"), "Hello, Ada!");
}

#[test]
fn two_projects_of_one_name_keep_their_own_code() {
    let rig = rig_with("rust");
    rig.plugin(&["new", "other/hello", "--lang", "rust"]).assert_code(0);
    edit(&rig, "other/hello/src/lib.rs", "Hello", "Howdy");
    for folder in ["hello", "other/hello"] {
        rig.plugin(&["build", folder]).assert_code(0);
    }
    assert_eq!(greeting(&rig, "hello/plugin.wasm"), "Hello, Ada!");
    assert_eq!(greeting(&rig, "other/hello/plugin.wasm"), "Howdy, Ada!");
}

#[test]
fn a_moved_project_builds_whatever_cargo_files_lie_above_it() {
    let rig = rig_with("rust");
    rig.write("Cargo.toml", "[workspace]\n");
    rig.write(".cargo/config.toml", "[build]\nrustc-wrapper = \"false\"\n");
    fs::rename(rig.path("hello"), rig.path("My Plugin")).unwrap();
    fs::remove_file(rig.path("My Plugin/.sdk")).unwrap();
    rig.plugin(&["build", "My Plugin"]).assert_code(0);
    assert_eq!(greeting(&rig, "My Plugin/plugin.wasm"), "Hello, Ada!");
}

#[test]
fn a_project_written_around_one_file_builds_and_keeps_the_file_as_it_is() {
    let sources = [
        ("rust", include_str!("../guest-sdk/templates/rust/src/lib.rs"), "{name}, Ada!"),
        ("typescript", include_str!("../guest-sdk/templates/ts/plugin.ts"), "{{name}}, Ada!"),
    ];
    for (language, source, expected) in sources {
        let (rig, language) = (Rig::new().with_rust(), Language::named(language).unwrap());
        let template = Template::around("kept_tool", language, &source.replace("Hello", "{{name}}"));
        template.unwrap().write(&rig.path("kept")).unwrap();
        rig.plugin(&["build", "kept"]).assert_code(0);
        assert_eq!(greeting(&rig, "kept/plugin.wasm"), expected);
    }
}

#[test]
fn a_component_is_compiled_once_and_again_if_the_cached_code_is_unusable() {
    let rig = Rig::new().env("TENON_LOG", "tenon_kernel::plugin=debug");
    fs::copy(fixture("greet"), rig.path("greet.wasm")).unwrap();
    let compiles = || {
        let run = rig.script(Script::new().says("Done.")).run(&["run", "--plugin", "greet.wasm", "go"]);
        assert!(run.last_request().tool_names().contains(&"greet"));
        run.stderr.contains("compiling a plugin")
    };
    assert_eq!([compiles(), compiles()], [true, false]);
    for entry in fs::read_dir(rig.home.join("cache")).unwrap() {
        fs::write(entry.unwrap().path(), "code for another machine").unwrap();
    }
    assert_eq!([compiles(), compiles()], [true, false]);
}

#[test]
fn a_missing_toolchain_is_named_with_the_command_that_installs_it() {
    let rig = rig_with("rust").env("PATH", "/nowhere");
    let run = rig.plugin(&["build", "hello"]);
    assert_contains(&run.assert_code(1).stderr, "`rustc` is not installed\n  to install it, run: curl");
}

#[test]
fn the_typescript_template_needs_no_toolchain() {
    let rig = rig_with("ts").env("PATH", "/nowhere");
    rig.plugin(&["build", "hello"]).assert_code(0);
    assert_eq!(greeting(&rig, "hello/plugin.wasm"), "Hello, Ada!");
}

#[test]
fn the_doctor_names_each_toolchain_or_how_to_install_it() {
    let rig = Rig::new().with_rust();
    assert_contains(&rig.run(&["doctor"]).stdout, "ok    rust: rustc 1.");
    let report = rig.env("PATH", "/nowhere").run(&["doctor"]).stdout;
    assert_contains(&report, "warn  rust: `rustc` is not installed\n          to install it, run: curl");
    assert_contains(&report, "ok    ts: ");
}

#[test]
fn a_folder_name_becomes_a_name_that_every_language_accepts() {
    let rig = Rig::new();
    rig.plugin(&["new", "My \"Big\" Plugin_2", "--lang", "Rust"]).assert_code(0);
    assert_contains(&rig.read("My \"Big\" Plugin_2/Cargo.toml"), "name = \"my-big-plugin-2\"\n");
}

#[test]
fn misuse_is_named_with_its_fix_and_writes_nothing() {
    let rig = Rig::new();
    rig.write("mine/notes.txt", "keep");
    let misuses: [(&[&str], &str); 7] = [
        (&["new", "mine", "--lang", "rust"], "mine is not empty"),
        (&["new", "a", "--lang", "cobol"], "unknown language `cobol`; choose "),
        (&["new", "a", "--lang", "rust", "--example", "gaurd"], "guard"),
        (&["new", "42", "--lang", "rust"], "start with a letter"),
        (&["new", "a"], "--lang"),
        (&["build", "mine"], "mine is not a plugin project"),
        (&["test", "a"], "a is not a folder"),
    ];
    for (arguments, cause) in misuses {
        assert_contains(&rig.plugin(arguments).assert_code(2).stderr, cause);
    }
    assert_eq!([".", "mine"].map(|folder| fs::read_dir(rig.path(folder)).unwrap().count()), [1, 1]);
}
