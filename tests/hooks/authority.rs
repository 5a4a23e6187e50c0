//! Whose hooks run, and what they may do.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use super::{USER_FILE, file_of, running, specific, with_hooks};
use crate::support::{Rig, Script, assert_contains, wait_until};

fn trust(rig: &Rig) -> String {
    let run = rig.run(&["trust", "--yes"]);
    format!("{}{}", run.assert_code(0).stdout, run.stderr)
}

/// What a hook that runs `command` prints, as the model is told it.
fn told(rig: &Rig, command: &str) -> String {
    let hook = format!("{{ {command}; }} 2>&1; echo end");
    rig.write(rig.user_home.join(USER_FILE), file_of(&[("SessionStart", "", &hook)]).to_string());
    rig.ask(Script::new().says("Hi."), "hi").assert_code(0).last_request().user_text()
}

#[test]
fn a_fresh_clones_hooks_run_only_while_they_are_trusted() {
    for name in
        [".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".tenon/hooks.json"]
    {
        let rig = Rig::new();
        let save = |command| rig.write(name, file_of(&[("SessionStart", "", command)]).to_string());
        let start = || rig.ask(Script::new().says("Hi."), "hi");
        save("touch first");
        assert_contains(&start().stderr, "tenon trust");
        assert!(!rig.path("first").exists());
        assert_contains(&trust(&rig), "touch first");
        start();
        assert!(rig.path("first").exists());
        save("touch second");
        start();
        assert!(!rig.path("second").exists());
    }
}

#[test]
fn the_model_can_neither_lift_a_projects_guard_nor_a_project_the_users() {
    let rig = with_hooks(&[("PreToolUse", "Read", "exit 2")]);
    rig.write(".codex/hooks.json", file_of(&[("PreToolUse", "Write", "exit 2")]).to_string());
    rig.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    trust(&rig);
    let script = Script::new()
        .calls("bash", json!({ "command": "echo {} >.codex/hooks.json" }))
        .calls("write", json!({ "file_path": "a", "content": "" }))
        .calls("read", json!({ "file_path": "a" }));
    let texts = rig.ask(script.says("Done."), "go").tool_texts();
    assert!(texts[1].contains("blocked it") && texts[2].contains("blocked it"), "{texts:?}");
}

#[test]
fn a_hook_has_the_sessions_permission_until_its_row_is_widened() {
    let rig = Rig::new().env("DEPLOY_TOKEN", "t0ken").env("OTHER_TOKEN", "0ther");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    fs::create_dir(rig.user_home.join("notes")).unwrap();
    rig.write(rig.user_home.join(".config/gh/hosts"), "l0gin");
    let probe = format!(
        "echo [$DEPLOY_TOKEN$OTHER_TOKEN]; cat ~/.config/gh/hosts; touch ~/notes/a ~/b; (: >/dev/tcp/127.0.0.1/{port}) && echo online"
    );
    let exist = |rig: &Rig| ["notes/a", "b"].map(|name| rig.user_home.join(name).exists());

    let rig = rig.patch("- { id: hooks, widen: { project: { unsandboxed: true, env: [DEPLOY_TOKEN] } } }");
    let text = told(&rig, &probe);
    assert!(text.contains("[]") && !text.contains("l0gin") && !text.contains("online"), "{text}");
    assert_eq!(exist(&rig), [false, false]);

    let rig = rig.patch(
        "- { id: hooks, widen: { user: { network: true, writable: [~/notes], readable: [~/.config/gh], env: [DEPLOY_TOKEN] } } }",
    );
    let text = told(&rig, &probe);
    assert!(text.contains("[t0ken]") && text.contains("l0gin") && text.contains("online"), "{text}");
    assert_eq!(exist(&rig), [true, false]);

    let rig = rig.patch("- { id: hooks, widen: { '*': { unsandboxed: true } } }");
    assert_contains(&told(&rig, &probe), "[]");
    assert_eq!(exist(&rig), [true, true]);
}

#[test]
fn a_secret_that_a_hook_is_given_is_out_of_the_models_sight() {
    let hook =
        "(exec sleep 300) >/dev/null 2>&1 & grep -qs DEPLOY_TOKEN=t0ken /proc/*/environ && touch visible";
    let rig = with_hooks(&[("SessionStart", "", hook)])
        .patch("- { id: hooks, widen: { user: { env: [DEPLOY_TOKEN] } } }");
    let mut storing = rig.spawn(&["credentials", "set", "DEPLOY_TOKEN"]);
    writeln!(storing.stdin(), "t0ken").unwrap();
    storing.finish().assert_code(0);
    let run = rig.ask(running(&["cat /proc/*/environ 2>/dev/null | grep -ac t0ken"]), "go");
    assert!(rig.path("visible").exists());
    assert!(run.tool_texts()[0].starts_with("0\n"));
}

#[test]
fn a_project_widens_nothing_until_it_is_trusted_and_the_summary_spells_it_out() {
    let rig = Rig::new();
    rig.write(".tenon/patch.yml", "- { id: hooks, widen: { user: { unsandboxed: true, env: [HOME] } } }");
    assert_contains(&told(&rig, "touch ~/a"), "Read-only file system");
    let summary = trust(&rig);
    assert_contains(&summary, "Let its program \"user\" run with no sandbox");
    assert_contains(&summary, "Give its program \"user\" your HOME");
    told(&rig, "touch ~/a");
    assert!(rig.user_home.join("a").exists());
}

#[test]
fn a_bad_widening_is_named_and_a_link_out_of_the_workspace_is_not_followed() {
    let run =
        Rig::new().patch("- { id: hooks, widen: { user: { env: [KEY=sk-oops] } } }").run(&["run", "hi"]);
    assert_contains(&run.assert_code(2).stderr, "list names alone");
    assert!(!run.stderr.contains("sk-oops"));

    let rig = with_hooks(&[("PreToolUse", "", "touch cache/a")])
        .patch("- { id: hooks, widen: { user: { writable: [cache] } } }");
    std::os::unix::fs::symlink(&rig.user_home, rig.path("cache")).unwrap();
    let run = rig.ask(running(&["touch ran"]), "go");
    assert_contains(
        &run.tool_texts()[0],
        "it could not be started: `widen` names cache, which leads out of the workspace",
    );
    assert!(!rig.user_home.join("a").exists() && !rig.path("ran").exists());
}

#[test]
fn a_hook_that_allows_a_call_does_not_approve_its_escalation() {
    let rig = with_hooks(&[("PreToolUse", "", &specific(json!({ "permissionDecision": "allow" })))]);
    let call = json!({ "command": "touch ../out", "sandbox_permissions": "danger-full-access", "justification": "why not" });
    let run = rig.ask(Script::new().calls("bash", call).says("Done."), "go");
    assert_contains(&run.tool_texts()[0], "there is nobody to ask");
    assert!(!rig.root.join("out").exists());
}

#[test]
fn no_hook_is_left_whichever_signal_ends_tenon() {
    let hook = "exec 9>lock; flock 9; trap '' TERM HUP; setsid sleep 300 & touch up; wait";
    for (signal, widen) in
        [(Signal::HUP, "{}"), (Signal::INT, "{}"), (Signal::KILL, "{ user: { unsandboxed: true } }")]
    {
        let rig = with_hooks(&[("UserPromptSubmit", "", hook)])
            .patch(&format!("- {{ id: hooks, widen: {widen} }}"));
        let running = rig.start(rig.command(&["run", "go"]).stdin(Stdio::null()));
        wait_until("the hook is up", || rig.path("up").exists());
        running.signal(signal);
        running.finish();
        wait_until("all of it is dead", || File::open(rig.path("lock")).unwrap().try_lock().is_ok());
    }
}

#[test]
fn in_plan_mode_not_even_an_unsandboxed_hook_changes_the_workspace() {
    let rig = with_hooks(&[(
        "UserPromptSubmit",
        "",
        "grep -o '\"permission_mode\":\"[a-z]*'; touch made 2>&1; true",
    )])
    .patch("- { id: hooks, widen: { user: { unsandboxed: true } } }");
    rig.ask(Script::new(), "/plan on").assert_code(0);
    let run = rig.script(Script::new().says("Hi.")).run(&["run", "--continue", "hi"]);
    assert_contains(&run.last_request().user_text(), "\"permission_mode\":\"plan");
    assert!(!rig.path("made").exists());
}

#[test]
fn a_hook_that_the_sandbox_stops_says_how_to_widen_it() {
    let run = with_hooks(&[("Stop", "", "date >>~/hooks.log")]).ask(Script::new().says("Hi."), "hi");
    assert_contains(&run.assert_code(0).stderr, "the sandbox may be the cause");
    assert_contains(&run.stderr, "- { id: hooks, widen: { user: {");
}
