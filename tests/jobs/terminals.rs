//! The `terminal_*` tools.

use serde_json::{Value, json};

use super::{Commands, SCATTER, all_scattered_are_dead, with_narrowing};
use crate::support::{Rig, Script, Terminal, assert_contains, wait_until};

fn rig() -> Rig {
    Rig::new().patch("- { id: tool-terminal, disabled: false }")
}

fn opened() -> Script {
    Script::new().calls("terminal_open", json!({ "type": "shell", "name": "main" }))
}

/// Waits for `awaited` or for the shell's prompt, and never for a pause.
fn send(text: &str, awaited: &str) -> Value {
    json!({ "sessionId": "pty-1", "text": text, "waitFor": awaited, "timeoutMs": 120_000 })
}

fn command(text: &str) -> Value {
    send(text, "no such text")
}

#[test]
fn terminals_are_off_until_their_row_is_on() {
    let run = Rig::new().ask(Script::new().says("Hi."), "hi");
    assert!(!run.last_request().tool_names().iter().any(|name| name.starts_with("terminal_")));
}

#[test]
fn a_terminal_keeps_its_state_and_shows_plain_text() {
    let rig = rig();
    rig.write("sub/file", "");
    let script = opened()
        .calls("terminal_send", command("cd sub; X=kept"))
        .calls("terminal_send", command(r"test -t 0 && printf '10%%\r\033[K\033[31m%s\033[0m' $X; ls; false"))
        .calls("terminal_send", command("echo one\nsleep 0.2; echo $((1+1))!"))
        .calls("terminal_send", command("seq 700"))
        .calls("terminal_read", json!({ "sessionId": "pty-1", "offset": 600, "count": 2 }))
        .calls("terminal_list", json!({}))
        .calls("terminal_send", command("exit 7"))
        .calls("terminal_send", command("ls"))
        .calls("terminal_close", json!({ "sessionId": "pty-1" }))
        .calls("terminal_read", json!({ "sessionId": "pty-1" }));
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_eq!(texts[0], "Opened pty-1.\n[at the shell's prompt]");
    assert!(texts[2].ends_with("\nkeptfile\n[at the shell's prompt; exit code: 1]"), "{}", texts[2]);
    assert_contains(&texts[3], "2!\n[at the shell's prompt]");
    assert!(texts[5].starts_with("100\n101\n[") && texts[5].contains("600 after"), "{}", texts[5]);
    assert_eq!(texts[6], "pty-1 \"main\" [at the shell's prompt]");
    assert_contains(&texts[7], "[ended with exit code 7]");
    assert_contains(&texts[8], "pty-1 has ended with exit code 7; open another");
    assert_eq!(texts[9], "Closed pty-1.");
    assert_contains(&texts[10], "there is no terminal \"pty-1\"");
}

#[test]
fn a_repl_takes_input_and_a_signal_stops_only_the_foreground() {
    let rig = rig();
    let signal = |name| json!({ "sessionId": "pty-1", "signal": name });
    let script = opened()
        .calls("terminal_signal", signal("SIGKILL"))
        .calls("terminal_send", send("python3 -q", ">>>"))
        .calls("terminal_send", send("6 * 7", "42"))
        .calls("terminal_send", json!({ "sessionId": "pty-1", "text": "import time; time.sleep(300)" }))
        .calls("terminal_send", json!({ "sessionId": "pty-1", "text": "", "submit": false, "timeoutMs": 1 }))
        .calls("terminal_signal", signal("SIGKILL"))
        .calls(
            "terminal_send",
            json!({ "sessionId": "pty-1", "text": "", "submit": false, "waitFor": "no such text" }),
        )
        .calls("terminal_send", command(&"x".repeat(5000)));
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[1], "nothing runs in the foreground");
    assert_contains(&texts[3], "\n42");
    assert_contains(&texts[4], "[quiet: ");
    assert_contains(&texts[5], "[still busy after 1 ms]");
    assert_contains(&texts[7], "[at the shell's prompt; exit code: 137]");
    assert_contains(&texts[8], "write the text to a file");
}

#[test]
fn a_terminal_is_in_the_sandbox_and_leaves_nothing_behind() {
    let rig = rig();
    let script = opened()
        .calls("terminal_send", command("touch ../outside; echo key=$DEEPSEEK_API_KEY."))
        .calls("terminal_send", command(SCATTER))
        .calls("terminal_close", json!({ "sessionId": "pty-1" }))
        .calls("bash", json!({ "command": "flock -n lock echo free" }))
        .calls("terminal_open", json!({}))
        .calls("terminal_send", json!({ "sessionId": "pty-2", "text": SCATTER, "waitFor": "no such text" }));
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[1], "Read-only file system\nkey=.\n");
    assert_eq!(texts[4], "free\n");
    assert!(all_scattered_are_dead(&rig));
}

#[test]
fn a_terminal_cannot_keep_an_approval() {
    let allow =
        "- { id: permissions, config: { allow: [{ tool: terminal_open, permission: danger-full-access }] } }";
    let open = json!({ "sandbox_permissions": "danger-full-access", "justification": "to get out" });
    let script = Script::new().calls("terminal_open", open).calls("terminal_list", json!({}));
    let texts = rig().patch(allow).ask(script.says("Done."), "go").tool_texts();
    assert_contains(&texts[0], "an approval lasts for one call");
    assert_eq!(texts[1], "No terminal is open.");
}

#[test]
fn endless_output_in_a_terminal_is_bounded() {
    let rig = rig().patch("- { id: tool-terminal, budget: { memory-mb: 16 } }");
    let script = opened().calls("terminal_send", command("yes $(printf %0200d 0) | head -c 3M"));
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert!(texts[1].len() < 33_000);
    assert!(texts[1].contains("bytes omitted. `terminal_read` has them"));
    assert!(texts[1].ends_with("[at the shell's prompt]"));
}

#[test]
fn a_terminal_takes_no_input_under_a_scope_that_was_narrowed_after_it_opened() {
    let rig = with_narrowing(rig());
    let script = opened()
        .calls("terminal_send", command("touch narrow # confine"))
        .calls("terminal_send", command("touch wide"));
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[1], "opened with more permissions than you have now");
    assert!(!rig.path("narrow").exists() && rig.path("wide").exists());
}

#[test]
fn plan_mode_ends_what_could_write_and_wakes_nobody() {
    let rig = rig();
    let before = opened().starts("sleep 300").says("Ready.");
    let planning =
        before.calls("terminal_send", command("touch old")).calls("terminal_open", json!({})).calls(
            "terminal_send",
            json!({ "sessionId": "pty-2", "text": "touch new", "waitFor": "no such text" }),
        );
    rig.script(planning.says("Planned."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("prepare").expect("Ready.").enter("/plan on");
    wait_until("the job's end is logged", || {
        rig.log().text.contains("has ended: killed as plan mode changed")
    });
    assert_eq!(rig.model.request_count(), 3);
    terminal.enter("plan").expect("Planned.").quit();
    let results = rig.model.requests().pop().unwrap().tool_results();
    assert_contains(&results[2].text, "pty-1 has ended by signal 9");
    assert_contains(&results[4].text, "Read-only file system");
    assert!(!rig.path("old").exists() && !rig.path("new").exists());
}

#[test]
fn rules_that_deny_a_command_or_an_edit_hold_in_a_terminal_and_in_the_editor() {
    let rules = "[{ tool: bash, command: touch }, { tool: write, path: '*.lock' }]";
    let rig = rig().patch(&format!("- {{ id: permissions, config: {{ deny: {rules} }} }}"));
    let script =
        opened().calls("terminal_send", command("touch a")).calls("terminal_send", command("echo >b"));
    assert_contains(&rig.ask(script.says("Done."), "go").tool_texts()[1], "the user's rules deny it");
    let create = |path| json!({ "command": "create", "path": path, "file_text": "" });
    let script =
        Script::new().calls("str_replace_editor", create("c.lock")).calls("str_replace_editor", create("d"));
    rig.script(script.says("Done.")).run(&["run", "--preset", "minimal", "go"]);
    assert_eq!(["a", "b", "c.lock", "d"].map(|name| rig.path(name).exists()), [false, true, false, true]);
}
