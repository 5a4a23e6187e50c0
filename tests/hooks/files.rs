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

#[test]
fn a_broken_file_is_named_with_cause_and_fix_and_the_others_still_run() {
    let rig = with_file(USER_FILE, "{\n  \"hooks\": {,}\n}");
    rig.write(rig.user_home.join(".codex/config.toml"), "key = 'sk-secret'\nbroken = sk-secret\n");
    rig.write(rig.user_home.join(".codex/hooks.json"), file_of(&[("PreToolUse", "", "exit 2")]).to_string());
    rig.write(rig.home.join("hooks.json"), r#"{"Stop": []}"#);
    let run = rig.ask(running(&["echo ran"]), "go");
    assert_contains(&run.tool_texts()[0], "blocked it");
    assert_contains(&run.stderr, r#"hooks.json runs: it needs the shape {"hooks": {"#);
    for part in [
        ".claude/settings.json runs: it is not a JSON object",
        "line 2 column",
        "Correct the file",
        "not TOML",
        "at line 2",
    ] {
        assert_contains(&run.stderr, part);
    }
    assert!(!run.stderr.contains("sk-secret"));
}

#[test]
fn a_mistake_costs_only_its_own_entry() {
    let handler = json!({ "type": "command", "command": "exit 2" });
    let file = json!({ "hooks": {
        "PreToolUsed": [],
        "Notification": [{ "hooks": [handler] }],
        "Stop": { "command": "true" },
        "PreToolUse": [
            { "matcher": "Bash(", "hooks": [handler] },
            { "matcher": "Bash", "command": "true" },
            { "hooks": [{ "type": "prompt", "prompt": "Is it safe?" }, { "type": "command" }, handler] },
        ],
    } });
    let rig = with_file(USER_FILE, file.to_string());
    let run = rig.ask(running(&["echo ran"]), "go");
    assert_contains(&run.tool_texts()[0], "blocked it");
    for part in [
        "there is no such event; use one of SessionStart",
        "it is not a list; write [{",
        "its matcher \"Bash(\" is not a regular expression",
        "hooks.PreToolUse[1] in ",
        "its type is \"prompt\"",
        "missing field `command`",
    ] {
        assert_contains(&run.stderr, part);
    }
    assert!(!run.stderr.contains("Notification"));
    let listed = rig.ask(Script::new(), "/hooks");
    assert_contains(listed.answer(), "PreToolUse [*] exit 2 (~/.claude/settings.json)");
    assert_contains(listed.answer(), "has hooks for Notification, which Tenon never fires");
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
