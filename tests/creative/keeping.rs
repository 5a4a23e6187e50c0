//! From experiment to fixture.

use std::fs;

use serde_json::json;

use super::{GRANTS, attended, example, granted, headless, mount, results, script_of, tool};
use crate::support::{Reply, Rig, Script, Terminal, assert_contains};

#[test]
fn a_plugin_is_inspected_for_mended_used_kept_and_there_after_a_restart() {
    let rig = Rig::new();
    let source = tool("shout", "return args.text.toUpperCase();");
    let shout = || ("shout", json!({ "text": "oak" }));
    let mut terminal = attended(
        &rig,
        [
            ("plugin_inspect", json!({})),
            ("plugin_mount", mount("loud", &source.replace("args.text", "args..text"))),
            ("plugin_mount", mount("loud", &source)),
            shout(),
            ("plugin_keep", json!({ "name": "loud" })),
            shout(),
        ],
    );
    terminal.expect("toUpperCase").expect("Keep it, for every agent").answer("y").quit();
    let texts = results(&rig);
    assert_contains(&texts[0], "# Writing a plugin");
    assert_contains(&texts[1], "loud.ts:3:");
    assert_eq!([&texts[3], &texts[5]], ["OAK", "OAK"]);

    assert_eq!(rig.ask(script_of([shout()]), "go").tool_texts(), ["OAK"]);
    assert_contains(rig.run(&["plugin", "list"]).answer(), "loud");

    let project = rig.home.join("kept/loud");
    assert_eq!(rig.read(project.join("plugin.ts")), source);
    rig.write(project.join("plugin.ts"), source.replace("toUpperCase()", "length"));
    rig.plugin(&["build", project.to_str().unwrap()]).assert_code(0);
    rig.plugin(&["add", project.join("plugin.wasm").to_str().unwrap(), "--yes"]).assert_code(0);
    assert_eq!(rig.ask(script_of([shout()]), "go").tool_texts(), ["3"]);
}

#[test]
fn a_kept_listener_is_heard_once_in_the_session_that_kept_it() {
    let rig = Rig::new();
    let source = "export function apply(ctx) {
        ctx.on('post-execute', (call, output, next) => next(call, { content: [...output.content, { tag: 'text', val: '!' }] }));
    }";
    let mounting = granted(mount("bang", source), json!({ "listen": ["tenon:agent/post-execute"] }));
    let mut terminal =
        attended(&rig, [("plugin_mount", mounting), ("plugin_keep", json!({ "name": "bang" }))]);
    terminal.answer("y").answer("y").expect("Finished.");
    loop {
        rig.script(script_of([("plugin_inspect", json!({ "topic": "plugins" }))]));
        terminal.enter("again").expect("Finished.");
        let listing = results(&rig).pop().unwrap();
        if !listing.contains("creative/bang") {
            assert_contains(&listing, "bang: active");
            break assert_eq!(listing.matches('!').count(), 1);
        }
    }
}

#[test]
fn nothing_is_kept_without_a_yes_or_over_what_exists() {
    let rig = Rig::new();
    let mounting = |name| ("plugin_mount", mount(name, &tool(name, "return 1;")));
    let keep = |arguments| ("plugin_keep", arguments);
    let texts = headless(
        &rig,
        [
            mounting("one"),
            mounting("session"),
            keep(json!({ "name": "one" })),
            keep(json!({ "name": "two" })),
            keep(json!({ "name": "session" })),
            keep(json!({ "name": "one", "preset": "standard" })),
            keep(json!({ "name": "one", "preset": "../patch" })),
            keep(json!({ "preset": "both" })),
        ],
    )
    .tool_texts();
    let reasons = [
        "nobody to ask",
        "Your plugins: one, session",
        "already exists",
        "`standard` exists",
        "a name is",
        "`session` exists",
    ];
    texts[2..].iter().zip(reasons).for_each(|(text, reason)| assert_contains(text, reason));
    attended(&rig, [mounting("one"), keep(json!({ "name": "one" }))]).answer("n").quit();
    let left: Vec<_> = fs::read_dir(&rig.home).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(left.iter().all(|name| name == "sessions" || name == "credentials"), "{left:?}");
}

/// The guide's loop, offering the model no `bash`, so that its requests can be told apart.
fn own_loop() -> serde_json::Value {
    let source = example(GRANTS, "ts", "agent-loop").replace(
        "await ctx.tools.schemas()",
        "(await ctx.tools.schemas()).filter((it) => it.name !== 'bash')",
    );
    let imports = ["loop-registry", "steps", "llm", "tools"].map(|name| format!("tenon:agent/{name}"));
    granted(mount("own-loop", &source), json!({ "provide": ["tenon:agent/agent-loop"], "import": imports }))
}

fn offered_bash(rig: &Rig) -> Vec<bool> {
    rig.model.requests().iter().map(|request| request.tool_names().contains(&"bash")).collect()
}

#[test]
fn a_written_loop_takes_over_a_session_and_survives_a_restart() {
    let rig = Rig::new();
    let mut terminal = attended(
        &rig,
        [
            ("plugin_mount", own_loop()),
            ("plugin_keep", json!({ "name": "own-loop" })),
            ("plugin_keep", json!({ "name": "own-loop", "preset": "mine" })),
        ],
    );
    terminal.expect("replace the agent's loop").answer("y");
    terminal.expect("a new preset `mine`, beside all of `creative` but loop?").answer("y").quit();
    assert_contains(&results(&rig)[1], "give `preset`");

    let run =
        rig.script(script_of([("glob", json!({ "pattern": "*" }))])).run(&["run", "--preset", "mine", "go"]);
    assert_eq!(run.answer(), "Finished.");
    rig.ask(Script::new().says("ok"), "go").answer();
    assert_eq!(offered_bash(&rig), [true, false, false, false, false, false, true]);
}

#[test]
fn a_written_loop_replaces_and_unmounts_itself_in_the_middle_of_a_step() {
    let rig = Rig::new();
    let glob = json!({ "pattern": "*" });
    let script = Script::new()
        .calls("plugin_mount", own_loop())
        .then(Reply::new().call("plugin_mount", own_loop()).call("glob", glob))
        .then(
            Reply::new()
                .call("plugin_unmount", json!({ "name": "own-loop" }))
                .call("plugin_mount", mount("next", &tool("next", "return 1;"))),
        )
        .says("Finished.");
    let mut terminal = Terminal::start(rig.script(script), &["--preset", "creative"]);
    terminal.enter("go").answer("y").answer("y").expect("Finished.").quit();
    assert_eq!(offered_bash(&rig), [true, false, false, true]);
    assert!(results(&rig).iter().all(|text| !text.starts_with("Error")), "{:?}", results(&rig));
}

#[test]
fn a_service_is_not_kept_beside_the_one_that_every_agent_has_and_a_person_can_unmount() {
    let rig = Rig::new();
    let source = "export function apply(ctx) { ctx.provide('shell', { run() {} }); }";
    let mounting = granted(mount("own-shell", source), json!({ "provide": ["tenon:agent/shell"] }));
    let mut terminal =
        attended(&rig, [("plugin_mount", mounting), ("plugin_keep", json!({ "name": "own-shell" }))]);
    terminal.answer("y").enter("/unmount own-shell").expect("Unmounted `own-shell`.").quit();
    assert_contains(&results(&rig)[1], "give `preset`");
}
