//! Components that know nothing of Tenon.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::peers::{Site, header};
use super::{add, assert_refused, bytes_of, replaced, with_section};
use crate::support::{Reply, Rig, Script, assert_contains, fixture, wait_until};

/// `fields` are more of the row, in YAML.
fn with_plain(fields: &str) -> Rig {
    let rig =
        Rig::new().patch(&format!("- insert: [{{ id: plain, name: {:?}, {fields} }}]", fixture("plain")));
    rig.write("notes.txt", "private");
    rig
}

fn results<const N: usize>(rig: &Rig, flags: &[&str], calls: [(&str, Value); N]) -> [String; N] {
    let reply = calls.into_iter().fold(Reply::new(), |reply, (tool, arguments)| reply.call(tool, arguments));
    let run = rig.script(Script::new().then(reply).says("Done.")).run(&[&["run", "go"], flags].concat());
    run.assert_code(0).tool_texts().try_into().unwrap()
}

fn act(action: &str, target: &str) -> (&'static str, Value) {
    ("act", json!({ "action": action, "target": target }))
}

fn acts<const N: usize>(rig: &Rig, actions: [(&str, &str); N]) -> [String; N] {
    results(rig, &[], actions.map(|(action, target)| act(action, target)))
}

#[track_caller]
fn assert_denied(text: &str, cause: &str) {
    let is_named = text.lines().any(|line| line.starts_with("Denied: ") && line.contains(cause));
    assert!(text.starts_with("Error: ") && is_named, "expected a denial with {cause:?} in:\n{text}");
}

#[test]
fn functions_become_tools_with_their_types_and_comments() {
    let docs = json!({
        "interfaces": { "values": { "funcs": { "divide": { "docs": "Rounds towards zero." } } } },
        "worlds": { "plain": { "funcs": { "shout": "Says it louder." } } },
    });
    let rig = Rig::new();
    rig.write(
        "plain.wasm",
        with_section(bytes_of("plain"), "package-docs", format!("\x01{docs}").as_bytes()),
    );
    let calls = [
        ("divide", json!({ "dividend": 7, "divisor": 2.0 })),
        ("divide", json!({ "dividend": 7 })),
        ("divide", json!({ "dividend": 7, "divisor": 0 })),
        ("shout", json!({ "text": "hé" })),
        ("values_name", json!({})),
        ("system_name", json!({})),
    ];
    let texts = results(&rig, &["--plugin", "plain.wasm"], calls);
    assert_eq!(texts, ["3", "7", "Error: the divisor is zero", "HÉ", "values", "system"]);

    let tools = rig.model.requests()[0].body["tools"].as_array().unwrap().clone();
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
    assert_eq!(tool("divide")["description"], "Rounds towards zero.");
    assert_eq!(tool("shout")["description"], "Says it louder.");
    let properties = json!({ "dividend": { "type": "integer" }, "divisor": { "type": "integer" } });
    assert_eq!(
        tool("divide")["input_schema"],
        json!({ "type": "object", "properties": properties, "required": ["dividend"], "additionalProperties": false })
    );
}

#[test]
fn every_kind_of_value_comes_back_as_it_went_and_a_wrong_one_is_named() {
    let sample = json!({
        "on": true, "letter": "é", "count": u64::MAX, "bytes": [0, 255], "unit": "light-year", "style": ["italic"],
        "shapes": ["dot", { "circle": 0.1 }, { "segment": [-128, 127] }],
        "note": "hi", "outcomes": [{ "ok": 1 }, { "ok": null }, "err"],
    });
    let echo_with = |field: &str, value: Value| {
        let mut sample = sample.clone();
        sample[field] = value;
        ("echo", json!({ "sample": sample }))
    };
    let calls = [
        echo_with("on", json!(true)),
        echo_with("bytes", json!([256])),
        echo_with("unit", json!("mile")),
        echo_with("outcomes", json!([{ "ok": 1u64 << 31 }])),
    ];
    let [echoed, byte, unit, wide] = results(&with_plain(""), &[], calls);
    assert_eq!(echoed.parse::<Value>().unwrap(), sample);
    assert_contains(&byte, "`sample/bytes/0`");
    assert_contains(&unit, "light-year");
    assert_contains(&wide, "in `sample`: in `outcomes`: invalid value: integer `2147483648`, expected i32");
}

#[test]
fn a_row_picks_and_prefixes_the_tools() {
    let rig = with_plain("config: { prefix: calc_, only: [divide] }");
    assert_eq!(results(&rig, &[], [("calc_divide", json!({ "dividend": 4 }))]), ["4"]);
    assert!(!rig.model.requests()[0].tool_names().iter().any(|name| name.ends_with("shout")));

    let run = with_plain("config: { only: [divid] }").ask(Script::new().says("Done."), "go");
    assert_contains(&run.stderr, "`only` names `divid`");
}

#[test]
fn with_no_grants_each_attempt_names_the_grant_that_it_lacks() {
    let site = Site::start(|_| ("200 OK".to_owned(), Vec::new()));
    let rig = with_plain("").env("COLOUR", "green");
    let attempts = [
        ("read", "notes.txt"),
        ("list", "."),
        ("write", "new.txt"),
        ("env", "COLOUR"),
        ("post", &site.address),
        ("connect", &site.address),
    ];
    let origin = format!("http: [\"http://{}\"]", site.address);
    let causes = [
        "files: read",
        "files: read",
        "files: write",
        "allow: { env: [NAME] }",
        &origin,
        "may not use sockets",
    ];
    for (text, cause) in acts(&rig, attempts).iter().zip(causes) {
        assert_denied(text, cause);
    }
    assert!(!rig.path("new.txt").exists() && site.requests.lock().unwrap().is_empty());
}

#[test]
fn a_read_grant_shows_the_workspace_without_what_is_hidden() {
    let rig = with_plain("grants: { files: read }").patch("- { id: sandbox, config: { hidden: [.env] } }");
    rig.write(".env", "secret");
    symlink(".env", rig.path("alias")).unwrap();
    let (outside, inside) = (rig.write(rig.root.join("outside.txt"), "secret"), rig.path("notes.txt"));
    let allowed = [("read", "notes.txt"), ("read", inside.to_str().unwrap()), ("list", ".")];
    assert_eq!(acts(&rig, allowed), ["private", "private", ".env alias notes.txt"]);

    let paths = [".env", "alias", "../outside.txt", outside.to_str().unwrap()];
    let causes = ["hides", "hides", "outside the workspace", "sees only the workspace"];
    for (text, cause) in acts(&rig, paths.map(|path| ("read", path))).iter().zip(causes) {
        assert_denied(text, cause);
    }
    let [missing, written] = acts(&rig, [("read", "missing.txt"), ("write", "notes.txt")]);
    assert!(missing.contains("No such file") && !missing.contains("Denied"), "{missing}");
    assert_denied(&written, "files: write");
}

#[test]
fn a_write_grant_changes_only_what_the_call_may() {
    let rig =
        with_plain("grants: { files: write }").patch("- { id: sandbox, config: { hidden: [keys/api] } }");
    rig.write(".git/config", "kept");
    rig.write("keys/api", "secret");
    rig.write("old/deep/file", "");
    let changes =
        [("mkdir", "a/b"), ("write", "a/b/c"), ("rename", "a"), ("delete", "notes.txt"), ("prune", "old")];
    assert_eq!(acts(&rig, changes), ["done"; 5]);
    assert_eq!(rig.read("renamed/b/c"), "written");
    assert!(!rig.path("notes.txt").exists() && !rig.path("old").exists());

    let attempts =
        [("write", ".git/config"), ("rename", ".git"), ("link", ".git/config"), ("rename", "keys")];
    for (text, cause) in acts(&rig, attempts).iter().zip(["protected", "protected", "links", "hidden"]) {
        assert_denied(text, cause);
    }
    let [read_only] = results(&rig, &["--permission", "read-only"], [act("write", "new.txt")]);
    assert_denied(&read_only, "the sandbox denied writing");
    assert!(rig.read(".git/config") == "kept" && !rig.path("new.txt").exists());
}

#[test]
fn neither_a_hard_link_nor_a_renamed_folder_reaches_what_is_guarded() {
    let rig = with_plain("grants: { files: write }").patch("- { id: sandbox, config: { hidden: [.env] } }");
    fs::hard_link(rig.write(".env", "secret"), rig.path("alias")).unwrap();
    fs::hard_link(rig.write(rig.root.join("shared"), "kept"), rig.path("shared")).unwrap();
    rig.write(".git/modules/sub/config", "kept");
    let attempts = [("read", "alias"), ("write", "shared"), ("rename", ".git/modules")];
    for (text, cause) in acts(&rig, attempts).iter().zip(["hard link", "hard link", "git's own"]) {
        assert_denied(text, cause);
    }
    assert_eq!(acts(&rig, [("read", "shared"), ("delete", "shared")]), ["kept", "done"]);
}

#[test]
fn granted_origins_and_variables_work_and_secrets_stay_in_the_host() {
    let site = Site::start(|_| ("201 Created".to_owned(), b"pong".into()));
    let http = format!("{{ origin: 'http://{}', secret: APP_KEY, header: x-key }}", site.address);
    let rig = with_plain(&format!("grants: {{ http: [{http}], allow: {{ env: ['APP_*'] }} }}"));
    let rig = rig.env("APP_COLOUR", "green").env("APP_KEY", "s3cret-key");
    let [posted, colour, key, other] =
        acts(&rig, [("post", &site.address), ("env", "APP_COLOUR"), ("env", "APP_KEY"), ("env", "HOME")]);
    assert_eq!([posted, colour], ["201 pong", "green"]);
    assert!(key.contains("not found") && other.contains("not found"), "{key}\n{other}");
    let request = &site.requests.lock().unwrap()[0];
    assert!(request.starts_with("POST /echo?n=1 ") && request.ends_with("\r\n\r\nping"), "{request}");
    assert_eq!(header(request, "x-key"), Some("s3cret-key"));
}

#[test]
fn a_call_that_goes_wrong_says_how_and_leaves_nothing_behind() {
    let rig = with_plain("budget: { cpu-ms: 500, memory-mb: 16, message-mb: 1 }");
    let calls = [
        ("count", ""),
        ("dance", ""),
        ("spin", ""),
        ("repeat", "99000000"),
        ("repeat", "1100000"),
        ("count", ""),
    ];
    let [first, panicked, spun, greedy, wordy, last] = acts(&rig, calls);
    assert_contains(&panicked, "no action is called dance");
    assert!(!panicked.contains("Denied"), "{panicked}");
    assert_contains(&spun, "`cpu-ms`");
    assert_contains(&greedy, "`memory-mb`");
    assert_contains(&wordy, "message-mb");
    assert_eq!([first, last], ["1", "1"]);
}

#[test]
fn an_interrupt_ends_a_call_that_hangs() {
    let rig = with_plain("grants: { files: write }");
    let (tool, arguments) = act("hang", "started");
    let running = rig.script(Script::new().calls(tool, arguments)).spawn(&["run", "go"]);
    wait_until("the call starts", || rig.path("started").exists());
    running.signal(Signal::INT);
    running.finish().assert_code(130);
}

#[test]
fn one_is_inspected_and_added_with_the_grants_that_the_user_gives() {
    let rig = Rig::new();
    rig.write("notes.txt", "private");
    let run = add(&rig, &bytes_of("plain"), &["--yes", "--id", "plain", "--grant", "files: read"]);
    assert_contains(run.answer(), "  - read your files");
    assert_contains(run.answer(), "It can use HTTP only if you add --grant");
    let [read, written] = acts(&rig, [("read", "notes.txt"), ("write", "notes.txt")]);
    assert_eq!(read, "private");
    assert_denied(&written, "files: write");

    let run = rig.run(&["plugin", "inspect", "plugin.wasm"]);
    for part in ["values.divide(dividend, divisor)", "`[constructor]cursor` uses a resource", "'files: read'"]
    {
        assert_contains(run.answer(), part);
    }
}

#[test]
fn one_that_imports_more_than_wasi_or_offers_nothing_is_refused() {
    let rig = Rig::new();
    let needy = replaced(bytes_of("plain"), "wasi:http/outgoing-handler", "acme:http/outgoing-handler");
    assert_refused(&add(&rig, &needy, &["--yes"]), &["acme:http/outgoing-handler", "only WASI 0.2"]);
    fs::write(rig.path("empty.wasm"), b"\0asm\x0d\0\x01\0").unwrap();
    assert_refused(&rig.run(&["run", "--plugin", "empty.wasm", "go"]), &["exports no function"]);
}
