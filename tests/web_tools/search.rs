//! `web_search`, and the wire format of each provider.

use serde_json::{Value, json};

use super::site::{Page, Site};
use crate::support::{Reply, Rig, Script, assert_contains};

fn searching(queries: &[&str]) -> Script {
    Script::new().calls("web_search", json!({ "queries": queries }))
}

fn message(content: Value) -> Reply {
    Reply::raw(200, &json!({ "type": "message", "role": "assistant", "content": content }).to_string())
}

fn with_exa(site: &Site) -> Rig {
    Rig::new().env("EXA_API_KEY", "exa-key-123").patch(&format!(
        "- id: web-search
  config: {{ providers: [{{ protocol: exa, base-url: '{0}' }}] }}
  grants:
    provide: [tenon:agent/web-search]
    import: [tenon:agent/session-reader, tenon:agent/llm-address]
    http: [{{ origin: '{0}', secret: EXA_API_KEY, header: x-api-key }}]",
        site.url("")
    ))
}

#[test]
fn the_models_own_provider_searches_and_only_its_results_are_passed_on() {
    let result = |url: &str, title: &str, age: Value| json!({ "type": "web_search_result", "url": url, "title": title, "encrypted_content": "Eq", "page_age": age });
    let citation = json!({ "type": "web_search_result_location", "url": "https://b.test/", "cited_text": "Cited\nwords." });
    let found = [
        result("https://a.test/", "First", "April 30, 2026".into()),
        result("https://b.test/", "Second", Value::Null),
        result("https://a.test/", "Again", Value::Null),
    ];
    let answer = message(json!([
        { "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": { "query": "wasm" } },
        { "type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": found },
        { "type": "text", "text": "Made-up prose.", "citations": [citation] },
    ]));
    let rig = Rig::new();
    let run = rig.ask(searching(&["wasm \"gc\""]).then(answer).says("Done."), "private task");
    let expected = "Results for \"wasm \\\"gc\\\"\":\n- [First](https://a.test/) April 30, 2026\n- [Second](https://b.test/)\n  Cited words.";
    assert_eq!(run.tool_texts(), [expected]);

    let request = &rig.model.requests()[1];
    assert_eq!((request.path.as_str(), request.header("x-api-key")), ("/v1/messages", Some(Rig::API_KEY)));
    assert_eq!(request.body["tools"][0]["type"], "web_search_20250305");
    assert!(request.user_text().ends_with("wasm \"gc\"") && !request.text.contains("private task"));
}

#[test]
fn a_search_that_fails_says_why() {
    let limited = json!({ "type": "web_search_tool_result_error", "error_code": "too_many_requests" });
    let answers = [
        message(json!([{ "type": "web_search_tool_result", "content": limited }])),
        message(json!([{ "type": "text", "text": "From memory: https://made-up.test" }])),
        Reply::error(401, &format!("bad key {}", Rig::API_KEY)),
    ];
    let script = answers.into_iter().enumerate().fold(searching(&[]), |script, (number, answer)| {
        script.calls("web_search", json!({ "queries": [number.to_string()] })).then(answer)
    });
    let texts = Rig::new().ask(script.says("Done."), "go").tool_texts();
    let reasons =
        ["give 1 to 4 queries", "(too_many_requests)", "made no search", "status 401: bad key [secret]"];
    assert_eq!(texts.len(), reasons.len());
    texts.iter().zip(reasons).for_each(|(text, reason)| assert_contains(text, reason));
}

#[test]
fn no_query_goes_to_another_provider_than_the_models() {
    let deepseek = Site::serving([("/v1/messages", Page::html(""))]);
    let rig =
        Rig::new().env("DEEPSEEK_BASE_URL", deepseek.url("")).env("ANTHROPIC_API_KEY", "sk-anthropic-1");
    let answer = message(json!([{ "type": "web_search_tool_result", "content": [] }]));
    rig.script(searching(&["wasm"]).then(answer).says("Done."));
    let run = rig.run(&["run", "--model", "anthropic/claude-sonnet-5-6", "go"]);
    assert_contains(&run.tool_texts()[0], "Nothing was found.");
    assert_eq!(rig.model.requests()[1].header("x-api-key"), Some("sk-anthropic-1"));
    assert_eq!(deepseek.paths(), [""; 0]);
}

#[test]
fn no_query_or_key_goes_to_the_vendor_of_a_model_that_is_reached_through_a_gateway() {
    let vendor = Site::serving([("/v1/messages", Page::html(""))]);
    let moved = "- id: llm-deepseek\n  ";
    let replaced =
        "- { id: llm-deepseek, disabled: true }\n- insert:\n  - id: gateway\n    name: llm-http\n    ";
    for (start, listens) in [(moved, ""), (moved, ", tenon:agent/llm-address"), (replaced, "")] {
        let rig = Rig::new().env("DEEPSEEK_BASE_URL", vendor.url(""));
        let (url, indent) = (rig.model.url(), start.rsplit('\n').next().unwrap());
        let patch = format!(
            "{start}config: {{ provider: deepseek, protocol: messages, base-url: '{url}', default-model: m }}
{indent}grants:
      provide: [tenon:agent/llm-adapter]
      listen: [tenon:agent/agent-disposed{listens}]
      import: [tenon:agent/llm-registry, tenon:agent/session-reader, tenon:agent/assistant-stream]
      http: [{{ origin: '{url}', secret: DEEPSEEK_API_KEY, header: x-api-key }}]"
        );
        let run = rig.patch(&patch).ask(searching(&["secret plans"]).says("Done."), "go");
        assert_eq!(vendor.paths(), [""; 0]);
        assert_contains(&run.tool_texts()[0], "none is at the address of this model");
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn exa_takes_the_place_of_the_default_and_queries_share_their_results() {
    let result = json!({ "title": "Paper", "url": "https://a.test/", "publishedDate": "2026-11-16T01:36:32.547Z", "highlights": ["One.", "Two."] });
    let site = Site::serving([(
        "/search",
        Page::of("application/json", json!({ "results": [result] }).to_string()),
    )]);
    let texts = with_exa(&site).ask(searching(&["a", "b"]).says("Done."), "go").tool_texts();
    let link = "- [Paper](https://a.test/)";
    assert_eq!(
        texts,
        [format!("Results for \"a\":\n{link} 2026-11-16\n  One. … Two.\n\nResults for \"b\":\n{link}")]
    );

    let mut requests = site.requests();
    requests.sort_by(|a, b| a.1.cmp(&b.1));
    assert_contains(&requests[0].0, "x-api-key: exa-key-123");
    let body: Value = serde_json::from_str(&requests[0].1).unwrap();
    assert_eq!(body, json!({ "query": "a", "numResults": 8, "contents": { "highlights": true } }));
}

#[test]
fn a_search_that_stalls_ends_at_the_time_limit() {
    let site = Site::serving([("/search", Page::of("application/json", "{").stalling())]);
    let rig = with_exa(&site).patch("- { id: tool-web, config: { search-timeout-ms: 200 } }");
    assert_contains(&rig.ask(searching(&["a"]).says("Done."), "go").tool_texts()[0], "took more than 200 ms");
}

#[test]
fn without_a_usable_provider_only_web_fetch_is_offered() {
    let site = Site::serving([("/search", Page::html(""))]);
    for rig in
        [with_exa(&site).without_env("EXA_API_KEY"), Rig::new().patch("- { id: web-search, disabled: true }")]
    {
        let run = rig.ask(Script::new().says("Done."), "go");
        let tools = run.last_request().tool_names();
        assert!(tools.contains(&"web_fetch") && !tools.contains(&"web_search"), "{tools:?}");
        assert_eq!(run.stderr, "");
    }
}
