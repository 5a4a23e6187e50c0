//! Requests beside the conversation, and what listeners can learn of the model.

use serde_json::json;

use super::without_delays;
use crate::support::{Reply, Rig, Run, Script, Terminal, assert_contains, fixture};

const IMPORTS: [&str; 4] = [
    "tenon:agent/llm-aside",
    "tenon:agent/llm-models",
    "tenon:agent/session-reader",
    "tenon:agent/session-writer",
];

fn with_probe(rig: Rig, imports: &[&str]) -> Rig {
    let grants = json!({
        "listen": ["tenon:agent/request-error"], "import": imports, "allow": { "replace": ["user/message"] },
    });
    let row = json!({ "id": "probe", "name": fixture("probe-aside"), "grants": grants });
    without_delays(rig).patch(&json!([{ "insert": [row] }]).to_string())
}

fn too_long() -> Reply {
    Reply::error(400, "prompt is too long")
}

/// A second turn that overflows, after which the model follows `then`.
fn overflow(rig: &Rig, model: &str, then: impl FnOnce(Script) -> Script) -> Run {
    rig.script(Script::new().says("First answer."))
        .run(&["run", "--model", model, "first task"])
        .assert_code(0);
    rig.script(then(Script::new().then(too_long()))).run(&["run", "--continue", "second task"])
}

#[test]
fn an_aside_shares_the_cached_prefix_and_the_retry_reads_the_new_surface() {
    let rig = with_probe(Rig::new(), &IMPORTS);
    let run = overflow(&rig, "deepseek/deepseek-flash", |script| script.says("The gist.").says("Done."));
    assert_eq!(run.answer(), "Done.");
    let [refused, aside, retry] = &run.requests[..] else { panic!("{:#?}", run.requests) };
    let shared = &refused.text[..refused.text.find("second task").unwrap()];
    assert!(aside.text.starts_with(shared) && !aside.text.contains("second task"));
    assert_eq!(retry.user_text(), "The gist.\nsecond task");
    assert_eq!(retry.messages().len(), 1);

    let log = rig.log();
    assert_contains(&log.data_of("request/aside")[0]["messages"].to_string(), "Summarise");
    assert_eq!(log.data_of("assistant/aside")[0]["message"]["content"][0]["text"], "The gist.");
    assert_eq!(log.data_of("assistant/aside")[0]["usage"]["outputTokens"], 5);
    assert_eq!(log.data_of("assistant/message").len(), 2);
}

#[test]
fn an_aside_is_tried_again_after_a_passing_fault_but_not_after_its_own_overflow() {
    let rig = with_probe(Rig::new(), &IMPORTS);
    let run = overflow(&rig, "deepseek/m", |script| script.then(Reply::error(503, "busy")).then(too_long()));
    assert_contains(&run.assert_code(1).stderr, "prompt is too long");
    assert_eq!(run.requests.len(), 3);
    assert_eq!(run.requests[1].text, run.requests[2].text);
}

#[test]
fn a_listener_learns_the_built_in_or_configured_context_window() {
    let config = "- id: llm\n  config: { models: { '*/mine*': { context-window: 64000 }, \
                  '*/mine-xl': { context-window: 99000 }, '*/claude-x': { context-window: 500000 } } }\n";
    let rig = with_probe(super::anthropic(), &IMPORTS).patch(config);
    for (model, window) in [
        ("claude-opus-5-6", "Some(1000000)"),
        ("claude-haiku-4-5", "Some(200000)"),
        ("claude-x", "Some(500000)"),
        ("mine-s", "Some(64000)"),
        ("mine-xl", "Some(99000)"),
        ("unheard-of", "None"),
    ] {
        let run = overflow(&rig, &format!("anthropic/{model}"), |script| script.says("Gist.").says("Done."));
        assert_contains(&run.requests[1].user_text(), &format!("a window of {window}."));
    }
}

#[test]
fn an_asides_reply_is_not_shown_and_its_calls_are_not_run() {
    let rig = with_probe(Rig::new(), &IMPORTS);
    let summary = Reply::new().text("The gist.").call("bash", json!({ "command": "touch ran" }));
    rig.script(Script::new().says("First answer.").then(too_long()).then(summary).says("Done."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .expect("tenon> ")
        .press("one\n")
        .expect("First answer.")
        .expect("tenon> ")
        .press("two\n")
        .expect("Done.");
    assert!(!terminal.screen().contains("gist") && !rig.path("ran").exists());
}

#[test]
fn a_call_cut_from_its_result_is_answered_and_the_result_becomes_text() {
    let rig = with_probe(Rig::new(), &IMPORTS);
    let script = Script::new().calls("bash", json!({ "command": "echo $((6*7))" })).then(too_long());
    let run = rig.ask(script.says("The gist.").says("Done."), "go");
    assert_eq!(run.requests[2].tool_results()[0].text, "Error: this call has no result.");
    assert!(run.assert_code(0).tool_results().is_empty());
    assert_contains(&run.last_request().user_text(), "42");
}

#[test]
fn an_aside_needs_its_grant() {
    let run = overflow(&with_probe(Rig::new(), &IMPORTS[1..]), "deepseek/m", |script| script);
    assert_contains(&run.stderr, "tenon:agent/llm-aside");
    assert_eq!(run.requests.len(), 1);
}
