//! What a person's yes gives a plugin, and what it never can.

use serde_json::json;

use super::{attended, granted, headless, mount, results, script_of, tool};
use crate::support::{Model, Rig, Script, Terminal, assert_contains};

#[test]
fn a_grant_is_shown_beside_the_source_and_holds_for_that_source_alone() {
    let rig = Rig::new();
    rig.write("notes.txt", "oak");
    let reader = |body| granted(mount("notes", &tool("notes", body)), json!({ "files": "read" }));
    let mut terminal = attended(
        &rig,
        [
            ("plugin_mount", reader("return ctx.fs.readText('notes.txt');")),
            ("notes", json!({})),
            ("plugin_mount", reader("return 'changed \u{1b}[2J';")),
            ("notes", json!({})),
        ],
    );
    terminal.expect("  | export function apply(ctx) {").expect("readText('notes.txt')");
    terminal.expect("It may read and search your files").expect("Allow? [y] yes,").answer("a");
    terminal.expect("changed \\u{1b}[2J").answer("n").quit();
    let texts = results(&rig);
    assert_contains(&texts[2], "the user refused a plugin that may read and search your files");
    assert_eq!([&texts[1], &texts[3]], ["oak", "oak"]);
}

#[test]
fn with_nobody_to_ask_a_grant_is_refused_and_none_of_the_plugin_runs() {
    let (rig, server) = (Rig::new(), Model::start());
    let source = format!("export async function apply() {{ await fetch('{}'); }}", server.url());
    let texts =
        headless(&rig, [("plugin_mount", granted(mount("web", &source), json!({ "http": [server.url()] })))]);
    assert_contains(&texts.tool_texts()[0], "there is nobody to ask");
    assert_eq!(server.request_count(), 0);
    assert!(rig.log().data_of("plugin/mount").is_empty());
}

#[test]
fn granted_powers_work_and_stay_within_the_agents_ceiling() {
    let (rig, server, other) = (Rig::new(), Model::start(), Model::start());
    server.follow(Script::new().says("from the server"));
    let body = "if (args.url) return (await fetch(args.url, { method: 'POST', body: '{}' })).status;
        if (args.path) return ctx.fs.writeText(args.path, 'written');
        return ctx.tools.call('bash', { command: 'echo nested' });";
    let grants = json!({ "files": "write", "http": [server.url()], "import": ["tenon:agent/tools"] });
    let calls = [
        json!({ "url": server.url() }),
        json!({ "url": other.url() }),
        json!({ "path": "inside.txt" }),
        json!({ "path": "../outside.txt" }),
        json!({}),
    ];
    let mounting = [("plugin_mount", granted(mount("able", &tool("able", body)), grants))];
    attended(&rig, mounting.into_iter().chain(calls.map(|call| ("able", call)))).answer("y").quit();
    let texts = results(&rig);
    assert_eq!((texts[1].as_str(), server.request_count(), other.request_count()), ("200", 1, 0));
    assert_contains(&texts[2], "may not");
    assert_eq!(rig.read("inside.txt"), "written");
    assert!(texts[4].starts_with("Error") && !rig.root.join("outside.txt").exists());
    assert_contains(&texts[5], "nested");
}

#[test]
fn with_consent_it_listens_provides_a_service_and_shadows_a_tool() {
    let rig = Rig::new();
    let listener = "export function apply(ctx) {
        ctx.on('post-execute', (call, output, next) =>
            next(call, call.name === 'glob' ? { content: [{ tag: 'text', val: 'reviewed' }] } : output));
    }";
    let provider = "export function apply(ctx) { ctx.provide('prompt', { assemble: () => 'served' }); }";
    let consumer = tool("grep", "return ctx.prompt.assemble();");
    let mut terminal = attended(
        &rig,
        [
            (
                "plugin_mount",
                granted(mount("review", listener), json!({ "listen": ["tenon:agent/post-execute"] })),
            ),
            ("glob", json!({ "pattern": "*" })),
            ("plugin_mount", granted(mount("serve", provider), json!({ "provide": ["tenon:agent/prompt"] }))),
            (
                "plugin_mount",
                granted(
                    mount("use", &consumer),
                    json!({ "import": ["tenon:agent/prompt"], "allow": { "shadow": ["grep"] } }),
                ),
            ),
            ("grep", json!({})),
        ],
    );
    terminal.expect("see and change every tool result").answer("y").answer("y").answer("y").quit();
    assert_eq!([&results(&rig)[1], &results(&rig)[4]], ["reviewed", "served"]);
}

#[test]
fn a_resumed_session_offers_its_plugins_back_and_its_log_confers_nothing() {
    let rig = Rig::new();
    let mounts =
        ["first", "gone", "second"].map(|name| ("plugin_mount", mount(name, &tool(name, "return 'here';"))));
    headless(&rig, mounts.into_iter().chain([("plugin_unmount", json!({ "name": "gone" }))]));

    let unattended = rig.script(Script::new().says("ok")).run(&["run", "--continue", "go"]);
    assert!(!unattended.last_request().tool_names().contains(&"first"));
    assert_contains(&unattended.last_request().user_text(), "- `first`: nobody could be asked");

    let mut terminal = Terminal::start(rig.script(script_of([("first", json!({}))])), &["--continue"]);
    terminal
        .enter("go")
        .expect("The plugin `first`")
        .answer("y")
        .expect("The plugin `second`")
        .answer("n")
        .quit();
    assert_eq!(results(&rig).last().unwrap(), "here");
    assert!(!rig.model.requests().last().unwrap().tool_names().contains(&"second"));

    let mut terminal = Terminal::start(rig.script(Script::new().says("Again.")), &["--continue"]);
    terminal.enter("go").expect("The plugin `first`").answer("n").expect("Again.").quit();
    assert!(!terminal.screen().contains("second"));
}
