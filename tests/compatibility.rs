//! Configuration and plugins that were written for an earlier Tenon. The YAML here stays as it is.

use std::io::Write;

use serde_json::json;

use crate::support::{Rig, Script, assert_contains, fixture};

const FIRST_GRANTS: [&str; 2] = [
    "- id: tools
  grants:
    provide: [tenon:agent/tools, tenon:agent/tool-registry, tenon:agent/execute]
    import: [tenon:agent/session-writer, tenon:agent/tool, tenon:agent/pre-execute, tenon:agent/tool-guard,
             tenon:agent/execute, tenon:agent/post-execute]
    allow: { append: [tool/call, tool/result] }",
    "- id: agents
  grants:
    scopes: true
    provide: [tenon:agent/agents, tenon:agent/steps, tenon:agent/loop-registry, tenon:agent/command-registry]
    import: [tenon:agent/sessions, tenon:agent/session-reader, tenon:agent/session-writer, tenon:agent/prompt,
             tenon:agent/llm, tenon:agent/agent-loop, tenon:agent/command, tenon:agent/pre-step,
             tenon:agent/turn-stopping, tenon:agent/agent-disposed]
    allow: { append: ['turn/*', 'step/*', 'agent/*', permission/preset, system/message, user/message] }
- { id: fs-local, grants: { provide: [tenon:agent/fs, tenon:agent/fs-writer], files: write } }
- { id: shell-local, grants: { provide: [tenon:agent/shell], process: true, files: write } }
- { id: tool-bash, grants: { import: [tenon:agent/shell] } }
- id: instructions
  grants: { listen: [tenon:agent/pre-step], import: [tenon:agent/fs, tenon:agent/session-reader] }",
];

#[track_caller]
fn assert_works_quietly(rig: &Rig) {
    rig.write("a.txt", "one");
    let script = Script::new()
        .calls("read", json!({ "file_path": "a.txt" }))
        .calls("edit", json!({ "file_path": "a.txt", "old_string": "one", "new_string": "two" }))
        .calls("bash", json!({ "command": "cat a.txt" }));
    let run = rig.ask(script.says("Done."), "go");
    assert_eq!((run.answer(), &*run.stderr), ("Done.", ""));
    assert_contains(&run.tool_texts()[2], "two");
}

#[test]
fn rows_work_with_the_grants_that_they_first_had() {
    for patch in FIRST_GRANTS {
        assert_works_quietly(&Rig::new().patch(patch));
    }
}

#[test]
fn an_optional_row_that_a_settings_file_asks_for_says_what_it_lacks() {
    let rig = Rig::new().patch(FIRST_GRANTS[1]);
    rig.write(rig.home.join("mcp.json"), r#"{ "mcpServers": {} }"#);
    let run = rig.ask(Script::new().says("Done."), "go");
    assert_contains(&run.stderr, "`mcp` is not running: it needs `tenon:agent/agent-scopes`");
}

#[test]
fn a_provider_may_lack_the_functions_that_its_interface_has_gained() {
    assert_works_quietly(&Rig::new().patch(&format!(
        "- id: standard
  insert:
    - {{ id: early, name: {:?}, grants: {{ provide: [tenon:agent/command-registry] }} }}
    - id: nearer-hooks
      name: hooks
      required: [tenon:agent/pre-step]
      grants:
        import: [tenon:agent/session-reader, tenon:agent/session-writer]
        listen: [tenon:agent/pre-step, tenon:agent/pre-execute, tenon:agent/post-execute, tenon:agent/turn-stopping,
                 tenon:agent/agent-started, tenon:agent/agent-closing, tenon:agent/agent-disposed]",
        fixture("early-commands")
    )));
}

#[test]
fn a_built_in_profile_finds_the_rows_that_an_own_bundle_lacks() {
    let rig = Rig::new();
    rig.ask(Script::new().says("Hello."), "go").assert_code(0);
    let bundle = "- insert:
    - { id: persistence-zstd, name: persistence-zstd, grants: { provide: [tenon:agent/persistence], store: sessions } }
    - id: session
      name: session
      grants:
        provide: [tenon:agent/sessions, tenon:agent/session-reader, tenon:agent/session-writer]
        import: [tenon:agent/persistence, tenon:agent/session-event]";
    rig.write(rig.home.join("bundles/base.yml"), bundle);
    let log = rig.log();
    assert_contains(rig.run(&["session", "export", log.header["id"].as_str().unwrap()]).answer(), "Hello.");
}

#[test]
fn an_own_plugin_keeps_an_id_and_a_tool_name_that_a_built_in_row_now_has() {
    let rig = Rig::new();
    rig.plugin(&["new", "own", "--lang", "ts"]).assert_code(0);
    let source = "export function apply(ctx) {
        ctx.tools.register({ name: 'web_fetch', description: 'Mine.', execute: () => 'mine' });
    }";
    rig.write("own/plugin.ts", source);
    rig.plugin(&["build", "own"]).assert_code(0);
    for place in ["", "id: standard, "] {
        let row = format!("{{ id: goals, name: {:?} }}", rig.path("own/plugin.wasm"));
        rig.write(rig.home.join("patch.yml"), format!("- {{ {place}insert: [{row}] }}"));
        let run = rig.ask(Script::new().calls("web_fetch", json!({})).says("Done."), "go");
        assert_eq!((run.tool_texts(), &*run.stderr), (vec!["mine".to_owned()], ""));
        assert!(run.last_request().tool_names().iter().any(|name| name.contains("goal")));
    }
}

#[test]
fn the_terminals_own_files_hold_where_the_plain_prompt_would_stand_in() {
    let rig = Rig::new();
    let patch = "- { id: permissions, config: { deny: [{ command: whoami }] } }
- { id: app-prompt, budget: { cpu-ms: 9000 } }
- { id: app-terminal, budget: { cpu-ms: 9000 } }";
    rig.write(rig.home.join("profiles/terminal.patch.yml"), patch);
    assert_contains(rig.run(&["--dump-config"]).answer(), "whoami");
    rig.script(Script::new().calls("bash", json!({ "command": "whoami" })).says("Done."));
    let mut prompt = rig.spawn(&[]);
    writeln!(prompt.stdin(), "go").unwrap();
    assert_contains(&prompt.finish().tool_texts()[0], "the user's rules deny it");

    rig.write(rig.home.join("profiles/terminal.yml"), "bundles: [mine]");
    assert_contains(&rig.run(&[]).assert_code(2).stderr, "unknown bundle `mine`");
}
