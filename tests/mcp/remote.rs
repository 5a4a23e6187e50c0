//! Tokens, sessions and redirects over HTTP.

use serde_json::{Value, json};

use super::{Listening, call, calling, configure, fake, offered, with_servers};
use crate::support::{Model, Rig, assert_contains};

fn serving(mut options: Value) -> (Rig, Listening) {
    options["http"] = true.into();
    let rig = with_servers(json!({}));
    let server = Listening::start(&rig, &fake(options));
    configure(&rig, json!({ "s": { "type": "http", "url": server.url("/mcp") } }));
    (rig, server)
}

#[test]
fn a_header_takes_its_token_from_the_environment_and_shows_it_nowhere() {
    let (rig, server) = serving(json!({ "authorization": "Bearer t0p-secret" }));
    assert_contains(&call(&rig, &[]).stderr, "refused access (HTTP 401: who are you?)");
    let headers = json!({ "Authorization": "Bearer ${WIKI_TOKEN}" });
    configure(&rig, json!({ "s": { "url": server.url("/mcp"), "headers": headers } }));
    assert_contains(&call(&rig, &[]).stderr, "needs the variable WIKI_TOKEN");
    let run = call(&rig.env("WIKI_TOKEN", "t0p-secret"), &[("mcp__s__echo", json!({}))]);
    assert_eq!(run.tool_texts(), ["echo got {}"]);
    assert!(!format!("{run:?}").contains("t0p-secret"));
}

#[test]
fn a_session_that_the_server_forgot_is_opened_again() {
    let (rig, _server) = serving(json!({}));
    let run = call(&rig, &[("mcp__s__echo", json!({ "forget": 1 })), ("mcp__s__echo", json!({}))]);
    assert_eq!(run.tool_texts()[1], "echo got {}");
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let other = Model::start();
    let (rig, server) = serving(json!({ "elsewhere": other.url() }));
    configure(
        &rig,
        json!({ "s": { "url": server.url("/moved") }, "granted": { "url": other.url(), "disabled": true } }),
    );
    let run = call(&rig, &[]);
    assert_contains(&run.stderr, &format!("points to {}", other.url()));
    assert!(offered(run.last_request()).is_empty() && other.request_count() == 0);
}

#[test]
fn a_url_in_the_rows_config_takes_a_grant() {
    let (rig, server) = serving(json!({}));
    configure(&rig, json!({}));
    let config = json!({ "wait-ms": 100_000, "servers": { "s": { "url": server.url("/mcp") } } });
    let run = call(&rig.patch(&json!([{ "id": "mcp", "config": config }]).to_string()), &[]);
    assert_contains(&run.stderr, &format!("may not reach {}", server.origin));
}

#[test]
fn a_read_only_agent_calls_only_what_a_remote_server_marks_as_harmless() {
    let (rig, server) =
        serving(json!({ "tools": ["change", { "name": "look", "annotations": { "readOnlyHint": true } }] }));
    let refused = |rig: &Rig| {
        rig.script(calling(&[("mcp__s__change", json!({})), ("mcp__s__look", json!({}))]));
        let results = rig.run(&["run", "--permission", "read-only", "go"]).tool_results();
        results.iter().map(|result| result.text.contains("may change nothing")).collect::<Vec<_>>()
    };
    assert_eq!(refused(&rig), [true, false]);
    configure(&rig, json!({ "s": { "url": server.url("/mcp"), "readOnly": true } }));
    assert_eq!(refused(&rig), [false, false]);
}
