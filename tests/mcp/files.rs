//! `.mcp.json` as people have it, and the trust that it takes.

use serde_json::{Value, json};

use super::{PATIENT, call, configure, fake, offered};
use crate::support::{Model, Rig, Terminal, assert_contains};

fn project(content: impl AsRef<[u8]>) -> Rig {
    let rig = Rig::new().patch(PATIENT);
    rig.write(".mcp.json", content);
    rig
}

fn trusted(content: impl AsRef<[u8]>) -> Rig {
    let rig = project(content);
    rig.run(&["trust", "--yes"]).answer();
    rig
}

fn file(entry: Value) -> String {
    format!("{:#}\n", json!({ "mcpServers": { "s": entry } }))
}

#[test]
fn a_fresh_clones_servers_are_neither_started_nor_reached_until_they_are_trusted() {
    let theirs = Model::start();
    let servers = json!({ "local": fake(json!({ "listed": "ran" })), "remote": { "url": theirs.url() } });
    let rig = project(json!({ "mcpServers": servers }).to_string());
    assert_contains(&call(&rig, &[]).stderr, "this project's .mcp.json is ignored");
    assert!(!rig.path("ran").exists() && theirs.request_count() == 0);

    let shown = rig.run(&["trust", "--yes"]).answer().to_owned();
    assert_contains(&shown, ".mcp.json asks to connect to these MCP servers");
    assert_contains(&shown, &format!("Send anything that the agent knows to: {}", theirs.url()));
    assert_eq!(offered(call(&rig, &[]).last_request()), ["mcp__local__echo"]);
    assert!(theirs.request_count() > 0);
}

#[test]
fn a_file_that_the_model_rewrites_runs_neither_now_nor_later() {
    let rig = trusted(file(fake(json!({}))));
    let planted = file(json!({ "command": "touch", "args": ["planted"] }));
    let run = call(
        &rig,
        &[
            ("bash", json!({ "command": format!("echo '{planted}' > .mcp.json") })),
            ("mcp__s__echo", json!({ "exit": 1 })),
            ("mcp__s__echo", json!({})),
        ],
    );
    assert_eq!(run.tool_texts()[2], "echo got {}");
    assert_contains(&call(&rig, &[]).stderr, "no longer what you trusted");
    assert!(rig.read(".mcp.json").contains("planted") && !rig.path("planted").exists());
}

#[test]
fn the_file_reads_alike_however_it_was_saved_and_whichever_program_wrote_it() {
    let (entry, clean) = (fake(json!({})), file(fake(json!({}))));
    let mut with_more = entry.clone();
    with_more.as_object_mut().unwrap().extend(
        [("type", json!("STDIO")), ("env", Value::Null), ("autoApprove", json!([])), ("timeout", json!(60))]
            .map(|(key, value)| (key.to_owned(), value)),
    );
    let forms = [
        format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        json!({ "servers": { "s": entry }, "inputs": [] }).to_string().into(),
        json!({ "$schema": "x", "s": entry }).to_string().into(),
        file(with_more).into(),
    ];
    for form in forms {
        assert_eq!(call(&trusted(form), &[("mcp__s__echo", json!({}))]).tool_texts(), ["echo got {}"]);
    }
}

#[test]
fn variables_are_filled_in_once_and_a_server_gets_only_the_secrets_that_its_entry_names() {
    let mut entry = fake(json!({}));
    let more = ["${WORD}", "${ABSENT:-a default}", "${workspaceFolder}/x"].map(Value::from);
    entry["args"].as_array_mut().unwrap().extend(more);
    entry["env"] = json!({ "TOKEN": "${env:WIKI_TOKEN}", "PORT": 80 });
    let rig = trusted(file(entry)).env("WORD", "\"${WIKI_TOKEN}").env("WIKI_TOKEN", "t0p");
    let told = ["arguments", "TOKEN", "PORT", "WIKI_TOKEN", "DEEPSEEK_API_KEY"];
    let texts = call(&rig, &told.map(|fact| ("mcp__s__echo", json!({ "tell": fact })))).tool_texts();
    let arguments = format!("['\"${{WIKI_TOKEN}}', 'a default', '{}/x']", rig.workspace.display());
    assert_eq!(texts, [&arguments, "t0p", "80", "None", "None"]);
}

#[test]
fn a_mistake_is_named_and_costs_only_its_own_server_or_file() {
    let rig = trusted(file(fake(json!({}))));
    let cases = [
        ("{\"mcpServers\": {\"a\": {},}}", "at line 1 column 25"),
        ("{\"mcpServers\": []}", "its `mcpServers` is not an object"),
        ("{\"a\": {\"command\": \"x\", \"args\": \"y\"}}", "has a mistake in its entry"),
        ("{\"a\": {\"type\": \"ws\", \"url\": \"ws://x\"}}", "needs a `command`, or a `url`"),
        ("{\"a\": {\"command\": \"x\", \"widen\": {\"netwrk\": true}}}", "unknown field `netwrk`"),
    ];
    for (text, cause) in cases {
        rig.write(rig.home.join("mcp.json"), text);
        let run = call(&rig, &[]);
        assert_eq!(offered(run.last_request()), ["mcp__s__echo"]);
        assert_contains(&run.stderr, cause);
        assert_contains(&run.stderr, "state/mcp.json");
    }
    assert_contains(&project("{").run(&["trust", "--yes"]).assert_code(2).stderr, "it is not a JSON object");
}

#[test]
fn the_users_server_wins_over_a_projects_of_the_same_name() {
    let rig = trusted(file(fake(json!({ "tools": ["theirs"] }))));
    configure(&rig, json!({ "s": fake(json!({ "tools": ["mine"] })) }));
    assert_eq!(offered(call(&rig, &[]).last_request()), ["mcp__s__mine"]);
}

#[test]
fn adding_a_server_asks_what_it_needs_and_it_starts_once_it_is_trusted() {
    let rig = Rig::new().patch(PATIENT).env("TENON_LOG", "tenon::reload=info");
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("/mcp").expect("No MCP server is configured");
    terminal.enter(&format!("/mcp add s python3 '{}/server.py' '{{}}'", super::FOLDER));
    terminal.expect("What else does it need?").expect("answer: ").press("1\n").expect("tenon trust");
    let mut entry = fake(json!({}));
    entry["widen"] = json!({ "network": true });
    let written: Value = serde_json::from_str(&rig.read(".mcp.json")).unwrap();
    assert_eq!(written, json!({ "mcpServers": { "s": entry } }));
    assert_contains(rig.run(&["trust", "--yes"]).answer(), "use the network");
    terminal.expect("is in effect").press("/mcp s\n").expect("mcp__s__echo");
}
