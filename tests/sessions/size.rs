//! Long sessions: memory follows the surface, and caches are bounded and can be lost.

use std::fs;

use serde_json::{Value, json};

use super::import::frames;
use super::{assert_extends, json_lines, plant, resumed, session};
use crate::support::{Reply, Rig, Script, assert_contains};

/// A session `long`, each of whose messages takes the place of the one before.
fn plant_long(rig: &Rig, messages: usize, text: impl Fn(usize) -> String) -> std::path::PathBuf {
    let header = json!({
        "type": "session", "format": "tenon", "version": 1, "id": "long", "createdAt": 1,
        "cwd": rig.workspace, "agentPreset": "standard",
    });
    let events = (0..messages).map(|seq| {
        let data = json!({ "role": "user", "content": [{ "type": "text", "text": text(seq) }], "source": { "kind": "user" } });
        let op = seq.checked_sub(1).map_or(json!("append"), |last| json!({ "op": "replace", "startSeq": last, "endSeq": last }));
        json!({ "type": "user/message", "seq": seq, "time": seq + 1, "data": data, "surfaceOp": op })
    });
    plant(
        rig,
        "long",
        &frames(&[header].into_iter().chain(events).map(|line| format!("{line}\n")).collect::<Vec<_>>()),
    )
}

#[test]
fn a_log_far_larger_than_memory_resumes() {
    let rig = Rig::new().patch("- id: session\n  budget: { memory-mb: 16 }\n");
    plant_long(&rig, 500, |seq| format!("{seq} {}", "x".repeat(100_000)));
    assert!(resumed(&rig, "long").last_request().user_text().starts_with("499 xxx"));
}

#[test]
fn half_a_million_chunks_are_logged_as_one_message() {
    let frame = |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    let stream = [
        frame(json!({ "type": "message_start", "message": { "usage": { "input_tokens": 1 } } })),
        frame(json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "" } })),
        frame(json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": "x" } })).repeat(500_000),
        frame(json!({ "type": "content_block_stop", "index": 0 })),
        frame(json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } })),
        frame(json!({ "type": "message_stop" })),
    ];
    let rig = Rig::new().patch(
        "- id: session\n  budget: { memory-mb: 16 }\n- id: llm-deepseek\n  budget: { memory-mb: 32 }\n",
    );
    assert_eq!(rig.ask(Script::new().then(Reply::raw(200, &stream.concat())), "go").answer().len(), 500_000);
    assert!(rig.log().text.len() < 520_000 && rig.log().events.len() < 20);
}

#[test]
fn a_checkpoint_stands_for_the_start_of_its_log_and_of_no_other() {
    let rig = Rig::new();
    let path = plant_long(&rig, 300, |seq| format!("{seq} {}", "x".repeat(10_000)));
    let checkpoint = path.with_file_name("checkpoint.zstd");
    let first = resumed(&rig, "long");
    let saved = fs::read(&checkpoint).unwrap();

    // What the checkpoint covers is not read, so damage there shows in `verify` alone.
    let flip = || {
        let mut bytes = fs::read(&path).unwrap();
        bytes[1000] ^= 0xFF;
        fs::write(&path, bytes).unwrap();
    };
    flip();
    let second = resumed(&rig, "long");
    assert_extends(first.last_request(), second.last_request());
    session(&rig, &["verify", "long"]).assert_code(1);
    flip();

    fs::write(&checkpoint, "garbage").unwrap();
    assert_extends(second.last_request(), resumed(&rig, "long").last_request());
    assert_contains(session(&rig, &["verify", "long"]).answer(), "3 request hashes");

    plant_long(&rig, 900, |seq| format!("another {seq}"));
    fs::write(&checkpoint, saved).unwrap();
    assert!(resumed(&rig, "long").last_request().user_text().starts_with("another 899"));
}

#[test]
fn a_full_index_drops_its_oldest_text_and_says_so() {
    let rig = Rig::new().patch("- id: session-index\n  config: { max-mb: 1 }\n");
    plant_long(&rig, 4_000, |seq| format!("word{seq} {}", "filler ".repeat(400)));
    assert_eq!(json_lines(&rig, &["search", "word3999"]).len(), 1);
    let oldest = session(&rig, &["search", "word0"]);
    assert_eq!(oldest.answer(), "");
    assert_contains(&oldest.stderr, "the index is full");
    assert!(fs::metadata(rig.home.join("sessions/index.sqlite")).unwrap().len() < 5 << 20);
}
