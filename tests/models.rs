//! Choosing a provider, what is sent to it, and what becomes of its replies.

mod across;
mod asides;
mod chat_requests;
mod chat_streams;
mod credentials;
mod failures;
mod images;
mod messages;
mod named;
mod network;
mod peers;
mod replies;
mod requests;
mod responses;
mod wire;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script, assert_contains};

const ANTHROPIC_KEY: &str = "sk-ant-scripted-77b2";

fn anthropic() -> Rig {
    Rig::new().without_env("DEEPSEEK_API_KEY").env("ANTHROPIC_API_KEY", ANTHROPIC_KEY)
}

fn without_delays(rig: Rig) -> Rig {
    rig.patch("- id: llm-retry\n  config: { initial-delay-ms: 0 }\n")
}

fn stream(events: &[Value]) -> Reply {
    Reply::raw(200, &events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

/// A reply of blocks that each arrive whole in their first event.
fn blocks(blocks: &[Value]) -> Reply {
    let start =
        |(index, block)| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let starts = blocks.iter().enumerate().map(start);
    stream(&starts.chain([json!({ "type": "message_stop" })]).collect::<Vec<_>>())
}

fn glob_call(id: &str) -> Value {
    json!({ "type": "tool_use", "id": id, "name": "glob", "input": { "pattern": "*" } })
}

#[test]
fn with_no_key_one_message_names_the_keys_to_set() {
    let run = Rig::new().env("DEEPSEEK_API_KEY", " ").ask(Script::new(), "hello");
    assert_ne!(run.code, Some(0));
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert_contains(&run.stderr, "DEEPSEEK_API_KEY");
    assert_contains(&run.stderr, "ANTHROPIC_API_KEY");
    assert!(run.requests.is_empty());
}

#[test]
fn a_named_provider_is_never_swapped_for_another() {
    let rig = Rig::new();
    for (model, expected) in
        [("anthropic/claude", "ANTHROPIC_API_KEY is not set"), ("acme/x", "deepseek, anthropic")]
    {
        let run = rig.run(&["run", "--model", model, "hello"]);
        assert_ne!(run.code, Some(0));
        assert_contains(&run.stderr, expected);
    }
    assert_eq!(rig.model.request_count(), 0);
}

#[test]
fn with_both_keys_deepseek_is_used_and_answers_to_its_alias() {
    let rig = Rig::new().env("ANTHROPIC_API_KEY", ANTHROPIC_KEY);
    rig.script(Script::new().says("One.").says("Two."));
    assert_eq!(rig.run(&["run", "hello"]).last_request().body["model"], "deepseek-flash");
    let run = rig.run(&["run", "--model", "deepseek-official/deepseek-v4-pro", "hello"]);
    assert_eq!(run.last_request().body["model"], "deepseek-v4-pro");
    assert_eq!(run.last_request().header("x-api-key"), Some(Rig::API_KEY));
}

#[test]
fn the_key_reaches_the_provider_and_no_log_or_trace_even_when_echoed() {
    let rig = Rig::new().env("TENON_LOG", "trace");
    let refusal = Reply::error(401, &format!("invalid key {}", Rig::API_KEY));
    let run = rig.ask(Script::new().calls("bash", json!({ "command": "env" })).then(refusal), "hello");
    assert_eq!(run.last_request().header("x-api-key"), Some(Rig::API_KEY));
    assert_contains(&run.stderr, "invalid key [secret]");
    for text in [&run.stdout, &run.stderr, &rig.log().text, &run.last_request().text] {
        assert!(!text.contains(Rig::API_KEY), "the key is in:\n{text}");
    }
}

#[test]
fn an_adapter_cannot_reach_an_origin_that_its_row_does_not_grant() {
    let elsewhere = crate::support::Model::start();
    let config = json!({
        "provider": "deepseek", "protocol": "messages", "default-model": "m", "base-url": elsewhere.url(),
    });
    let run =
        Rig::new().patch(&format!("- id: llm-deepseek\n  config: {config}\n")).ask(Script::new(), "hello");
    assert_contains(&run.assert_code(1).stderr, &format!("may not reach {}", elsewhere.url()));
    assert_contains(&run.stderr, &format!("http: [{:?}]", elsewhere.url()));
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn proxy_settings_are_obeyed() {
    let proxy = crate::support::Model::start();
    proxy.follow(Script::new().says("By proxy."));
    let rig = Rig::new().env("HTTP_PROXY", proxy.url());
    assert_eq!(rig.ask(Script::new(), "hello").answer(), "By proxy.");
    assert_eq!(proxy.requests()[0].path, format!("{}/v1/messages", rig.model.url()));

    let rig = rig.env("NO_PROXY", "127.0.0.1");
    assert_eq!(rig.ask(Script::new().says("Direct."), "hello").answer(), "Direct.");
}
