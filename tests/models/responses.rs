//! The Responses protocol of OpenAI.

use serde_json::{Value, json};

use super::stream;
use super::wire::{
    OPENAI_KEY, ask, call_item, check_final, check_retried, ending_in, every_provider, item_events,
    message_item, reasoning_item, request_to, responses, says, settings, with_models,
};
use crate::support::{Reply, Request, Rig, Script, Terminal, assert_contains};

const MODEL: &str = "openai/gpt-5.6";

fn glob_item(id: &str) -> Value {
    call_item(id, "glob", r#"{"pattern":"*"}"#)
}

/// What the request holds of the model's own words.
fn replayed(request: &Request) -> Vec<Value> {
    let input = request.body["input"].as_array().unwrap().iter();
    input.filter(|item| item["role"] != "user" && item["type"] != "function_call_output").cloned().collect()
}

fn without_id(mut item: Value) -> Value {
    item.as_object_mut().unwrap().remove("id");
    item
}

#[test]
fn an_openai_key_alone_chooses_a_stateless_request_with_flat_tools() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY").env("OPENAI_API_KEY", OPENAI_KEY);
    let run = rig.ask(Script::new().then(says(MODEL, "Hi.")), "hello");
    assert_eq!(run.answer(), "Hi.");
    let request = run.last_request();
    assert_eq!(request.path, "/responses");
    assert_eq!(request.header("authorization"), Some(format!("Bearer {OPENAI_KEY}").as_str()));
    assert_eq!(
        settings(request),
        json!({
            "model": "gpt-5.6", "stream": true, "store": false, "prompt_cache_key": rig.log().id(),
            "reasoning": { "summary": "auto" }, "include": ["reasoning.encrypted_content"],
        })
    );
    assert!(request.body["instructions"].is_string());
    let tool = request.body["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "bash").unwrap();
    assert_eq!([&tool["type"], &tool["name"], &tool["parameters"]["type"]], ["function", "bash", "object"]);
    assert_eq!(tool["strict"], false);
}

#[test]
fn effort_and_cap_are_sent_but_no_reasoning_to_a_model_without_it() {
    let rig = with_models(every_provider(), json!({ "*": { "max-tokens": 900 } }));
    let body = request_to(&rig, MODEL, &["--effort", "off"]).body;
    assert_eq!((&body["reasoning"]["effort"], &body["max_output_tokens"]), (&json!("none"), &json!(900)));
    let body = request_to(&rig, "openai/gpt-4.1", &[]).body;
    assert_eq!((body.get("reasoning"), body.get("include")), (None, None));
}

#[test]
fn done_items_go_back_in_order_with_their_ids_and_phase_and_results_pair_by_call_id() {
    let rig = every_provider();
    let mut remark = message_item("msg_a", "Looking.");
    remark["phase"] = "commentary".into();
    let items = [reasoning_item("rs_a", "Plan."), remark, glob_item("call_a")];
    ask(&rig, MODEL, &[], [responses(&items), says(MODEL, "Done.")]).assert_code(0);
    let request = request_to(&rig, MODEL, &["--continue"]);
    assert_eq!(replayed(&request)[..3], items);
    assert_eq!(request.body["input"][4]["call_id"], "call_a");
    assert_eq!(rig.log().data_of("assistant/message")[0]["message"]["content"][0]["text"], "Plan.");
}

#[test]
fn reasoning_needs_its_next_item_and_an_id_needs_its_reasoning() {
    let replay_of = |items: &[Value]| {
        replayed(ask(&every_provider(), MODEL, &[], [responses(items), says(MODEL, "Done.")]).last_request())
    };
    let led = [reasoning_item("rs_a", ""), glob_item("a")];
    assert_eq!(replay_of(&[&led[..], &[reasoning_item("rs_b", "Trailing.")]].concat()), led);
    let unsealed = json!({ "type": "reasoning", "id": "rs_a", "summary": [] });
    assert_eq!(replay_of(&[unsealed, glob_item("a")]), [without_id(glob_item("a"))]);
}

#[test]
fn another_model_or_a_refusal_of_the_reasoning_leaves_it_out_with_the_ids() {
    let first = || responses(&[reasoning_item("rs_a", "Plan."), glob_item("a")]);
    let rig = every_provider();
    ask(&rig, MODEL, &[], [first(), says(MODEL, "Done.")]).assert_code(0);
    assert_eq!(
        replayed(&request_to(&rig, "openai/gpt-6-sol", &["--continue"]))[0],
        without_id(glob_item("a"))
    );

    let refusal = Reply::error(400, "The encrypted content for item rs_a could not be verified.");
    let run = ask(&rig, MODEL, &[], [first(), refusal, says(MODEL, "Done.")]);
    assert_eq!(replayed(run.assert_code(0).last_request()), [without_id(glob_item("a"))]);
}

#[test]
fn deltas_show_as_they_come_and_unknown_events_and_items_are_skipped() {
    let rig = every_provider();
    let mut events = item_events(&[json!({ "type": "web_search_call" })]);
    events.extend([
        json!({ "type": "response.queued" }),
        json!({ "type": "response.novelty.delta", "delta": { "shape": 1 }, "item": 7 }),
        json!({ "type": "response.output_item.added", "output_index": 1, "item": { "type": "message" } }),
        json!({ "type": "response.output_text.delta", "output_index": 1, "delta": "Half a thought" }),
    ]);
    rig.script(Script::new().then(stream(&events).hang()));
    Terminal::start(&rig, &["--model", MODEL]).expect("tenon> ").press("go\n").expect("Half a thought");
}

#[test]
fn items_with_no_index_are_told_apart_by_their_ids_as_llama_cpp_sends_them() {
    let call = without_id(glob_item("a"));
    let reply = stream(&[
        json!({ "type": "response.output_item.added", "item": { "type": "message", "id": "msg_a" } }),
        json!({ "type": "response.output_text.delta", "item_id": "msg_a", "delta": "OK." }),
        json!({ "type": "response.output_item.added", "item": { "type": "function_call", "call_id": "a" } }),
        json!({ "type": "response.function_call_arguments.delta", "item_id": "a", "delta": "{" }),
        json!({ "type": "response.output_item.done", "item": message_item("msg_a", "OK.") }),
        json!({ "type": "response.output_item.done", "item": call }),
        json!({ "type": "response.completed", "response": {} }),
    ]);
    let run = ask(&every_provider(), MODEL, &[], [reply, says(MODEL, "Done.")]);
    let text = json!({ "type": "message", "role": "assistant", "content": "OK." });
    assert_eq!(replayed(run.assert_code(0).last_request()), [text, call]);
}

#[test]
fn usage_counts_the_cache_apart() {
    let rig = every_provider();
    let details = json!({ "cached_tokens": 60, "cache_write_tokens": 30 });
    let usage = json!({ "input_tokens": 100, "output_tokens": 7, "input_tokens_details": details });
    let response = json!({ "usage": usage, "output": [message_item("m", "Only here.")] });
    let run = ask(
        &rig,
        MODEL,
        &[],
        [ending_in(&[], json!({ "type": "response.completed", "response": response }))],
    );
    assert_eq!(run.answer(), "Only here.");
    assert_eq!(
        rig.log().data_of("assistant/message")[0]["usage"],
        json!({ "inputTokens": 10, "outputTokens": 7, "cacheReadTokens": 60, "cacheWriteTokens": 30 })
    );
}

#[test]
fn each_ending_is_told_apart() {
    let touch = [call_item("a", "bash", r#"{"command":"touch ran"}"#)];
    let incomplete = |reason| {
        let response = json!({ "status": "incomplete", "incomplete_details": { "reason": reason } });
        ending_in(&touch, json!({ "type": "response.incomplete", "response": response }))
    };
    let failed = |code| {
        ending_in(
            &touch,
            json!({ "type": "response.failed", "response": { "error": { "code": code, "message": "why" } } }),
        )
    };
    let rig = every_provider();
    assert_contains(
        &ask(&rig, MODEL, &[], [incomplete("max_output_tokens")]).assert_code(1).stderr,
        "output limit",
    );
    assert!(!rig.path("ran").exists());
    check_final(MODEL, incomplete("content_filter"), "REFUSAL", "declined");
    check_retried(MODEL, incomplete("something_new"), "SERVER");
    check_retried(MODEL, failed("server_error"), "SERVER");
    check_final(MODEL, failed("invalid_prompt"), "INVALID_REQUEST", "why");
    check_final(MODEL, failed("context_length_exceeded"), "CONTEXT_OVERFLOW", "why");
    check_retried(MODEL, stream(&[json!({ "type": "error", "code": "rate_limit_exceeded" })]), "RATE_LIMIT");
    check_final(
        MODEL,
        stream(&[json!({ "type": "error", "error": { "type": "insufficient_quota" } })]),
        "QUOTA",
        "balance",
    );
    check_retried(MODEL, stream(&item_events(&touch)), "STREAM_CLOSED");
    let refusal = json!({ "type": "message", "content": [{ "type": "refusal", "refusal": "No." }] });
    check_final(MODEL, responses(&[refusal]), "REFUSAL", "declined");
}
