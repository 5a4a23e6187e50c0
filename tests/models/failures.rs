//! Which failures are tried again, and what the person is told about the rest.

use serde_json::json;

use super::{blocks, stream, without_delays};
use crate::support::{Model, Reply, Rig, Script, assert_contains};

#[track_caller]
fn check_final(reply: Reply, code: &str, told: &str) {
    let rig = Rig::new();
    let run = rig.ask(Script::new().then(reply), "hello");
    assert_contains(&run.assert_code(1).stderr, told);
    assert_eq!(run.requests.len(), 1);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["error"]["code"], code);
}

#[track_caller]
fn check_retried(reply: Reply, code: &str) -> Rig {
    let rig = without_delays(Rig::new());
    let run = rig.ask(Script::new().then(reply).says("Done."), "hello");
    assert_eq!(run.answer(), "Done.");
    assert_eq!(run.requests[0].text, run.requests[1].text);
    assert_eq!(rig.log().data_of("llm/retry")[0]["failure"]["code"], code);
    rig
}

fn error_event(kind: &str, message: &str) -> Reply {
    stream(&[json!({ "type": "error", "error": { "type": kind, "message": message } })])
}

#[test]
fn a_refused_connection_is_named_and_soon_given_up() {
    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", not_listening.local_addr().unwrap());
    let rig = without_delays(Rig::new().env("DEEPSEEK_BASE_URL", &url));
    let run = rig.ask(Script::new(), "keep this task");
    assert_contains(&run.assert_code(1).stderr, &format!("cannot connect to {url}: connection refused"));
    assert_eq!(rig.log().data_of("assistant/attempt").len(), 3);
    assert_contains(&rig.log().text, "keep this task");
}

#[test]
fn a_bad_key_or_an_empty_account_is_final() {
    check_final(
        Reply::error(401, "no such key"),
        "AUTH",
        "deepseek: HTTP 401: no such key (check the API key)",
    );
    check_final(Reply::error(402, "Insufficient Balance"), "QUOTA", "Insufficient Balance");
    check_final(Reply::raw(429, r#"{"error":{"type":"insufficient_quota"}}"#), "QUOTA", "balance");
}

#[test]
fn a_rate_limit_waits_as_long_as_the_server_asks() {
    let limited = |wait| Reply::error(429, "prompt is too long for this minute").header("retry-after", wait);
    let rig = check_retried(limited("0.05"), "RATE_LIMIT");
    assert_eq!(rig.log().data_of("llm/retry")[0]["delayMs"], 50);
    check_final(limited("3600"), "RATE_LIMIT", "HTTP 429");
    check_final(limited("Fri, 01 Jan 2100 00:00:00 GMT"), "RATE_LIMIT", "HTTP 429");
}

#[test]
fn retries_back_off_and_end_at_the_configured_count() {
    let rig = Rig::new()
        .patch("- id: llm-retry\n  config: { max-retries: 3, initial-delay-ms: 2, max-delay-ms: 5 }\n");
    let run =
        rig.ask((0..4).fold(Script::new(), |script, _| script.then(Reply::error(503, "busy"))), "hello");
    assert_contains(&run.assert_code(1).stderr, "HTTP 503: busy (tried 4 times)");
    let log = rig.log();
    assert_eq!(log.data_of("llm/retry").iter().map(|retry| &retry["delayMs"]).collect::<Vec<_>>(), [2, 4, 5]);
}

#[test]
fn a_cut_stream_is_logged_and_tried_again_without_running_its_calls() {
    let cut = Reply::new().text("Half a thought").call("bash", json!({ "command": "touch ran" })).cut();
    let rig = check_retried(cut, "TRANSPORT");
    assert_eq!(rig.log().data_of("assistant/attempt")[0]["partial"]["content"][0]["text"], "Half a thought");
    assert!(!rig.path("ran").exists());
}

#[test]
fn an_unfinished_garbled_or_empty_reply_is_tried_again() {
    check_retried(stream(&[json!({ "type": "message_start" })]), "STREAM_CLOSED");
    check_retried(Reply::raw(200, "data: {oops\n\n"), "MALFORMED_RESPONSE");
    check_retried(blocks(&[]), "EMPTY_RESPONSE");
}

#[test]
fn a_silent_stream_times_out() {
    let rig = Rig::new().patch("- id: llm-retry\n  disabled: true\n");
    let config = json!({
        "provider": "deepseek", "protocol": "messages", "default-model": "m", "base-url": rig.model.url(),
        "idle-timeout-ms": 50,
    });
    let rig = rig.patch(&format!("- id: llm-deepseek\n  config: {config}\n"));
    let run = rig.ask(Script::new().then(Reply::new().text("Well").hang()), "hello");
    assert_contains(&run.assert_code(1).stderr, "sent nothing for 50ms");
}

#[test]
fn an_error_inside_a_stream_is_judged_like_a_status() {
    check_retried(error_event("overloaded_error", "Overloaded"), "SERVER");
    check_retried(stream(&[json!({ "error": { "message": "timed out" } })]), "SERVER");
    check_final(
        error_event("invalid_request_error", "bad \u{1b}[2J field"),
        "INVALID_REQUEST",
        "bad [2J field",
    );
}

#[test]
fn overflow_is_recognised_in_each_providers_words() {
    for reply in [
        Reply::error(400, "This model's maximum context length is 1048576 tokens"),
        Reply::error(400, "prompt is too long: 250000 tokens"),
        Reply::raw(413, ""),
        Reply::new().text("So").stop_reason("model_context_window_exceeded"),
    ] {
        check_final(reply, "CONTEXT_OVERFLOW", "start a new session");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Model::start();
    check_final(Reply::raw(307, "").header("location", &elsewhere.url()), "REDIRECT", &elsewhere.url());
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn an_interrupt_ends_the_wait_for_a_retry() {
    let rig = Rig::new();
    rig.script(Script::new().then(Reply::error(429, "slow down").header("retry-after", "119")));
    let running = rig.spawn(&["run", "hello"]);
    running.wait_for_stderr("slow down");
    running.signal(rustix::process::Signal::INT);
    assert_eq!(running.finish().assert_code(130).requests.len(), 1);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "aborted");
}
