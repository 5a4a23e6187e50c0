//! Replies that are odd, but that the turn must survive.

use std::collections::BTreeSet;

use serde_json::json;

use super::{blocks, glob_call, stream};
use crate::support::{Reply, Rig, Script, assert_contains};

#[test]
fn a_stream_may_have_a_bom_comments_unknown_events_and_any_line_ending() {
    let body = r#"data:{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"a"}}

: keep-alive

event: novelty
data: {"type":"novelty"}

data: {"type":"content_block_delta","index":0,
data: "delta":{"type":"text_delta","text":"\u00e9語"}}

data: {"type":"message_stop"}

"#;
    for ending in ["\n", "\r\n", "\r"] {
        let reply = Reply::raw(200, &format!("\u{feff}{}", body.replace('\n', ending)));
        assert_eq!(Rig::new().ask(Script::new().then(reply), "hello").answer(), "aé語");
    }
}

#[test]
fn a_reply_of_many_deltas_arrives_whole() {
    let pieces: Vec<_> = (0..50_000).map(|number| format!("語{number}\"")).collect();
    let start = json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text" } });
    let delta = |text| json!({ "type": "content_block_delta", "index": 0, "delta": { "text": text } });
    let events =
        [start].into_iter().chain(pieces.iter().map(delta)).chain([json!({ "type": "message_stop" })]);
    let run = Rig::new().ask(Script::new().then(stream(&events.collect::<Vec<_>>())), "hello");
    assert!(run.answer() == pieces.concat());
}

#[test]
fn usage_is_logged_with_the_reply() {
    let rig = Rig::new();
    rig.ask(Script::new().says("Hi."), "hello").assert_code(0);
    assert_eq!(
        rig.log().data_of("assistant/message")[0]["usage"],
        json!({ "inputTokens": 10, "outputTokens": 5, "cacheReadTokens": 0, "cacheWriteTokens": 0 })
    );
}

#[test]
fn malformed_arguments_are_logged_raw_and_sent_back_as_an_empty_object() {
    let rig = Rig::new();
    let run =
        rig.ask(Script::new().then(Reply::new().raw_call("read", "{\"file_path\": ")).says("Oops."), "go");
    assert_eq!(run.answer(), "Oops.");
    assert!(run.tool_results()[0].is_error);
    assert_eq!(run.last_request().messages()[1]["content"][1]["input"], json!({}));
    assert_eq!(rig.log().data_of("tool/call")[0]["arguments"], "{\"file_path\": ");
}

#[test]
fn empty_repeated_and_unfit_call_ids_become_distinct_also_after_a_resume() {
    let rig = Rig::new();
    let calls = || blocks(&["", "same", "same", "functions.glob:0"].map(glob_call));
    rig.ask(Script::new().then(calls()).says("Done.").then(calls()).says("Done."), "look").assert_code(0);
    let results = rig.run(&["run", "--continue", "more"]).tool_results();
    let ids: BTreeSet<_> = results.iter().map(|result| &result.call_id).collect();
    assert_eq!(ids.len(), 8, "{ids:?}");
    assert!(ids.iter().all(|id| !id.is_empty() && !id.contains(['.', ':'])), "{ids:?}");
}

#[test]
fn a_call_in_a_reply_that_hit_the_output_limit_is_not_run() {
    let rig = Rig::new();
    let reply = Reply::new().call("bash", json!({ "command": "touch ran" })).stop_reason("max_tokens");
    let run = rig.ask(Script::new().then(reply).says("Done."), "go");
    assert_contains(&run.assert_code(1).stderr, "output limit");
    assert!(!rig.path("ran").exists());
    assert_eq!(rig.run(&["run", "--continue", "go on"]).answer(), "Done.");
}
