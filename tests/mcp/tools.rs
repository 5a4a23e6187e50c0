//! Names, schemas, pages and results, and tools that are loaded on demand.

use serde_json::{Value, json};

use super::{call, definition, fake, offered, with_fake, with_servers};
use crate::support::{Reply, Script, assert_contains};

#[test]
fn awkward_names_become_valid_distinct_and_stable_and_each_reaches_its_tool() {
    let long = "long".repeat(20);
    let own = ["page.get", "page_get", "page/get", "頁", &format!("{long}1"), &format!("{long}2")];
    let rig = with_servers(json!({ "Team Wiki": fake(json!({ "tools": own })) }));
    let all = Script::new().then_with(|request| {
        offered(request).iter().fold(Reply::new(), |reply, name| reply.call(name, json!({})))
    });
    let run = rig.ask(all.says("Done."), "go");
    let names = offered(&run.requests[0]);
    assert!(names.contains(&"mcp__Team_Wiki__page_get"), "{names:?}");
    let is_valid =
        |name: &&str| name.len() <= 64 && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    assert!(names.len() == own.len() && names.iter().all(is_valid), "{names:?}");
    let texts = run.tool_texts();
    let name_of = |tool| names[texts.iter().position(|text| *text == format!("{tool} got {{}}")).unwrap()];
    let dotted = own.map(name_of)[0];

    let alone = with_servers(json!({ "Team Wiki": fake(json!({ "tools": ["page.get"] })) }));
    assert_eq!(offered(call(&alone, &[]).last_request()), [dotted]);
}

#[test]
fn servers_whose_names_would_be_spelt_alike_stay_apart() {
    let servers = ["a b", "a_b", "a__b", "-", "é"].map(|name| (name.to_owned(), fake(json!({}))));
    let run =
        call(&with_servers(Value::Object(servers.into_iter().collect())), &[("mcp__a_b__echo", json!({}))]);
    assert_eq!(offered(run.last_request()).len(), 5);
    assert_eq!(run.tool_texts(), ["echo got {}"]);
}

#[test]
fn a_schema_that_providers_refuse_costs_only_its_place_in_the_list() {
    let nested = json!({ "type": "object", "properties": { "id": { "anyOf": [{ "type": "string" }, { "type": "null" }] } } });
    let top = json!({ "anyOf": [{ "required": ["a"] }, { "required": ["b"] }] });
    let rig = with_fake(json!({ "tools": [
        { "name": "top", "inputSchema": top },
        { "name": "nested", "inputSchema": nested },
        { "name": "bare" },
        { "name": "invalid", "inputSchema": { "type": "object", "properties": { "a": { "type": "bool" } } } },
        { "name": "garbled", "inputSchema": 7 },
    ] }));
    let run = call(
        &rig,
        &[
            ("search_mcp_tools", json!({ "query": "top" })),
            ("call_mcp_tool", json!({ "name": "mcp__s__top", "arguments": { "a": 1 } })),
        ],
    );
    let request = &run.requests[0];
    assert_eq!(offered(request), ["call_mcp_tool", "mcp__s__bare", "mcp__s__nested", "search_mcp_tools"]);
    assert_eq!(definition(request, "mcp__s__nested")["input_schema"], nested);
    assert_eq!(
        definition(request, "mcp__s__bare")["input_schema"],
        json!({ "type": "object", "properties": {} })
    );
    assert_contains(&run.tool_texts()[0], &top.to_string());
    assert_eq!(run.tool_texts()[1], r#"top got {"a": 1}"#);
    assert_eq!(run.stderr.matches("\"mcp__s__invalid\" is not listed").count(), 1, "{}", run.stderr);
    assert_contains(&run.stderr, "the schema of \"garbled\" is not an object");
}

#[test]
fn every_page_is_read_and_a_repeated_cursor_ends_the_list() {
    for repeats in [false, true] {
        let run = call(
            &with_fake(json!({ "tools": ["e", "d", "c", "b", "a"], "page": 2, "repeats": repeats })),
            &[],
        );
        assert_eq!(
            offered(run.last_request()),
            ["a", "b", "c", "d", "e"].map(|name| format!("mcp__s__{name}"))
        );
    }
}

fn with_many() -> crate::support::Rig {
    let tool = |n| json!({ "name": format!("t{n}"), "description": format!("Handles topic{n}x. {}", "More. ".repeat(20)) });
    let many = fake(json!({ "tools": (0..500).map(tool).collect::<Value>(), "instructions": "Go slowly." }));
    with_servers(json!({ "big": many, "small": fake(json!({})) }))
}

#[test]
fn a_large_set_is_searched_and_called_while_the_list_stays_the_same() {
    let run = call(
        &with_many(),
        &[
            ("search_mcp_tools", json!({ "query": "the topic417x" })),
            ("call_mcp_tool", json!({ "name": "mcp__big__t417", "arguments": { "a": 1 } })),
            ("mcp__big__t3", json!({})),
            ("search_mcp_tools", json!({ "server": "big" })),
            ("call_mcp_tool", json!({ "name": "bash", "arguments": { "command": "true" } })),
            ("search_mcp_tools", json!({ "query": "zebra" })),
        ],
    );
    assert_eq!(offered(&run.requests[0]), ["call_mcp_tool", "mcp__small__echo", "search_mcp_tools"]);
    assert!(run.requests.iter().all(|request| request.body["tools"] == run.requests[0].body["tools"]));
    assert_contains(&definition(&run.requests[0], "search_mcp_tools").to_string(), "big (500): t0, t1,");
    let expected = [
        "Go slowly.\n\n## mcp__big__t417\nHandles topic417x.",
        r#"t417 got {"a": 1}"#,
        "t3 got {}",
        "and 400 more",
        "Error: no MCP server has the tool `bash`",
        "No tool matches",
    ];
    run.tool_texts().iter().zip(expected).for_each(|(text, part)| assert_contains(text, part));
}

#[test]
fn a_rule_catches_a_tool_however_it_is_called() {
    let rig = with_many().patch("- { id: permissions, config: { deny: [{ tool: mcp__big__t1 }] } }");
    let through = |name| ("call_mcp_tool", json!({ "name": name, "arguments": {} }));
    let run = call(&rig, &[("mcp__big__t1", json!({})), through("mcp__big__t1"), through("mcp__big__t2")]);
    let denied: Vec<_> = run.tool_texts().iter().map(|text| text.contains("rules deny it")).collect();
    assert_eq!(denied, [true, true, false]);
}

#[test]
fn a_tool_that_a_server_adds_is_offered_at_the_next_step() {
    let run =
        call(&with_fake(json!({})), &[("mcp__s__echo", json!({ "add": "new" })), ("mcp__s__new", json!({}))]);
    assert_eq!(offered(&run.requests[0]), ["mcp__s__echo"]);
    assert_eq!(offered(&run.requests[1]), ["mcp__s__echo", "mcp__s__new"]);
    assert_eq!(run.tool_texts()[1], "new got {}");
}

#[test]
fn results_of_every_shape_reach_the_model_and_a_bad_image_does_not() {
    let cases = [
        (json!({ "content": [], "structuredContent": { "n": 1 } }), r#"{"n":1}"#),
        (json!({ "content": [{ "type": "text", "text": "no" }], "isError": true }), "Error: no"),
        (
            json!({ "content": [{ "type": "image", "mimeType": "image/png", "data": "AAAA" }] }),
            "[Left out: image is not a PNG",
        ),
        (
            json!({ "content": [{ "type": "audio", "mimeType": "audio/wav", "data": "AAAA" }] }),
            "[Left out: audio is 3 bytes",
        ),
        (
            json!({ "content": [{ "type": "resource", "resource": { "uri": "a:b", "blob": "aGk=" } }] }),
            "a:b:\nhi",
        ),
        (json!("not an object"), "(no output)"),
    ];
    let calls = cases.clone().map(|(result, _)| ("mcp__s__echo", json!({ "result": result })));
    let run = call(&with_fake(json!({})), &calls);
    for (text, (_, start)) in run.tool_texts().iter().zip(cases) {
        assert!(text.starts_with(start), "{text}");
    }
}

#[test]
fn a_call_that_is_never_answered_times_out_and_is_withdrawn() {
    let mut entry = fake(json!({}));
    entry["timeout"] = 3000.into();
    let calls = [json!({ "hang": true }), json!({ "tell": "withdrawn" })].map(|it| ("mcp__s__echo", it));
    let texts = call(&with_servers(json!({ "s": entry })), &calls).tool_texts();
    assert_contains(&texts[0], "MCP server \"s\" did not answer within 3000 ms");
    assert_eq!(texts[1], "1");
}

#[test]
fn a_program_of_code_mode_calls_a_servers_tools() {
    let rig = with_fake(json!({ "tools": ["get-sum"] }));
    let code = r#"return await tools["mcp__s__get-sum"]({ a: 1 });"#;
    let run = rig
        .script(super::calling(&[("run_code", json!({ "code": code }))]))
        .run(&["run", "--preset", "code", "go"]);
    assert_contains(&run.requests[0].text, "mcp__s__get-sum");
    assert_contains(&run.tool_texts()[0], "get-sum got");
}
