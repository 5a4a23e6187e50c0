//! What each server of Chat Completions is sent.

use serde_json::{Map, Value, json};

use super::wire::{
    OPENAI_KEY, ask, calls, chat, chat_call, every_provider, request_to, says, settings, with_models,
    with_tools,
};
use crate::support::{Rig, assert_contains};

const GLOB: &str = r#"{"pattern":"*"}"#;

/// The settings other than those that every request has.
#[track_caller]
fn own_settings(rig: &Rig, model: &str, flags: &[&str]) -> Value {
    let mut own = settings(&request_to(rig, model, flags));
    let mut take = |name| own.as_object_mut().unwrap().remove(name).unwrap();
    assert_eq!(take("model"), model.split_once('/').unwrap().1);
    assert_eq!([take("stream"), take("stream_options")], [json!(true), json!({ "include_usage": true })]);
    own
}

#[test]
fn a_turn_is_spelt_as_plain_strings_with_one_user_message_in_a_row() {
    let (rig, model) = (every_provider(), "openai-chat/org/local");
    rig.write("AGENTS.md", "Be brief.");
    let run = ask(
        &rig,
        model,
        &[],
        [calls(model, "x", "read", &json!({ "file_path": "no" })), says(model, "Done.")],
    );
    let request = run.last_request();
    assert_eq!(request.path, "/chat/completions");
    assert_eq!(request.header("authorization"), Some(format!("Bearer {OPENAI_KEY}").as_str()));
    let messages = request.messages();
    assert_eq!(
        messages.iter().map(|message| &message["role"]).collect::<Vec<_>>(),
        ["system", "user", "assistant", "tool"]
    );
    assert!(messages.iter().all(|message| message["content"].is_string()));
    assert_contains(&request.user_text(), "Be brief.");
    assert!(messages[3]["content"].as_str().unwrap().starts_with("Error: "));
    let tool = request.body["tools"][0].as_object().unwrap();
    assert_eq!(tool["type"], "function");
    assert_eq!(tool["function"].as_object().unwrap().len(), 3, "a name, a description and parameters");
}

#[test]
fn what_is_not_set_is_left_out() {
    let rig = every_provider();
    assert_eq!(own_settings(&rig, "vllm/local", &[]), json!({}));
    rig.write(rig.home.join("presets/bare.yml"), BARE_PRESET);
    assert_eq!(request_to(&rig, "vllm/local", &["--preset", "bare"]).body.get("tools"), None);
}

const BARE_PRESET: &str = "- id: loop\n  name: loop\n  grants:\n    provide: [tenon:agent/agent-loop]\n    \
    import: [tenon:agent/loop-registry, tenon:agent/steps, tenon:agent/llm, tenon:agent/tools]\n";

#[test]
fn each_server_gets_the_cap_and_the_effort_under_its_own_names() {
    let rig = with_models(every_provider(), json!({ "*": { "max-tokens": 900 } }));
    let plain = json!({ "max_tokens": 900, "reasoning_effort": "xhigh" });
    for (model, expected) in [
        ("openai-chat/o3", json!({ "max_completion_tokens": 900, "reasoning_effort": "xhigh" })),
        ("openai-chat/gpt-oss", plain.clone()),
        ("vllm/qwen", plain.clone()),
        ("llama-cpp/qwen", plain.clone()),
        ("ollama/qwen", plain),
        ("gemini/gemini-3-pro", json!({ "max_tokens": 900, "reasoning_effort": "high" })),
        ("openrouter/z/glm", json!({ "max_tokens": 900, "reasoning": { "effort": "xhigh" } })),
        (
            "openai-chat/deepseek-flash",
            json!({ "max_tokens": 900, "thinking": { "type": "enabled" }, "reasoning_effort": "high" }),
        ),
    ] {
        assert_eq!(
            own_settings(&rig, model, &["--effort", "xhigh", "--preset", "minimal"]),
            expected,
            "{model}"
        );
    }
}

#[test]
fn newer_gpt_models_get_tools_only_without_reasoning() {
    let rig = every_provider();
    for model in ["openai-chat/gpt-5.6", "openai-chat/gpt-6-sol"] {
        assert_eq!(own_settings(&rig, model, &[]), json!({ "reasoning_effort": "none" }));
    }
    assert_eq!(own_settings(&rig, "openai-chat/gpt-5.4", &["--effort", "off"]), json!({}));
    let run = ask(&rig, "openai-chat/gpt-5.4", &["--effort", "high"], []);
    assert_contains(&run.assert_code(1).stderr, "use openai/gpt-5.4");
    assert!(run.requests.is_empty());
}

#[test]
fn deepseek_gets_a_cap_and_its_reasoning_on_every_earlier_turn() {
    let (rig, model) = (every_provider(), "openai-chat/deepseek-flash");
    let off = json!({ "max_tokens": 256_000, "thinking": { "type": "disabled" } });
    assert_eq!(own_settings(&rig, model, &["--effort", "off"]), off);
    let thought = chat(&[json!({ "reasoning_content": "Hm." }), json!({ "content": "Yes." })], "stop");
    ask(&rig, model, &["--continue"], [thought]).assert_code(0);
    let request = request_to(&rig, model, &["--continue"]);
    assert_eq!(
        request.messages()[2],
        json!({ "role": "assistant", "content": "Done.", "reasoning_content": "" })
    );
    assert_eq!(
        request.messages()[4],
        json!({ "role": "assistant", "content": "Yes.", "reasoning_content": "Hm." })
    );
}

#[test]
fn openrouter_gets_its_reasoning_details_back_whole() {
    let model = "openrouter/anthropic/claude";
    let text = |text, signature: Value| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let sealed = json!({ "type": "reasoning.encrypted", "index": 1, "data": "opaque" });
    let deltas = [
        json!({ "reasoning": "Look ", "reasoning_details": [text("Look ", Value::Null)] }),
        json!({ "reasoning": "first.", "reasoning_details": [text("first.", "sig".into()), sealed] }),
        json!({ "tool_calls": [chat_call("x", "glob", GLOB)] }),
    ];
    let run = ask(&every_provider(), model, &[], [chat(&deltas, "tool_calls"), says(model, "Done.")]);
    let message = &run.last_request().messages()[2];
    assert_eq!(message["reasoning_details"], json!([text("Look first.", "sig".into()), sealed]));
    assert_eq!(message.get("reasoning"), None);
}

#[test]
fn gemini_gets_its_signature_back_on_the_first_call_however_it_came() {
    let model = "gemini/gemini-3-pro";
    let signature = json!({ "google": { "thought_signature": "sig" } });
    let (first, second) = (chat_call("x", "glob", GLOB), chat_call("y", "glob", GLOB));
    let mut signed = first.clone();
    signed["extra_content"] = signature.clone();
    let alone = json!({ "extra_content": signature });
    let with = |call: &Value| json!({ "tool_calls": [call] });
    for deltas in [
        vec![with(&signed), with(&second)],
        vec![with(&first), with(&alone), with(&second)],
        vec![with(&alone), with(&first), with(&second)],
        vec![with(&first), with(&second), alone.clone()],
    ] {
        let run = ask(&every_provider(), model, &[], [chat(&deltas, "stop"), says(model, "Done.")]);
        assert_eq!(run.last_request().messages()[2]["tool_calls"], json!([signed, second]));
    }
}

#[test]
fn gemini_gets_names_and_schemas_that_it_accepts_and_the_right_tool_runs() {
    let model = "gemini/gemini-3-pro";
    let properties = json!({ "type": { "type": ["array", "null"] }, "list": { "type": "array" } });
    let rig =
        with_tools(every_provider(), json!({ "1pass": { "type": "object", "properties": properties } }), &[]);
    let run = ask(&rig, model, &[], [calls(model, "x", "_1pass", &json!({})), says(model, "Done.")]);
    let request = run.last_request();
    assert_eq!(request.body["tools"][0]["function"]["name"], "_1pass");
    assert_eq!(
        request.body["tools"][0]["function"]["parameters"]["properties"],
        json!({
            "type": { "anyOf": [{ "type": "array", "items": {} }, { "type": "null" }] },
            "list": { "type": "array", "items": {} },
        })
    );
    assert_eq!(request.messages()[2]["tool_calls"][0]["function"]["name"], "_1pass");
    assert_eq!(request.messages()[3]["content"], "1pass");
}

#[test]
fn more_tools_than_a_server_takes_are_refused_before_sending() {
    let tools: Map<_, _> =
        (0..128).map(|number| (format!("t{number}"), json!({ "type": "object" }))).collect();
    let rig = with_tools(every_provider(), tools.into(), &[]);
    let run = ask(&rig, "openai-chat/deepseek-flash", &[], []);
    assert_contains(&run.assert_code(1).stderr, "this server takes 128");
    assert!(run.requests.is_empty());
    request_to(&rig, "vllm/local", &[]);
}

#[test]
fn ollama_is_not_sent_what_it_would_silently_cut() {
    let rig = every_provider();
    let long = "word ".repeat(4_000);
    let run = ask(&rig, "ollama/qwen", &[&long], []);
    assert_contains(&run.assert_code(1).stderr, "OLLAMA_CONTEXT_LENGTH");
    assert_eq!(rig.log().data_of("assistant/attempt")[0]["failure"]["code"], "CONTEXT_OVERFLOW");
    request_to(
        &with_models(rig, json!({ "ollama/*": { "context-window": 32_768 } })),
        "ollama/qwen",
        &[&long],
    );
}
