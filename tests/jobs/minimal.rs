//! The `minimal` preset.

use serde_json::{Value, json};

use super::{Commands, SCATTER, all_scattered_are_dead, with_narrowing};
use crate::support::{Rig, Script, assert_contains};

fn results(rig: &Rig, script: Script) -> Vec<String> {
    rig.script(script.says("Done.")).run(&["run", "--preset", "minimal", "go"]).assert_code(0).tool_texts()
}

fn edits(calls: impl IntoIterator<Item = Value>) -> Script {
    calls.into_iter().fold(Script::new(), |script, call| script.calls("str_replace_editor", call))
}

#[test]
fn the_model_gets_one_line_two_tools_and_the_task() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Be brief.");
    let run = rig.script(Script::new().says("Hi.")).run(&["run", "--preset", "minimal", "hello"]);
    let request = run.assert_code(0).last_request();
    assert_eq!(request.tool_names(), ["bash", "str_replace_editor"]);
    assert_eq!(request.system().lines().count(), 1);
    assert_eq!(request.user_text(), "hello");
}

#[test]
fn the_shell_keeps_its_state_through_awkward_commands() {
    let rig = Rig::new();
    let script = Script::new()
        .runs("mkdir sub; cd sub; X='it'\\''s'; f() { echo \"$X in ${PWD##*/}\"; }")
        .runs("if then")
        .runs("cat; read line; printf 'no\\0newline' >&2; (exit 9)")
        .runs("cat <<'EOF'\n$X !! é\nEOF")
        .runs("set -x")
        .runs("set +x; exec >/dev/null")
        .runs("f >&2; touch ../../outside");
    let texts = results(&rig, script);
    assert_eq!(texts[0], "(no output)");
    assert_contains(&texts[1], "syntax error");
    assert_eq!(texts[2], "no\0newline\n[exit code: 9]");
    assert_eq!(texts[3], "$X !! é\n");
    assert_eq!(texts[4], "(no output)");
    assert_contains(&texts[6], "it's in sub\n");
    assert_contains(&texts[6], "the sandbox may be the cause");
}

#[test]
fn a_shell_that_exits_or_times_out_is_replaced_and_the_model_is_told() {
    let rig = Rig::new();
    let script = Script::new()
        .runs("X=1; echo bye; exit 5")
        .runs(&format!("echo X=$X; Y=1; {SCATTER}"))
        .calls("bash", json!({ "command": "sleep 300", "timeoutMs": 50 }))
        .runs("echo Y=$Y; flock -n lock echo free")
        .runs(SCATTER);
    let texts = results(&rig, script);
    assert_eq!(
        texts[0],
        "bye\n[the shell has ended; the next command gets a new one, in the workspace]\n[exit code: 5]"
    );
    assert_eq!(texts[1], "X=\n");
    assert_contains(&texts[2], "the shell has ended");
    assert_contains(&texts[2], "timed out after 50 ms");
    assert_eq!(texts[3], "Y=\nfree\n");
    assert!(all_scattered_are_dead(&rig));
}

#[test]
fn an_approved_command_runs_apart_and_the_shell_gains_nothing() {
    let rig = Rig::new()
        .patch("- { id: permissions, config: { allow: [{ tool: bash, permission: danger-full-access }] } }");
    let raised = json!({
        "command": "touch ../approved; X=raised",
        "sandbox_permissions": "danger-full-access",
        "justification": "to write there",
    });
    let texts =
        results(&rig, Script::new().runs("X=own").calls("bash", raised).runs("echo $X; touch ../later"));
    assert!(texts[2].starts_with("own\n"), "{}", texts[2]);
    assert!(rig.root.join("approved").exists() && !rig.root.join("later").exists());
}

#[test]
fn the_editor_creates_views_replaces_and_inserts() {
    let rig = Rig::new();
    rig.write("dos.txt", "\u{feff}one\r\ntwo");
    rig.write("a/b/deep.txt", "");
    rig.write(".git/config", "");
    let texts = results(
        &rig,
        edits([
            json!({ "command": "create", "path": "a/new.txt", "file_text": "x\ny\nz\n" }),
            json!({ "command": "view", "path": "a/new.txt", "view_range": [2, 2] }),
            json!({ "command": "view", "path": "." }),
            json!({ "command": "str_replace", "path": "a/new.txt", "old_str": "y\n" }),
            json!({ "command": "str_replace", "path": "dos.txt", "old_str": "two", "new_str": "2" }),
            json!({ "command": "insert", "path": "dos.txt", "insert_line": 0, "new_str": "top\nnext\n" }),
            json!({ "command": "insert", "path": "dos.txt", "insert_line": 4, "insert_text": "end" }),
        ]),
    );
    assert_contains(&texts[1], "\n2: y\n\n(Lines 2-2 of 3. Continue with view_range=[3, -1].)");
    assert_eq!(texts[2], "a/new.txt\ndos.txt\n(These are the files down to two levels.)");
    assert_eq!(rig.read("a/new.txt"), "x\nz\n");
    assert_eq!(rig.read("dos.txt"), "\u{feff}top\r\nnext\r\none\r\n2\r\nend\r\n");
    assert_eq!(rig.log().data_of("file/change").len(), 5);
}

#[test]
fn the_editor_says_what_is_wrong_and_changes_nothing() {
    let rig = Rig::new();
    rig.write("f", "a\na\n");
    let (calls, errors): (Vec<_>, Vec<_>) = [
        (
            json!({ "command": "create", "path": "f", "file_text": "" }),
            "exists; change it with `str_replace`",
        ),
        (json!({ "command": "create", "path": "g" }), "needs `file_text`"),
        (json!({ "command": "create", "path": "../g", "file_text": "" }), "the sandbox denied writing"),
        (json!({ "command": "str_replace", "path": "f", "old_str": "a", "new_str": "b" }), "old_str is in"),
        (json!({ "command": "insert", "path": "f", "insert_line": 3, "new_str": "b" }), "has 2 lines"),
        (json!({ "command": "view", "path": "f", "view_range": [2, 1] }), "view_range is [first, last]"),
    ]
    .into_iter()
    .unzip();
    for (text, error) in results(&rig, edits(calls)).iter().zip(errors) {
        assert_contains(text, error);
    }
    assert_eq!(rig.read("f"), "a\na\n");
}

#[test]
fn a_narrowed_call_gets_a_shell_of_its_own() {
    let rig = with_narrowing(Rig::new());
    let texts = results(&rig, Script::new().runs("X=wide").runs("touch narrow$X # confine").runs("touch $X"));
    assert_contains(&texts[1], "'narrow': Read-only file system");
    assert!(rig.path("wide").exists());
}
