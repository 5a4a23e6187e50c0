//! Plugins in Python, C and JavaScript: each SDK, and all of them together.

mod building;
mod together;
mod workshop;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script, assert_contains};
use workshop::{C, Language, PYTHON, QJS};

const SERVICES: [&str; 2] = ["acme:glossary/terms", "acme:glossary/entries"];

/// Makes a test of each function for each language.
macro_rules! in_each_language {
    ($($test:ident),* $(,)?) => {
        in_each_language!(@ python PYTHON $($test)*);
        in_each_language!(@ c C $($test)*);
        in_each_language!(@ qjs QJS $($test)*);
    };
    (@ $module:ident $language:ident $($test:ident)*) => {
        mod $module {
            $(#[test] fn $test() { super::$test(&super::$language) })*
        }
    };
}

in_each_language!(
    the_template_is_made_built_and_run,
    the_examples_pass_their_own_tests,
    a_fault_shows_its_text_and_place_and_the_plugin_serves_again,
    calls_interleave_while_they_wait,
    a_denial_is_a_value_that_it_can_catch,
    a_disposed_tool_is_offered_no_more,
    it_can_refuse_its_config,
    any_text_comes_back_unchanged,
);

/// A rig with one language's `glossary`, and another's `define`, whose row also has `fields`.
fn mounted(provider: &Language, consumer: &Language, fields: Value) -> Rig {
    let listens = ["tenon:agent/post-execute"];
    let grants = json!({ "provide": SERVICES, "import": listens, "listen": listens });
    let glossary = json!({ "id": "glossary", "name": provider.examples().glossary, "grants": grants });
    workshop::rig().patch(&json!([{ "insert": [glossary, define_row(consumer, fields)] }]).to_string())
}

fn define_row(language: &Language, mut row: Value) -> Value {
    row["id"] = json!("define");
    row["name"] = json!(language.examples().define);
    row["grants"]["import"] = json!([SERVICES[0], SERVICES[1], "tenon:agent/tools"]);
    row
}

fn probed(language: &Language) -> Rig {
    mounted(&C, language, json!({}))
}

fn call_each(rig: &Rig, calls: &[(&str, Value)]) -> Run {
    let script = calls.iter().fold(Script::new(), |script, (tool, given)| script.calls(tool, given.clone()));
    rig.ask(script.says("Done."), "go")
}

fn the_template_is_made_built_and_run(language: &Language) {
    let rig = workshop::project(language);
    assert_eq!(rig.plugin(&["build", "hello"]).assert_code(0).stderr, "");
    let script = Script::new().calls("greet", json!({ "name": "Ada" })).says("Done.");
    let run = rig.script(script).run(&["run", "--plugin", "hello/plugin.wasm", "greet Ada"]);
    assert_eq!(run.tool_texts(), ["Hello, Ada!"]);
}

fn the_examples_pass_their_own_tests(language: &Language) {
    let run = workshop::rig().plugin(&["inspect", language.examples().glossary.to_str().unwrap()]);
    assert_contains(run.answer(), "acme:glossary/terms");
}

#[test]
fn python_provides_a_service_and_a_disposer_to_javascript() {
    teach_and_forget(&PYTHON, &QJS);
}

#[test]
fn c_provides_a_service_and_a_disposer_to_python() {
    teach_and_forget(&C, &PYTHON);
}

#[test]
fn javascript_provides_a_service_to_c_which_does_without_an_optional_one() {
    let rig = mounted(&QJS, &C, json!({})).patch("- { id: glossary, config: { terms: { kerf: A slot. } } }");
    let calls = ["kerf", "dado"].map(|term| ("define", json!({ "term": term })));
    let run = call_each(&rig, &[&calls[..], &[("teach", json!({ "term": "a", "meaning": "b" }))]].concat());
    assert_eq!(run.tool_texts()[..2], ["A slot.", "Error: the glossary has no `dado`"]);
    assert!(run.tool_results()[2].is_error);
    assert_contains(&run.tool_texts()[2], "acme:glossary/entries");
}

#[test]
fn a_call_may_fail_while_an_import_still_uses_its_scope() {
    for language in [&PYTHON, &QJS] {
        let run = call_each(&probed(language), &[("abandon", json!({}))]);
        assert_eq!(run.tool_texts(), ["Error: the glossary has no `nothing`"]);
        assert!(!run.stderr.contains("restarted"), "{}", run.stderr);
    }
}

fn teach_and_forget(provider: &Language, consumer: &Language) {
    let kerf = json!({ "term": "kerf" });
    let run = call_each(
        &mounted(provider, consumer, json!({})),
        &[
            ("teach", json!({ "term": "kerf", "meaning": "a saw’s slot" })),
            ("echo", json!({ "text": "kerf" })),
            ("define", kerf.clone()),
            ("forget", kerf.clone()),
            ("define", kerf),
        ],
    );
    let (meaning, unknown) = ("a saw’s slot", "Error: the glossary has no `kerf`");
    let explained = format!("<kerf>\nkerf: {meaning}");
    assert_eq!(run.tool_texts(), ["Learnt.", &explained, meaning, "Forgotten.", unknown]);
}

fn a_fault_shows_its_text_and_place_and_the_plugin_serves_again(language: &Language) {
    let run = call_each(&probed(language), &[("explode", json!({})), ("echo", json!({ "text": "alive" }))]);
    let [fault, after] = &run.tool_results()[..] else { panic!("{}", run.stderr) };
    let (file, source) = language.probes;
    let line = source.lines().position(|line| line.ends_with("the place")).unwrap() + 1;
    assert!(fault.is_error);
    assert_contains(&fault.text, "the fuse was lit");
    assert_contains(&fault.text, &format!("{file}:{line}"));
    assert_eq!(after.text, "<alive>");
}

fn calls_interleave_while_they_wait(language: &Language) {
    let both = Reply::new().call("wait", json!({})).call("signal", json!({}));
    let run = probed(language).ask(Script::new().then(both).says("Done."), "go");
    assert_eq!(run.tool_texts(), ["woken", "sent"]);
    assert_contains(&run.stderr, "signal sent");
}

fn a_denial_is_a_value_that_it_can_catch(language: &Language) {
    let trespass = |grants| {
        let rig = mounted(&C, language, json!({ "grants": grants }));
        call_each(&rig, &[("trespass", json!({}))]).tool_texts().remove(0)
    };
    let denied = trespass(json!({}));
    assert!(denied.starts_with("caught: ") && denied.contains("inspect"), "{denied}");
    assert_eq!(trespass(json!({ "inspect": true })), "allowed");
}

fn a_disposed_tool_is_offered_no_more(language: &Language) {
    let run = call_each(&probed(language), &[("withdraw", json!({})), ("echo", json!({ "text": "" }))]);
    assert_eq!(run.tool_texts(), ["withdrawn", "<>"]);
    assert!(run.requests[0].tool_names().contains(&"withdraw"));
    assert!(!run.last_request().tool_names().contains(&"withdraw"));
}

fn it_can_refuse_its_config(language: &Language) {
    let run = call_each(&mounted(&C, language, json!({ "config": { "refuse": true } })), &[]);
    assert_contains(&run.stderr, "told to refuse");
    assert!(!run.last_request().tool_names().contains(&"echo"));
}

/// Half of the texts are written with `\u` escapes alone.
fn any_text_comes_back_unchanged(language: &Language) {
    let (mut runner, any_text) = (TestRunner::deterministic(), r#"([^\x00]|["\\{}\[\],:%\n]){0,40}"#.boxed());
    let texts: Vec<String> = (0..40).map(|_| any_text.new_tree(&mut runner).unwrap().current()).collect();
    let mut reply = Reply::new();
    for (index, text) in texts.iter().enumerate() {
        let escaped: String = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
        let written = if index % 2 == 0 { json!(text).to_string() } else { format!("\"{escaped}\"") };
        reply =
            reply.raw_call("echo", &format!("{{ \"{}\" :\n{written} }}", ["text", "t\\u0065xt"][index % 2]));
    }
    let run = probed(language).ask(Script::new().then(reply).says("Done."), "go");
    assert_eq!(run.tool_texts(), texts.iter().map(|text| format!("<{text}>")).collect::<Vec<_>>());
}

#[test]
fn c_reads_nested_members_past_others_that_look_like_them() {
    let decoys =
        json!({ "a": "\"board\": {", "b": [{ "board": 1 }], "board": { "length": -2.5e3, "planed": true } });
    let calls =
        [("measure", decoys), ("measure", json!({ "board": [] })), ("echo", json!({ "text": "a\0b" }))];
    assert_eq!(
        call_each(&probed(&C), &calls).tool_texts(),
        ["-2500 planed", "Error: no board", "Error: no text"]
    );
}

#[test]
fn python_annotations_give_the_schema_and_the_values() {
    let boards = json!([{ "wood": "oak", "length": 2 }, { "wood": "ash", "length": 2.5 }]);
    let run = call_each(&probed(&PYTHON), &[("longest", json!({ "boards": boards, "unit": "cm" }))]);
    assert_eq!(
        serde_json::from_str::<Value>(&run.tool_texts()[0]).unwrap(),
        json!({ "board": boards[1], "unit": "cm", "note": null })
    );
    let tools = run.last_request().body["tools"].as_array().unwrap();
    let tool = tools.iter().find(|tool| tool["name"] == "longest").unwrap();
    assert_eq!(tool["description"], "Picks the longest board.");
    assert_eq!(tool["input_schema"]["required"], json!(["boards"]));
    assert_eq!(
        tool["input_schema"]["properties"]["boards"]["items"]["properties"],
        json!({
            "wood": { "type": "string", "enum": ["oak", "ash"] },
            "length": { "type": "number", "description": "In metres." },
        })
    );
}

#[test]
fn python_names_the_key_of_a_config_that_does_not_fit() {
    for (config, cause) in [
        (json!({ "refuse": "yes" }), "`config.refuse` must be of type boolean"),
        (json!({ "refuze": true }), "`config.refuze` is unknown; the keys are: refuse"),
    ] {
        assert_contains(&call_each(&mounted(&C, &PYTHON, json!({ "config": config })), &[]).stderr, cause);
    }
}
