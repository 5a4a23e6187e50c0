//! What the Messages protocol asks beyond a plain turn: thinking, the cache and odd endings.

use serde_json::{Value, json};

use super::wire::{ask, chat, check_retried, every_provider, request_to, says, with_models, with_tools};
use super::{blocks, glob_call, stream};
use crate::support::{Reply, Request};

const CLAUDE: &str = "anthropic/claude-opus-5-6";
const DEEPSEEK: &str = "deepseek/deepseek-flash";

fn thinking(request: &Request) -> Value {
    json!([request.body["thinking"]["type"], request.body["output_config"]["effort"]])
}

#[test]
fn effort_becomes_the_nearest_level_that_the_provider_has() {
    let rig = every_provider();
    for (model, effort, expected) in [
        (DEEPSEEK, "off", json!(["disabled", null])),
        (DEEPSEEK, "minimal", json!(["enabled", "low"])),
        (DEEPSEEK, "medium", json!(["enabled", "high"])),
        (DEEPSEEK, "xhigh", json!(["enabled", "high"])),
        (DEEPSEEK, "ultra", json!(["enabled", "max"])),
        (CLAUDE, "off", json!([null, "low"])),
        (CLAUDE, "minimal", json!(["adaptive", "low"])),
        (CLAUDE, "XHigh", json!(["adaptive", "xhigh"])),
    ] {
        assert_eq!(thinking(&request_to(&rig, model, &["--effort", effort])), expected, "{model} {effort}");
    }
}

#[test]
fn older_claude_models_get_a_budget_of_at_least_1024_and_below_the_cap() {
    let caps = json!({ "*-4-5-small": { "max-tokens": 2_000 }, "*-4-5-tiny": { "max-tokens": 1_000 } });
    let rig = with_models(every_provider(), caps);
    let budget = |model: &str, effort| {
        let request = request_to(&rig, &format!("anthropic/claude-{model}"), &["--effort", effort]);
        assert_eq!(request.body.get("output_config"), None);
        request.body["thinking"].clone()
    };
    assert_eq!(budget("opus-4-5", "low"), json!({ "type": "enabled", "budget_tokens": 4_096 }));
    assert_eq!(budget("opus-4-5-small", "max"), json!({ "type": "enabled", "budget_tokens": 1_500 }));
    assert_eq!(budget("opus-4-5-tiny", "max"), Value::Null);
}

#[test]
fn breakpoints_cover_the_prompt_and_the_end_and_bridge_a_long_step() {
    let many = || blocks(&(0..12).map(|number| glob_call(&format!("c{number}"))).collect::<Vec<_>>());
    let breakpoints = |request: &Request| request.text.matches("cache_control").count();
    let run =
        ask(&every_provider(), CLAUDE, &[], [many(), blocks(&[glob_call("last")]), says(CLAUDE, "Done.")]);
    assert_eq!(run.requests.iter().map(breakpoints).collect::<Vec<_>>(), [2, 3, 2]);
    let (long, mark) = (&run.requests[1], json!({ "type": "ephemeral" }));
    for marked in [&long.body, &long.body["system"][0], &long.messages()[1]["content"][0]] {
        assert_eq!(marked["cache_control"], mark);
    }
    let run = ask(&every_provider(), DEEPSEEK, &[], [many(), says(DEEPSEEK, "Done.")]);
    assert_eq!(breakpoints(run.last_request()), 0);
}

#[test]
fn blank_text_and_replies_of_thinking_alone_are_never_sent() {
    let rig = every_provider();
    let blank = json!({ "type": "text", "text": " \n" });
    let musing = json!({ "type": "thinking", "thinking": "Hm.", "signature": "sig" });
    ask(&rig, CLAUDE, &[], [blocks(&[blank, glob_call("a")]), blocks(&[musing])]);
    let request = request_to(&rig, CLAUDE, &["--continue"]);
    assert_eq!(request.messages()[1]["content"], json!([glob_call("a")]));
    let kinds = request.messages()[2]["content"].as_array().unwrap().iter().map(|block| &block["type"]);
    assert_eq!(kinds.collect::<Vec<_>>(), ["tool_result", "text"]);
    assert_eq!(request.messages().len(), 3);
}

#[test]
fn an_error_result_says_so_in_text_and_is_neither_empty_nor_an_image() {
    let rig = with_tools(every_provider(), json!({ "probe": { "type": "object" } }), &[]);
    let calls =
        Reply::new().call("probe", json!({ "fail": "no luck" })).call("probe", json!({ "fail": " " }));
    let run = ask(&rig, CLAUDE, &[], [calls, says(CLAUDE, "Done.")]);
    assert_eq!(run.tool_texts(), ["Error: no luck", "Error:  "]);
    assert!(!run.last_request().text.contains("image/png"));
}

#[test]
fn a_reply_that_the_server_paused_or_disowned_is_asked_for_again() {
    for reason in ["pause_turn", "schema_enforcement_failed", "insufficient_system_resource"] {
        check_retried(CLAUDE, Reply::new().call("glob", json!({})).stop_reason(reason), "SERVER");
    }
}

#[test]
fn a_call_that_deepseek_leaks_as_text_is_asked_for_again_but_talk_of_it_is_not() {
    let leak = "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"glob\">\n</｜DSML｜invoke>\n</｜DSML｜function_calls>";
    check_retried(DEEPSEEK, Reply::new().text(leak), "MALFORMED_RESPONSE");
    check_retried(
        "openai-chat/deepseek-flash",
        chat(&[json!({ "content": leak })], "stop"),
        "MALFORMED_RESPONSE",
    );
    let talk = "A call starts with <｜DSML｜invoke> there.";
    assert_eq!(ask(&every_provider(), DEEPSEEK, &[], [says(DEEPSEEK, talk)]).answer(), talk);
}

#[test]
fn usage_is_cumulative_and_pings_and_citations_are_passed_over() {
    let rig = every_provider();
    let usage = json!({ "input_tokens": 3, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 9, "output_tokens": 1 });
    let reply = stream(&[
        json!({ "type": "message_start", "message": { "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "Hi." } }),
        json!({ "type": "ping" }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "citations_delta", "citation": {} } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "stop_sequence" }, "usage": { "output_tokens": 7 } }),
        json!({ "type": "message_stop" }),
    ]);
    assert_eq!(ask(&rig, CLAUDE, &[], [reply]).answer(), "Hi.");
    assert_eq!(
        rig.log().data_of("assistant/message")[0]["usage"],
        json!({ "inputTokens": 3, "outputTokens": 7, "cacheReadTokens": 80, "cacheWriteTokens": 9 })
    );
}

#[test]
fn the_cap_shrinks_to_the_room_that_the_prompt_leaves() {
    let counted = |tokens: u64| {
        stream(&[
            json!({ "type": "message_start", "message": { "usage": { "input_tokens": tokens } } }),
            json!({ "type": "content_block_start", "index": 0, "content_block": glob_call("a") }),
            json!({ "type": "message_stop" }),
        ])
    };
    let run =
        ask(&every_provider(), DEEPSEEK, &[], [counted(100_000), counted(800_000), says(DEEPSEEK, "Done.")]);
    let caps: Vec<_> =
        run.requests.iter().map(|request| request.body["max_tokens"].as_u64().unwrap()).collect();
    assert_eq!(caps[..2], [256_000, 256_000]);
    assert!((248_000..248_576).contains(&caps[2]), "{caps:?}");
}
