//! `tenon plugin test`.

use super::{edit, rig_with};
use crate::support::assert_contains;

#[test]
fn the_templates_tests_pass_whatever_the_home_patch_says_and_leave_no_session() {
    let rig = rig_with("rust");
    rig.write(rig.home.join("patch.yml"), "- { id: tools, disabled: true }");
    assert_eq!(
        rig.plugin(&["test", "hello"]).answer(),
        "ok   greets by name\nok   needs a name\n2 passed, 0 failed"
    );
    assert!(!rig.home.join("sessions").exists());
    assert_eq!(rig.model.request_count(), 0);
}

#[test]
fn every_kind_of_check_can_pass_and_can_fail() {
    let rig = rig_with("rust");
    let tests = "
- name: all hold
  task: Say hello.
  files: { notes/a.txt: milk }
  steps:
    - { call: read, arguments: { file_path: notes/a.txt }, contains: milk }
    - { call: absent, error: absent }
  sees: [Say hello.]
  answer: Done.
- name: none holds
  steps:
    - { call: greet, arguments: { name: Ada }, result: Hello }
    - { call: greet, arguments: { name: Ada }, contains: Bob }
    - { call: greet, arguments: { name: Ada }, error: Ada }
    - { call: greet }
  sees: [Say hello.]
  answer: Finished.
- { name: no such model, model: absent/one, answer: Done. }
";
    rig.write("hello/tests.yml", format!("\u{feff}{}", tests.replace('\n', "\r\n")));
    let run = rig.plugin(&["test", "hello"]);
    for line in [
        "ok   all hold\nFAIL none holds\n",
        r#"step 1, `greet`: expected "Hello", but got "Hello, Ada!""#,
        r#"step 2, `greet`: expected a result with "Bob""#,
        r#"step 3, `greet`: expected an error with "Ada""#,
        "step 4, `greet`: expected a result, but got the error",
        r#"the model never saw "Say hello.""#,
        r#"expected the answer "Finished.", but got "Done.""#,
        "FAIL no such model\n",
        "1 passed, 2 failed\n",
    ] {
        assert_contains(&run.assert_code(1).stdout, line);
    }
}

#[test]
fn a_panic_shows_its_text_and_place() {
    let rig = rig_with("rust");
    edit(
        &rig,
        "hello/src/lib.rs",
        "Ok(Output::text(format!(\"Hello, {}!\", args.name)))",
        "panic!(\"no {}\", args.name)",
    );
    let run = rig.plugin(&["test", "hello"]);
    assert_contains(&run.assert_code(1).stdout, "panicked at src/lib.rs:18:9: no Ada");
}

#[test]
fn tests_that_are_malformed_or_check_nothing_are_refused() {
    let rig = rig_with("rust");
    for (tests, cause) in [
        ("- name: a\n  steps: [\n", "hello/tests.yml:"),
        ("", "it must be a list of tests"),
        ("- name: a", "test 1: it checks nothing"),
        ("- { name: a, steps: [{ call: greet, reslt: x }] }", "unknown field `reslt`"),
    ] {
        rig.write("hello/tests.yml", tests);
        assert_contains(&rig.plugin(&["test", "hello"]).assert_code(2).stderr, cause);
    }
}

#[test]
fn a_plugin_that_does_not_start_passes_no_test() {
    let rig = rig_with("rust");
    rig.write("hello/tests.yml", "- { name: a, answer: Done. }");
    edit(&rig, "hello/patch.yml", "./plugin.wasm", "./plugin.wasm\n      config: { nonsense: 1 }");
    assert_contains(
        &rig.plugin(&["test", "hello"]).assert_code(2).stderr,
        "the plugin `hello` did not start",
    );
}
