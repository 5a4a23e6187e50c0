//! Hooks from Claude Code's and Codex's files, with real scripts.

mod authority;
mod files;
mod turns;

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script, assert_contains, fixture};

const USER_FILE: &str = ".claude/settings.json";

fn file_of(hooks: &[(&str, &str, &str)]) -> Value {
    let mut file = json!({ "hooks": {} });
    for (event, matcher, command) in hooks {
        let mut groups = file["hooks"][event].as_array().cloned().unwrap_or_default();
        groups.push(json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }));
        file["hooks"][event] = groups.into();
    }
    file
}

fn with_file(name: &str, content: impl AsRef<[u8]>) -> Rig {
    let rig = Rig::new();
    rig.write(rig.user_home.join(name), content);
    rig
}

/// Each is an event, a matcher and a command.
fn with_hooks(hooks: &[(&str, &str, &str)]) -> Rig {
    with_file(USER_FILE, file_of(hooks).to_string())
}

/// A hook that adds its input to the file `seen`.
const RECORD: &str = "cat >>seen";

fn seen(rig: &Rig) -> Vec<Value> {
    rig.read("seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn prints(answer: Value) -> String {
    format!("cat <<'EOF'\n{answer}\nEOF")
}

fn specific(fields: Value) -> String {
    prints(json!({ "hookSpecificOutput": fields }))
}

fn running(commands: &[&str]) -> Script {
    let call = |script: Script, command| script.calls("bash", json!({ "command": command }));
    commands.iter().fold(Script::new(), call).says("Done.")
}

#[test]
fn a_hook_gets_the_call_and_its_result_under_claude_codes_names() {
    let rig = with_hooks(&[
        ("PreToolUse", "", RECORD),
        ("PostToolUse", "Bash|Write", RECORD),
        ("PostToolUseFailure", "*", RECORD),
    ]);
    let script = Script::new()
        .calls("bash", json!({ "command": "echo out; echo err >&2", "timeoutMs": 90_000 }))
        .calls("write", json!({ "file_path": "sub/../a.txt", "content": "text" }))
        .calls("read", json!({ "file_path": "missing" }));
    rig.ask(script.says("Done."), "go").assert_code(0);
    let (seen, log) = (seen(&rig), rig.log());
    assert_eq!(
        seen[0],
        json!({
            "session_id": log.id(),
            "transcript_path": "/dev/null",
            "cwd": rig.workspace,
            "permission_mode": "default",
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": { "command": "echo out; echo err >&2", "timeout": 90_000 },
            "tool_use_id": "call_1_0",
        })
    );
    assert_eq!(
        [&seen[1]["tool_response"]["stdout"], &seen[1]["tool_response"]["stderr"]],
        ["out\n", "err\n"]
    );
    assert_eq!(seen[3]["tool_input"], json!({ "file_path": rig.path("a.txt"), "content": "text" }));
    assert_eq!([&seen[5]["hook_event_name"], &seen[5]["tool_name"]], ["PostToolUseFailure", "Read"]);
    assert_eq!(
        log.data_of("hook/invoked")[1]["handlerId"],
        "~/.claude/settings.json#hooks.PostToolUse[0].hooks[0]"
    );
    assert_eq!(log.data_of("hook/result").iter().filter(|result| result["decision"] == "pass").count(), 6);
}

#[test]
fn exit_code_2_blocks_a_call_and_other_failures_only_warn_once() {
    let guard = r#"python3 -c '
import json, sys
if "forbidden" in json.load(sys.stdin)["tool_input"]["command"]:
    print("use trash instead", file=sys.stderr)
    sys.exit(2)'"#;
    let rig = with_hooks(&[("PreToolUse", "Bash", guard), ("PreToolUse", "Bash", "echo oops >&2; exit 1")]);
    let run = rig.ask(running(&["touch forbidden", "touch allowed"]), "go");
    assert_contains(&run.tool_texts()[0], "a hook of the user's blocked it: use trash instead");
    assert!(!rig.path("forbidden").exists() && rig.path("allowed").exists());
    assert_eq!(
        run.stderr.matches("hooks.PreToolUse[1].hooks[0] exited with code 1: oops").count(),
        1,
        "{}",
        run.stderr
    );
}

#[test]
fn deny_beats_ask_which_beats_allow() {
    let decide = |word: &str| {
        specific(json!({ "permissionDecision": word, "permissionDecisionReason": format!("said {word}") }))
    };
    let outcome = |words: &[&str]| {
        let commands: Vec<_> = words.iter().map(|word| decide(word)).collect();
        let hooks: Vec<_> = commands.iter().map(|command| ("PreToolUse", "Bash", command.as_str())).collect();
        with_hooks(&hooks).ask(running(&["echo ran"]), "go").tool_texts().remove(0)
    };
    assert_eq!(outcome(&["allow"]), "ran\n");
    assert_contains(&outcome(&["allow", "ask"]), "confirm it (said ask), and they could not be asked");
    assert_contains(&outcome(&["allow", "ask", "deny"]), "blocked it: said deny");
}

#[test]
fn a_hook_rewrites_a_call_and_the_users_rules_see_the_result() {
    let rewrite =
        |command: &str| specific(json!({ "updatedInput": { "command": command, "timeout": 90_000 } }));
    let script =
        || Script::new().calls("bash", json!({ "command": "echo asked", "workdir": "/" })).says("Done.");
    let rig = with_hooks(&[("PreToolUse", "Bash", &rewrite("pwd"))]);
    assert_eq!(rig.ask(script(), "go").tool_texts(), ["/\n"]);
    let rig = rig.patch("- { id: permissions, config: { deny: [{ command: pwd }] } }");
    assert_contains(&rig.ask(script(), "go").tool_texts()[0], "the user's rules deny it");
}

#[test]
fn after_a_call_a_hook_gives_feedback_and_context_or_replaces_the_result() {
    let rig = with_hooks(&[
        ("PostToolUse", "Write", "echo 'line too long' >&2; exit 2"),
        ("PostToolUse", "Write", &specific(json!({ "additionalContext": "It is generated." }))),
        (
            "PostToolUse",
            "Bash",
            &specific(json!({ "updatedToolOutput": { "stdout": "[masked]", "stderr": "" } })),
        ),
        ("PostToolUse", "Bash", &prints(json!({ "systemMessage": "one key was masked" }))),
    ]);
    let script = Script::new().calls("write", json!({ "file_path": "a", "content": "" }));
    let run = rig.ask(script.calls("bash", json!({ "command": "echo hunter$((1+1))" })).says("Done."), "go");
    let texts = run.tool_texts();
    assert!(texts[0].starts_with("Created ") && texts[0].ends_with("line too long"), "{}", texts[0]);
    assert_contains(&run.requests[1].user_text(), "It is generated.");
    assert_eq!(texts[1], "[masked]");
    assert_contains(&run.stderr, "one key was masked");
    assert!(!rig.log().text.contains("hunter2") && !run.last_request().text.contains("one key was masked"));
}

#[test]
fn matchers_and_conditions_pick_the_calls_and_a_repeated_command_runs_once() {
    let note = |name: &str| format!("echo {name} >>ran");
    let mut file = file_of(&[
        ("PreToolUse", "Edit|Write", &note("exact")),
        ("PreToolUse", "Rea", &note("partial")),
        ("PreToolUse", "^Gl.b$", &note("pattern")),
        ("PreToolUse", "glob", &note("pattern")),
        ("PreToolUse", "Bash", &note("push")),
    ]);
    file["hooks"]["PreToolUse"][4]["hooks"][0]["if"] = "Bash(git push *)".into();
    let rig = with_file(USER_FILE, file.to_string());
    let script = Script::new()
        .calls("write", json!({ "file_path": "a", "content": "" }))
        .calls("read", json!({ "file_path": "a" }))
        .calls("glob", json!({ "pattern": "*" }))
        .calls("bash", json!({ "command": "echo git pushed" }))
        .calls("bash", json!({ "command": "false && git push" }));
    rig.ask(script.says("Done."), "go").assert_code(0);
    assert_eq!(rig.read("ran"), "exact\npattern\npush\n");
}

#[test]
fn a_guard_on_bash_or_edit_also_holds_in_terminals_jobs_and_the_minimal_preset() {
    let rig = with_hooks(&[("PreToolUse", "Bash|Write", "tee -a seen | grep -q forbidden && exit 2; true")])
        .patch("- { id: tool-terminal, disabled: false }");
    let script = Script::new()
        .calls("bash", json!({ "command": "touch forbidden", "run_in_background": true }))
        .calls("terminal_open", json!({}))
        .calls("terminal_send", json!({ "sessionId": "pty-1", "text": "touch forbidden", "command": "ls" }));
    rig.ask(script.says("Done."), "go").assert_code(0);
    let create = json!({ "command": "create", "path": "forbidden", "file_text": "" });
    rig.script(Script::new().calls("str_replace_editor", create).says("Done."))
        .run(&["run", "--preset", "minimal", "go"]);
    assert!(!rig.path("forbidden").exists());
    let seen = seen(&rig);
    assert_eq!(seen[1]["tool_input"]["command"], "touch forbidden");
    assert_eq!(seen[2]["tool_input"]["file_path"], json!(rig.path("forbidden")));
}

#[test]
fn codex_hooks_see_edits_as_patches_and_their_feedback_replaces_a_result() {
    let file = file_of(&[
        ("PreToolUse", "^apply_patch$", RECORD),
        ("PostToolUse", "Bash", "cat >>seen; echo withheld >&2; exit 2"),
    ]);
    let rig = with_file(".codex/hooks.json", file.to_string());
    let script = Script::new()
        .calls("write", json!({ "file_path": "a", "content": "one\n" }))
        .calls("edit", json!({ "file_path": "a", "old_string": "one", "new_string": "two" }))
        .calls("bash", json!({ "command": "cat a" }));
    let texts = rig.ask(script.says("Done."), "go").tool_texts();
    let (seen, path) = (seen(&rig), rig.path("a").display().to_string());
    assert_eq!(
        seen[0]["tool_input"]["command"],
        format!("*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch\n")
    );
    assert_contains(seen[1]["tool_input"]["command"].as_str().unwrap(), "@@\n-one\n+two\n");
    assert_eq!([&seen[2]["tool_response"], &seen[2]["turn_id"]], ["two\n", "1"]);
    assert_eq!(texts[2], "[feedback from a hook of the user's]\nwithheld");
}

#[test]
fn a_hook_that_hangs_floods_or_ignores_a_large_input_holds_nothing_up() {
    let mut file =
        file_of(&[("PreToolUse", "", "sleep 300"), ("PreToolUse", "", "yes"), ("PreToolUse", "", "true")]);
    file["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 0.05.into();
    let rig = with_file(USER_FILE, file.to_string());
    let write = json!({ "file_path": "big", "content": "x".repeat(300_000) });
    let run = rig.ask(Script::new().calls("write", write).says("Done."), "go");
    assert_eq!(rig.read("big").len(), 300_000);
    assert_contains(&run.stderr, "took more than 0.05 s, and was killed");
    assert_contains(&run.stderr, "printed more than 4 MiB, and was killed");
    assert!(!run.stderr.contains("PreToolUse[2]"), "{}", run.stderr);
}

#[test]
fn an_async_hook_is_not_waited_for_and_decides_nothing() {
    let mut file =
        file_of(&[("PreToolUse", "Write", "until [ -e a ]; do sleep 0.01; done; touch after; exit 2")]);
    file["hooks"]["PreToolUse"][0]["hooks"][0]["async"] = true.into();
    let rig = with_file(USER_FILE, file.to_string());
    let wait = json!({ "command": "until [ -e after ]; do sleep 0.01; done; echo seen" });
    let calls = Reply::new().call("write", json!({ "file_path": "a", "content": "" })).call("bash", wait);
    assert_eq!(rig.ask(Script::new().then(calls).says("Done."), "go").tool_texts()[1], "seen\n");
}

#[test]
fn a_hook_that_asks_puts_the_call_to_the_person() {
    let rig = with_hooks(&[("PreToolUse", "", &specific(json!({ "permissionDecision": "ask" })))]);
    let grants = json!({
        "console": true,
        "provide": ["tenon:kernel/app"],
        "import": ["tenon:agent/agents", "tenon:agent/question-desk"],
    });
    let person = json!({ "id": "person", "name": fixture("probe-person"), "grants": grants });
    let profile = json!({ "bundles": ["base"], "preset": "standard", "patch": [{ "insert": [person] }] });
    rig.write(rig.home.join("profiles/person.yml"), profile.to_string());
    let mut running = rig.script(running(&["touch yes", "touch no"])).spawn(&["--profile", "person"]);
    let replies = [json!([["call_1_0", ["Allow"], null]]), json!([["call_2_0", [], "not now"]])];
    writeln!(
        running.stdin(),
        "send go\nquestion\nreply {}\nquestion\nreply {}\nidle",
        replies[0],
        replies[1]
    )
    .unwrap();
    let run = running.finish();
    assert_contains(&run.stdout, "touch yes");
    assert_contains(&run.tool_texts()[1], "they refused, saying: not now");
    assert!(rig.path("yes").exists() && !rig.path("no").exists());
}
