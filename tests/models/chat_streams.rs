//! One decoder for the many ways in which servers stream Chat Completions.

use serde_json::{Value, json};

use super::wire::{
    ask, chat, chat_call, check_final, check_retried, chunk, data, every_provider, finish, says, until_done,
};
use crate::support::{Reply, assert_contains};

const MODEL: &str = "openai-chat/local";
const A: &str = r#"{"pattern":"a"}"#;
const B: &str = r#"{"pattern":"b"}"#;

/// Streams one fragment a chunk, with a wrong finish reason, and expects these calls of `glob` to run.
#[track_caller]
fn check_calls(fragments: &[Value], expected: &[(&str, &str)]) {
    let rig = every_provider();
    let deltas: Vec<_> = fragments.iter().map(|fragment| json!({ "tool_calls": [fragment] })).collect();
    let run = ask(&rig, MODEL, &[], [chat(&deltas, "stop"), says(MODEL, "Done.")]);
    assert_eq!(run.answer(), "Done.");
    let expected: Vec<_> = expected.iter().map(|(id, arguments)| chat_call(id, "glob", arguments)).collect();
    assert_eq!(run.last_request().messages()[2]["tool_calls"], json!(expected));
}

fn piece(index: Option<u32>, id: Value, name: Value, arguments: &str) -> Value {
    json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } })
}

fn opening(index: Option<u32>, id: &str, arguments: &str) -> Value {
    piece(index, id.into(), "glob".into(), arguments)
}

fn more(index: Option<u32>, arguments: &str) -> Value {
    piece(index, Value::Null, Value::Null, arguments)
}

#[test]
fn fragments_join_by_index_even_when_interleaved() {
    let (first, second) = (Some(0), Some(1));
    let fragments =
        [opening(first, "x", ""), opening(second, "y", &B[..4]), more(first, A), more(second, &B[4..])];
    check_calls(&fragments, &[("x", A), ("y", B)]);
}

#[test]
fn a_repeated_index_with_a_new_id_and_name_is_a_new_call() {
    check_calls(&[opening(Some(0), "x", A), opening(Some(0), "y", B)], &[("x", A), ("y", B)]);
    let renumbered = piece(Some(0), "y".into(), Value::Null, &A[4..]);
    check_calls(&[opening(Some(0), "x", &A[..4]), renumbered], &[("x", A)]);
}

#[test]
fn with_no_index_an_id_finds_its_call_and_the_rest_extends_the_last() {
    let by_id = piece(None, "x".into(), Value::Null, &A[4..]);
    let fragments = [opening(None, "x", &A[..4]), opening(None, "y", &B[..4]), more(None, &B[4..]), by_id];
    check_calls(&fragments, &[("x", A), ("y", B)]);
}

#[test]
fn a_repeated_or_empty_id_or_name_never_changes_the_first() {
    let blank = piece(Some(0), "".into(), "".into(), &A[8..]);
    check_calls(&[opening(Some(0), "x", &A[..4]), opening(Some(0), "x", &A[4..8]), blank], &[("x", A)]);
}

#[test]
fn whole_calls_with_no_id_stay_apart_and_are_given_ids() {
    check_calls(&[opening(None, "", A), opening(None, "", B)], &[("call_1", A), ("call_2", B)]);
}

#[test]
fn arguments_may_be_an_object_empty_or_malformed() {
    let object =
        json!({ "index": 0, "id": "x", "function": { "name": "glob", "arguments": { "pattern": "a" } } });
    let fragments = [object, opening(Some(1), "y", ""), opening(Some(2), "z", "{\"pat")];
    check_calls(&fragments, &[("x", A), ("y", "{}"), ("z", "{}")]);
}

#[test]
fn a_call_cut_by_the_output_limit_or_a_filter_is_not_run() {
    for (reason, told) in [("length", "output limit"), ("content_filter", "declined")] {
        let rig = every_provider();
        let call = json!({ "tool_calls": [chat_call("x", "bash", r#"{"command":"touch ran"}"#)] });
        assert_contains(&ask(&rig, MODEL, &[], [chat(&[call], reason)]).assert_code(1).stderr, told);
        assert!(!rig.path("ran").exists());
    }
    check_final(MODEL, chat(&[json!({ "refusal": "No." })], "stop"), "REFUSAL", "declined");
}

#[test]
fn usage_is_found_wherever_it_comes_and_the_last_wins() {
    let usage_of = |chunks: &[Value]| {
        let rig = every_provider();
        let all = [&[chunk(&json!({ "content": "Hi." })), finish("stop")], chunks].concat();
        assert_eq!(ask(&rig, MODEL, &[], [until_done(&all)]).answer(), "Hi.");
        rig.log().data_of("assistant/message")[0]["usage"].clone()
    };
    let early = json!({ "prompt_tokens": 1, "completion_tokens": 1 });
    let openai = json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": { "cached_tokens": 60 } });
    let deepseek = json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_cache_hit_tokens": 60 });
    let expected =
        json!({ "inputTokens": 40, "outputTokens": 7, "cacheReadTokens": 60, "cacheWriteTokens": 0 });
    assert_eq!(usage_of(&[json!({ "usage": early }), json!({ "choices": [], "usage": openai })]), expected);
    assert_eq!(
        usage_of(&[json!({ "choices": [{ "usage": deepseek }] }), json!({ "usage": null })]),
        expected
    );
    assert_eq!(usage_of(&[]), Value::Null);
}

#[test]
fn reasoning_is_the_first_filled_field_and_goes_back_under_that_name() {
    for (delta, field) in [
        (json!({ "reasoning_content": "Hm.", "reasoning": "Hm." }), "reasoning_content"),
        (json!({ "reasoning_content": "", "reasoning": "Hm.", "content": null }), "reasoning"),
        (json!({ "reasoning": null, "reasoning_text": "Hm." }), "reasoning_text"),
    ] {
        let call = chat_call("x", "glob", A);
        let first = chat(&[delta.clone(), delta, json!({ "tool_calls": [call] })], "tool_calls");
        let run = ask(&every_provider(), MODEL, &[], [first, says(MODEL, "Done.")]);
        let expected = json!({ "role": "assistant", "content": "", field: "Hm.Hm.", "tool_calls": [call] });
        assert_eq!(run.last_request().messages()[2], expected);
    }
}

#[test]
fn a_finish_reason_or_done_alone_ends_a_reply_but_silence_does_not() {
    let text = chunk(&json!({ "content": "Hi." }));
    for body in [
        data(&[text.clone(), finish("stop")]),
        data(&[text.clone(), finish("a_new_reason")]).trim_end().to_owned() + "\n",
        format!(": keep-alive\n\n{}data: [DONE]\n\n", data(std::slice::from_ref(&text))),
    ] {
        assert_eq!(ask(&every_provider(), MODEL, &[], [Reply::raw(200, &body)]).answer(), "Hi.");
    }
    check_retried(MODEL, Reply::raw(200, &data(&[text])), "STREAM_CLOSED");
    check_retried(MODEL, chat(&[], "stop"), "EMPTY_RESPONSE");
}

#[test]
fn an_error_inside_a_stream_is_judged_like_a_status_in_each_servers_shape() {
    let after_text = |error: Value| until_done(&[chunk(&json!({ "content": "So" })), error]);
    let upstream = |code| json!({ "error": { "code": code, "message": "Provider error", "metadata": { "raw": "bad field" } } });
    check_retried(MODEL, after_text(upstream(502)), "SERVER");
    check_retried(MODEL, after_text(upstream(429)), "RATE_LIMIT");
    check_final(MODEL, after_text(upstream(400)), "INVALID_REQUEST", "Provider error bad field");
    check_final(MODEL, after_text(json!([upstream(401)])), "AUTH", "Provider error");
    check_final(
        MODEL,
        after_text(json!({ "object": "error", "message": "no", "code": 404 })),
        "INVALID_REQUEST",
        "no",
    );
    let own_field = Reply::raw(200, "error: {\"code\":400,\"message\":\"bad grammar\"}\n\n");
    check_final(MODEL, own_field, "INVALID_REQUEST", "bad grammar");
    for reason in ["error", "insufficient_system_resource"] {
        check_retried(MODEL, chat(&[json!({ "content": "So" })], reason), "SERVER");
    }
}

#[test]
fn a_reply_over_the_limit_is_refused_by_name() {
    let megabyte = json!({ "content": "x".repeat(1 << 20) });
    check_final(MODEL, chat(&vec![megabyte; 5], "stop"), "REPLY_TOO_LARGE", "4 MB");
    let call = |index: u32| json!({ "tool_calls": [{ "index": index, "id": format!("c{index}"), "function": { "name": "glob", "arguments": "{}" } }] });
    let calls: Vec<_> = (0..1001).map(call).collect();
    check_final(MODEL, chat(&calls, "tool_calls"), "REPLY_TOO_LARGE", "1000 tool calls");
}
