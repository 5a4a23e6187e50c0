//! The tool pipeline: validation, order, limits and cancelling.

mod for_one_agent;
mod listeners;
mod plugins;

use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script, assert_contains, fixture, wait_until};

/// Adds a row for `component`, with any further `fields` in YAML's flow style.
fn with_row(rig: Rig, id: &str, component: &Path, fields: &str) -> Rig {
    rig.patch(&format!("- insert:\n    - {{ id: {id}, name: {component:?}, {fields} }}\n"))
}

fn with_greet() -> Rig {
    with_row(Rig::new(), "greeter", &fixture("greet"), "")
}

fn with_probes(fields: &str) -> Rig {
    with_row(Rig::new(), "probes", &fixture("probe-tools"), fields)
}

/// Makes the calls in one reply, and expects the turn to complete.
#[track_caller]
fn run_reply(rig: &Rig, reply: Reply) -> Run {
    let run = rig.ask(Script::new().then(reply).says("Done."), "go");
    assert_eq!(run.answer(), "Done.");
    run
}

#[track_caller]
fn texts<const N: usize>(rig: &Rig, tool: &str, calls: [Value; N]) -> [String; N] {
    let reply = calls.into_iter().fold(Reply::new(), |reply, arguments| reply.call(tool, arguments));
    run_reply(rig, reply).tool_texts().try_into().unwrap()
}

#[track_caller]
fn probe<const N: usize>(rig: &Rig, actions: [&str; N]) -> [String; N] {
    texts(rig, "probe", actions.map(|action| json!({ "action": action })))
}

fn error_codes(rig: &Rig) -> Vec<Value> {
    rig.log().data_of("tool/result").iter().map(|result| result["error"]["code"].clone()).collect()
}

#[test]
fn a_schema_derived_from_a_type_is_compact_and_keeps_its_order() {
    let run = with_probes("").ask(Script::new().says("Done."), "go");
    let request = run.last_request();
    assert!(request.tool_names().is_sorted());
    let schema = r#"{"type":"object","properties":{"label":{"type":"string"},"until":{"#;
    let meet = request.body["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "meet").unwrap();
    assert_eq!(
        meet["input_schema"],
        json!({
            "type": "object",
            "properties": {
                "label": { "type": "string" },
                "until": { "type": "string", "description": "Stays until this is in the trace." },
            },
            "required": ["label"],
        })
    );
    assert_contains(&request.text, schema);
}

#[test]
fn bad_arguments_are_explained_and_the_turn_goes_on() {
    let rig = with_probes("");
    let calls = [r#"{"label": "a"#, "[1]", "{}", r#"{"label": 7, "until": []}"#];
    let run =
        run_reply(&rig, calls.into_iter().fold(Reply::new(), |reply, text| reply.raw_call("meet", text)));

    let problems = [
        "they are not valid JSON",
        "they must be a JSON object",
        "`label` is required",
        "`label`: want string, but got number; `until`: want string, but got array",
    ];
    assert_eq!(run.tool_results().len(), problems.len());
    for (result, problem) in run.tool_results().iter().zip(problems) {
        assert!(result.is_error);
        assert_contains(&result.text, &format!("Error: invalid arguments for `meet`: {problem}"));
        assert_contains(&result.text, "{label: string, until?: string}");
    }
    assert_eq!(error_codes(&rig), ["INVALID_ARGS"; 4]);
    assert_eq!(rig.log().data_of("tool/call")[0]["arguments"], calls[0]);
}

#[test]
fn a_wrong_choice_is_answered_with_the_right_ones() {
    let [text] = probe(&with_probes(""), ["dance"]);
    assert_contains(&text, "`action`: value must be one of 'trace', 'count'");
}

#[test]
fn unknown_arguments_and_null_for_an_optional_one_are_ignored() {
    let calls = [json!({ "label": "a", "mood": "good" }), json!({ "label": "b", "until": null })];
    assert_eq!(texts(&with_probes(""), "meet", calls), ["a", "b"]);
}

#[test]
fn an_unknown_tool_is_answered_with_the_real_ones() {
    let rig = Rig::new();
    let run = run_reply(&rig, Reply::new().call("cat", json!({})));
    let names = run.last_request().tool_names().join(", ");
    assert_contains(&names, "read");
    assert_eq!(run.tool_texts(), [format!("Error: unknown tool `cat`. Use one of: {names}.")]);
    assert_eq!(error_codes(&rig), ["UNKNOWN_TOOL"]);
}

#[test]
fn concurrent_calls_overlap_others_are_barriers_and_results_keep_their_order() {
    let rig = with_probes("");
    let reply = Reply::new()
        .call("meet", json!({ "label": "a", "until": "-b" }))
        .call("meet", json!({ "label": "b", "until": "+a" }))
        .call("probe", json!({ "action": "trace" }))
        .call("meet", json!({ "label": "c" }));
    let [a, b, trace, c] = run_reply(&rig, reply).tool_texts().try_into().unwrap();

    assert_eq!([a, b, c], ["a", "b", "c"]);
    assert!(["+a +b -b -a", "+b +a -b -a"].contains(&trace.as_str()), "{trace}");
    let log = rig.log();
    let events: Vec<_> = log.types().into_iter().filter_map(|kind| kind.strip_prefix("tool/")).collect();
    assert_eq!(events, ["call", "call", "result", "result", "call", "result", "call", "result"]);
}

#[test]
fn no_more_than_ten_calls_overlap() {
    // The first ten wait for each other in a chain, so they must all be running at once.
    let meeting = |n: u32| match n {
        0..9 => json!({ "label": n.to_string(), "until": format!("-{}", n + 1) }),
        9 => json!({ "label": "9", "until": "+0" }),
        _ => json!({ "label": n.to_string() }),
    };
    let reply = (0..11).fold(Reply::new(), |reply, n| reply.call("meet", meeting(n)));
    let run = run_reply(&with_probes(""), reply.call("probe", json!({ "action": "trace" })));
    assert!(run.tool_texts()[11].ends_with("-1 -0 +10 -10"), "{}", run.tool_texts()[11]);
}

#[test]
fn a_call_is_on_disk_before_it_runs() {
    let rig = Rig::new();
    let script = Script::new().calls("bash", json!({ "command": "touch started; sleep 300" }));
    let running = rig.script(script).spawn(&["run", "go"]);
    wait_until("the command has started", || rig.path("started").exists());
    assert_eq!(rig.log().types().last(), Some(&"tool/call"));
    running.signal(Signal::INT);
    running.finish().assert_code(130);
}

#[test]
fn a_huge_result_keeps_both_ends_and_says_what_is_missing() {
    let rig = with_probes("")
        .patch("- { id: tools, config: { max-result-bytes: 2000 } }\n- { id: spill, disabled: true }");
    let [text] = probe(&rig, ["flood"]);
    assert!(text.starts_with("firsté") && text.ends_with("élast") && text.len() < 2100, "{text}");
    assert_contains(&text, "[1998010 bytes omitted");
}

#[test]
fn a_garbled_output_is_made_fit_for_the_model_and_the_log() {
    let rig = with_probes("");
    assert_eq!(probe(&rig, ["garble"]), ["Error: it broke"]);
    assert_eq!(error_codes(&rig), ["BROKE"]);
    assert!(!rig.log().text.contains("forged"));
}

#[test]
fn the_scope_of_a_call_ends_with_it() {
    let seen = probe(&with_probes(""), ["keep-scope", "check-kept-scope"]);
    assert_eq!(seen, ["cancelled: false", "cancelled: true"]);
}

#[test]
fn a_cancel_does_not_wait_for_a_tool_that_ignores_it_and_starts_no_more() {
    let rig = with_probes("");
    let reply = Reply::new()
        .call("probe", json!({ "action": "ignore-cancel" }))
        .call("bash", json!({ "command": "touch touched" }));
    let running = rig.script(Script::new().then(reply)).spawn(&["run", "go"]);
    running.wait_for_stderr("the probe is not listening");
    running.signal(Signal::INT);
    running.finish().assert_code(130);

    assert_eq!(error_codes(&rig), ["CANCELLED", "TOOL_NOT_STARTED"]);
    assert!(!rig.path("touched").exists());
}
