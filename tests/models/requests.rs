//! The shape of requests, and how they follow from the log.

use serde_json::{Value, json};

use super::wire::settings;
use super::{ANTHROPIC_KEY, anthropic, blocks, glob_call};
use crate::support::{Reply, Rig, Script, assert_contains};

fn thinking(text: &str, signature: &str) -> Value {
    json!({ "type": "thinking", "thinking": text, "signature": signature })
}

fn thinks_then_globs() -> Script {
    Script::new().then(blocks(&[thinking("Look first.", "sig-1"), glob_call("a")]))
}

#[test]
fn deepseek_gets_its_dialect() {
    let rig = Rig::new();
    let base = format!("{}/anthropic/", rig.model.url());
    let run = rig.env("DEEPSEEK_BASE_URL", base).ask(Script::new().says("Hi."), "say \"hi\" 語");
    let request = run.last_request();
    assert_eq!(request.path, "/anthropic/v1/messages");
    assert_eq!(request.header("content-length"), Some(request.text.len().to_string().as_str()));
    assert_eq!(
        settings(request),
        json!({ "model": "deepseek-flash", "max_tokens": 256_000, "stream": true, "thinking": { "type": "enabled" } })
    );
    assert!(!request.system().is_empty());
    assert_eq!(request.messages().len(), 1);
    assert_contains(&request.user_text(), "say \"hi\" 語");
    assert_eq!(request.body["tools"][0]["input_schema"]["type"], "object");
}

#[test]
fn anthropic_gets_its_dialect() {
    let rig = anthropic();
    let run = rig.ask(Script::new().says("Hi.").says("Hi."), "hello");
    assert_eq!(run.last_request().header("x-api-key"), Some(ANTHROPIC_KEY));
    assert_eq!(run.last_request().header("anthropic-version"), Some("2023-06-01"));
    assert_eq!(
        settings(run.last_request()),
        json!({
            "model": "claude-sonnet-5-6", "max_tokens": 32_000, "stream": true,
            "thinking": { "type": "adaptive", "display": "summarized" }, "cache_control": { "type": "ephemeral" },
        })
    );
    let older = rig.run(&["run", "--model", "anthropic/claude-haiku-4-5-20251001", "hello"]);
    assert_eq!(older.last_request().body.get("thinking"), None);
}

#[test]
fn deepseek_gets_its_thinking_back_and_an_empty_block_where_there_was_none() {
    let script = thinks_then_globs().then(blocks(&[glob_call("b")])).says("Done.");
    let run = Rig::new().ask(script, "look");
    let messages = run.last_request().messages();
    assert_eq!(messages[1]["content"], json!([thinking("Look first.", "sig-1"), glob_call("a")]));
    assert_eq!(messages[3]["content"], json!([thinking("", ""), glob_call("b")]));
}

#[test]
fn anthropic_gets_empty_and_redacted_thinking_back_in_order_after_a_resume() {
    let rig = anthropic();
    let content =
        [thinking("", "sig-1"), json!({ "type": "redacted_thinking", "data": "opaque" }), glob_call("a")];
    rig.ask(Script::new().then(blocks(&content)).says("Done.").says("Again."), "look").assert_code(0);
    let run = rig.run(&["run", "--continue", "more"]);
    assert_eq!(run.last_request().messages()[1]["content"], json!(content));
}

#[test]
fn thinking_never_goes_to_another_provider() {
    let rig = Rig::new().env("ANTHROPIC_API_KEY", ANTHROPIC_KEY);
    rig.ask(thinks_then_globs().says("Done.").says("Again."), "look").assert_code(0);
    let run = rig.run(&["run", "--continue", "--model", "anthropic/claude-opus-5-6", "more"]);
    assert_eq!(run.last_request().messages()[1]["content"], json!([glob_call("a")]));
    let log = rig.log();
    let reasons: Vec<_> = log.data_of("request/header").iter().map(|data| &data["reason"]).collect();
    assert_eq!(reasons, ["initial", "resume"]);
}

#[test]
fn thinking_that_the_provider_no_longer_accepts_is_left_out() {
    let refusal = Reply::error(400, "thinking block is bound to a different conversation");
    let run = anthropic().ask(thinks_then_globs().then(refusal).says("Done."), "look");
    assert_eq!(run.answer(), "Done.");
    assert_eq!(run.last_request().messages()[1]["content"], json!([glob_call("a")]));
}

#[test]
fn each_request_starts_with_the_bytes_of_the_last_across_a_resume() {
    for rig in [Rig::new(), anthropic()] {
        let script = thinks_then_globs().calls("bash", json!({ "command": "echo 語" })).says("Done.");
        rig.ask(script.says("Again."), "look").assert_code(0);
        rig.run(&["run", "--continue", "more"]).assert_code(0);
        let requests = rig.model.requests();
        assert_eq!(requests.len(), 4);
        for pair in requests.windows(2) {
            assert!(pair[1].text.starts_with(pair[0].text.strip_suffix("]}").unwrap()));
        }
        assert_eq!(rig.log().data_of("request/header").len(), 1);
    }
}

#[test]
fn a_request_is_on_disk_before_the_model_has_it() {
    let rig = Rig::new();
    let running = rig.script(thinks_then_globs().then(Reply::new().hang())).spawn(&["run", "look"]);
    rig.model.wait_for_requests(2);
    drop(running);
    let log = rig.log();
    let sent = log.data_of("request/sent");
    assert_eq!(sent.len(), 2);
    assert_ne!(sent[0]["hash"], sent[1]["hash"]);
    let surface_entries = log.events.iter().filter(|event| event.get("surfaceOp").is_some()).count();
    assert_eq!(sent[1]["entries"], surface_entries);
}

#[test]
fn a_changed_system_prompt_is_appended_as_user_text() {
    let rig = Rig::new();
    let first = rig.ask(Script::new().says("One.").says("Two."), "hello");
    let run = rig.patch("- id: persona\n  config: { text: Answer in rhyme. }\n").run(&[
        "run",
        "--continue",
        "more",
    ]);
    assert_eq!(run.last_request().system(), first.last_request().system());
    assert_contains(&run.last_request().user_text(), "Answer in rhyme.");
}
