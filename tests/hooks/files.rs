//! Hook files as people save them, and broken ones.

use serde_json::json;

use super::{USER_FILE, file_of, running, with_file};
use crate::support::{Rig, Script, Terminal, assert_contains, wait_until};

fn blocks(rig: &Rig) -> bool {
    rig.ask(running(&["echo ran"]), "go").assert_code(0).tool_texts() != ["ran\n"]
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let clean = format!("{:#}", file_of(&[("PreToolUse", "Bash", "true\r\nexit 2\r\n")]));
    let dos = format!("\u{feff}\r\n\r\n{}\r\n\r\n", clean.replace('\n', "\r\n\r\n"));
    let utf16: Vec<u8> = dos.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let other_case = clean.replace("PreToolUse", "preToolUse").replace("Bash", " bash ");
    let other_case = other_case.replace("hooks", "Hooks").replace("command", "Command");
    for saved in [clean.into_bytes(), dos.into_bytes(), utf16, other_case.into_bytes()] {
        assert!(blocks(&with_file(USER_FILE, &saved)) && blocks(&with_file(".codex/hooks.json", &saved)));
    }
}

#[test]
fn hooks_in_codexs_toml_and_in_tenons_home_run_too() {
    let toml = "\u{feff}model = 'x'\r\n\r\n[hooks.state.a]\r\nenabled = true\r\n[[hooks.PreToolUse]]\r\nmatcher = '^Bash$'\r\n\
        [[hooks.PreToolUse.hooks]]\r\ntype = 'command'\r\ncommand = 'exit 2'\r\ntimeout = 30\r\n";
    assert!(blocks(&with_file(".codex/config.toml", toml)));
    let rig = Rig::new();
    let handler =
        json!({ "type": "command", "command": "${CLAUDE_PROJECT_DIR}/my guard", "args": ["-c", "exit 2"] });
    std::os::unix::fs::symlink("/bin/sh", rig.path("my guard")).unwrap();
    rig.write(
        rig.home.join("hooks.json"),
        json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } }).to_string(),
    );
    assert!(blocks(&rig));
}

/// What the person is told instead of an answer.
#[track_caller]
fn refusal(rig: &Rig) -> String {
    let run = rig.ask(Script::new(), "go");
    assert!(run.assert_code(1).requests.is_empty());
    run.stderr
}

#[test]
fn a_broken_file_stops_the_agent_and_is_named_with_cause_and_fix() {
    let group = r#"[{"hooks": [{"type": "command", "command": "exit 2"}]}]"#;
    for (name, content, cause) in [
        (USER_FILE, "{\n  \"hooks\": {,}\n}".into(), "line 2 column"),
        (".codex/config.toml", "key = sk-secret\n[[hooks.PreToolUse]]\n".into(), "not TOML"),
        (".codex/hooks.json", format!(r#"{{"PreToolUse": {group}}}"#), r#"needs the shape {"hooks": {"#),
        (".codex/hooks.json", format!(r#"{{"hook": {{"PreToolUse": {group}}}}}"#), "needs the shape"),
        (USER_FILE, format!(r#"{{"hooks": {group}}}"#), "needs the shape"),
        (USER_FILE, format!(r#"{{"hooks": {{"PreToolUse": {group}, "PreToolUse": []}}}}"#), "twice"),
        (USER_FILE, format!(r#"{{"hooks": {{"PreToolUse": {group}}}, "hooks": {{}}}}"#), "twice"),
    ] {
        let told = refusal(&with_file(name, content));
        for part in [name, cause, &format!("skip: [\"~/{name}\"]")] {
            assert_contains(&told, part);
        }
        assert!(!told.contains("sk-secret"));
    }
    let rig = with_file(".claude/other", "");
    std::os::unix::fs::symlink("gone", rig.user_home.join(USER_FILE)).unwrap();
    assert_contains(&refusal(&rig), "a link to a file that does not exist");
    assert!(!blocks(&rig.patch(r#"- { id: hooks, config: { skip: ["~/.claude/settings.json"] } }"#)));
}

#[test]
fn a_broken_file_without_hooks_or_a_strangers_stops_nothing() {
    let rig = with_file(USER_FILE, r#"{"model": "opus",}"#);
    rig.write(rig.user_home.join(".codex/config.toml"), "model = unquoted");
    rig.write(".tenon/hooks.json", "{,");
    assert!(!blocks(&rig));

    rig.write(".tenon/hooks.json", file_of(&[("PreToolUse", "", "exit 2")]).to_string());
    rig.run(&["trust", "--yes"]).assert_code(0);
    rig.write(".tenon/hooks.json", "{,");
    assert_contains(&refusal(&rig), ".tenon/hooks.json: it is not a JSON object");
}

#[test]
fn a_matcher_may_look_like_a_rule_if_it_matches_the_tool() {
    let rig = with_file(USER_FILE, file_of(&[("PreToolUse", "Bash(.*)", "exit 2")]).to_string());
    rig.ask(running(&["touch ran"]), "go").assert_code(0);
    assert!(!rig.path("ran").exists());
}

#[test]
fn a_mistake_in_a_guard_stops_the_agent_and_any_other_costs_only_its_entry() {
    let handler = json!({ "type": "command", "command": "exit 2" });
    for (groups, cause) in [
        (json!({ "command": "true" }), "it is not a list; write [{"),
        (json!([{ "matcher": "Bash(", "hooks": [handler] }]), "its matcher \"Bash(\" is not a regular"),
        (json!([{ "matcher": "Bash(rm *)", "hooks": [handler] }]), "give the rule as the hook's `if`"),
        (json!([{ "matcher": "Bash｜Edit", "hooks": [handler] }]), "not ASCII"),
        (json!([{ "matcher": "Bash", "command": "true" }]), "it needs the shape"),
        (json!([{ "hooks": [{ "type": "command", "comand": "true" }] }]), "it has no `command`"),
    ] {
        let under = |event: &str| with_file(USER_FILE, json!({ "hooks": { event: groups } }).to_string());
        assert_contains(&refusal(&under("PreToolUse")), cause);
        assert_contains(&under("Stop").ask(running(&[]), "go").assert_code(0).stderr, cause);
    }
    let under = |event| with_file(USER_FILE, file_of(&[(event, "", "exit 2")]).to_string());
    assert_contains(&refusal(&under("UserPromtSubmit")), "there is no such event; use one of SessionStart");
    assert_contains(&under("MoonRise").ask(running(&[]), "go").assert_code(0).stderr, "no such event");
    assert_contains(under("Notification").ask(Script::new(), "/hooks").answer(), "which Tenon never fires");
}

#[test]
fn a_guard_of_a_type_that_cannot_run_refuses_only_what_it_matches() {
    let group = json!([{ "matcher": "Bash", "hooks": [{ "type": "prompt", "prompt": "Is it safe?" }] }]);
    let rig = with_file(USER_FILE, json!({ "hooks": { "PreToolUse": group, "Stop": group } }).to_string());
    let script = Script::new().calls("write", json!({ "file_path": "a", "content": "" }));
    let run = rig.ask(script.calls("bash", json!({ "command": "touch b" })).says("Done."), "go");
    assert!(rig.path("a").exists() && !rig.path("b").exists());
    assert_contains(&run.tool_texts()[1], r#"- { id: hooks, config: { skip: ["prompt"] } }"#);
    assert_contains(rig.ask(Script::new(), "/hooks").answer(), "PreToolUse [Bash] refuses all");
    assert!(!blocks(&rig.patch("- { id: hooks, config: { skip: [prompt] } }")));
}

#[test]
fn an_async_copy_of_a_guard_does_not_take_its_place() {
    let mut file = file_of(&[("PreToolUse", "", "exit 2"), ("PreToolUse", "Bash", "exit 2")]);
    file["hooks"]["PreToolUse"][0]["hooks"][0]["async"] = true.into();
    assert!(blocks(&with_file(USER_FILE, file.to_string())));
}

#[test]
fn without_hooks_the_plugin_is_not_even_loaded() {
    let loads = |rig: Rig| {
        let run = rig.env("TENON_LOG", "debug").ask(Script::new().says("Hi."), "hi");
        run.stderr.contains("\"hooks\"")
    };
    assert!(!loads(with_file(USER_FILE, r#"{"model": "opus"}"#)));
    assert!(loads(with_file(USER_FILE, file_of(&[("Stop", "", "true")]).to_string())));
}

#[test]
fn a_first_hook_file_takes_effect_in_a_running_session() {
    let rig = Rig::new();
    rig.script(Script::new().says("Hello.").calls("bash", json!({ "command": "touch ran" })).says("Done."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("hi").expect("Hello.");
    rig.write(rig.home.join("hooks.json"), file_of(&[("PreToolUse", "Bash", "exit 2")]).to_string());
    wait_until("the hook is listed", || {
        terminal.enter("/hooks").expect("\n");
        terminal.screen().contains("PreToolUse [Bash]")
    });
    terminal.enter("go").expect("Done.").quit();
    assert!(!rig.path("ran").exists());
}

#[test]
fn the_patch_that_an_error_offers_skips_that_entry_alone() {
    let rig = Rig::new();
    let file = file_of(&[("PreToolUse", "Bash(", "true"), ("PreToolUse", "Bash", "exit 2")]);
    rig.write(rig.home.join("hooks.json"), file.to_string());
    let told = refusal(&rig);
    let patch = told.lines().find_map(|line| line.split_once("add to a patch: ")).unwrap().1;
    assert!(blocks(&rig.patch(patch)));
}
