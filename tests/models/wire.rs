//! Each provider as the scripted server plays it.

use serde_json::{Value, json};

use super::{ANTHROPIC_KEY, without_delays};
use crate::support::{Reply, Request, Rig, Run, Script, fixture};

pub const OPENAI_KEY: &str = "sk-openai-scripted-93ad";

/// Every built-in provider is enabled, has a key and is served by the rig's model.
pub fn every_provider() -> Rig {
    let mut rig =
        without_delays(Rig::new()).env("ANTHROPIC_API_KEY", ANTHROPIC_KEY).env("OPENAI_API_KEY", OPENAI_KEY);
    let url = rig.model.url();
    for name in ["OPENROUTER", "GEMINI", "OLLAMA", "VLLM", "LLAMA"] {
        rig = rig
            .env(&format!("{name}_BASE_URL"), &url)
            .env(&format!("{name}_API_KEY"), format!("key-of-{name}"));
    }
    let rows = ["openrouter", "gemini", "ollama", "vllm", "llama-cpp"];
    rig.patch(&json!(rows.map(|name| json!({ "id": format!("llm-{name}"), "disabled": false }))).to_string())
}

/// `tools` maps names to schemas.
pub fn with_tools(rig: Rig, tools: Value, http: &[String]) -> Rig {
    let row =
        json!({ "id": "probe", "name": fixture("probe-wire"), "config": tools, "grants": { "http": http } });
    rig.patch(&json!([{ "insert": [row] }]).to_string())
}

pub fn with_models(rig: Rig, models: Value) -> Rig {
    rig.patch(&json!([{ "id": "llm", "config": { "models": models } }]).to_string())
}

#[track_caller]
pub fn ask<const N: usize>(rig: &Rig, model: &str, flags: &[&str], replies: [Reply; N]) -> Run {
    let script = replies.into_iter().fold(Script::new(), Script::then);
    rig.script(script).run(&[&["run", "--model", model], flags, &["go"]].concat())
}

/// The request of a turn in which the model only answers.
#[track_caller]
pub fn request_to(rig: &Rig, model: &str, flags: &[&str]) -> Request {
    let run = ask(rig, model, flags, [says(model, "Done.")]);
    assert_eq!(run.answer(), "Done.");
    run.last_request().clone()
}

/// In the protocol of `model`'s provider.
pub fn says(model: &str, text: &str) -> Reply {
    match model.split('/').next() {
        Some("deepseek" | "anthropic") => Reply::new().text(text),
        Some("openai") => responses(&[message_item("msg_1", text)]),
        _ => chat(&[json!({ "content": text })], "stop"),
    }
}

pub fn calls(model: &str, id: &str, name: &str, arguments: &Value) -> Reply {
    match model.split('/').next() {
        Some("deepseek" | "anthropic") => {
            super::blocks(&[json!({ "type": "tool_use", "id": id, "name": name, "input": arguments })])
        }
        Some("openai") => responses(&[call_item(id, name, &arguments.to_string())]),
        _ => chat(&[json!({ "tool_calls": [chat_call(id, name, &arguments.to_string())] })], "tool_calls"),
    }
}

pub fn data(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

pub fn chunk(delta: &Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] })
}

pub fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}

pub fn until_done(chunks: &[Value]) -> Reply {
    Reply::raw(200, &(data(chunks) + "data: [DONE]\n\n"))
}

pub fn chat(deltas: &[Value], reason: &str) -> Reply {
    until_done(&deltas.iter().map(chunk).chain([finish(reason)]).collect::<Vec<_>>())
}

pub fn chat_call(id: &str, name: &str, arguments: &str) -> Value {
    json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
}

pub fn item_events(items: &[Value]) -> Vec<Value> {
    let events = |(index, item): (usize, &Value)| {
        [
            json!({ "type": "response.output_item.added", "output_index": index, "item": { "type": item["type"] } }),
            json!({ "type": "response.output_item.done", "output_index": index, "item": item }),
        ]
    };
    items.iter().enumerate().flat_map(events).collect()
}

pub fn responses(items: &[Value]) -> Reply {
    ending_in(items, json!({ "type": "response.completed", "response": { "status": "completed" } }))
}

pub fn ending_in(items: &[Value], last: Value) -> Reply {
    Reply::raw(200, &(data(&item_events(items)) + &data(&[last])))
}

pub fn message_item(id: &str, text: &str) -> Value {
    json!({
        "type": "message", "id": id, "role": "assistant", "status": "completed",
        "content": [{ "type": "output_text", "text": text, "annotations": [] }],
    })
}

pub fn call_item(id: &str, name: &str, arguments: &str) -> Value {
    json!({ "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": arguments })
}

pub fn reasoning_item(id: &str, summary: &str) -> Value {
    json!({
        "type": "reasoning", "id": id, "encrypted_content": format!("sealed-{id}"),
        "summary": [{ "type": "summary_text", "text": summary }],
    })
}

/// The body without the tools and the conversation.
pub fn settings(request: &Request) -> Value {
    let mut body = request.body.clone();
    let bulk = ["system", "instructions", "tools", "messages", "input"];
    body.as_object_mut().unwrap().retain(|key, _| !bulk.contains(&key.as_str()));
    body
}

/// `model` fails with `reply`, which is not tried again.
#[track_caller]
pub fn check_final(model: &str, reply: Reply, code: &str, told: &str) {
    let rig = every_provider();
    let run = ask(&rig, model, &[], [reply]);
    crate::support::assert_contains(&run.assert_code(1).stderr, told);
    assert_eq!(run.requests.len(), 1);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["error"]["code"], code, "{}", run.stderr);
}

/// Returns the data of the `llm/retry` event.
#[track_caller]
pub fn check_retried(model: &str, reply: Reply, code: &str) -> Value {
    let rig = every_provider();
    let run = ask(&rig, model, &[], [reply, says(model, "Done.")]);
    assert_eq!(run.answer(), "Done.");
    assert_eq!(run.requests[0].text, run.requests[1].text);
    let retry = rig.log().data_of("llm/retry")[0].clone();
    assert_eq!(retry["failure"]["code"], code);
    retry
}
