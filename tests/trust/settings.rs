//! Files that rows are handed by name: the user's at once, and the project's once they are trusted.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{PATCH, ask, trust};
use crate::support::{Rig, Script, Terminal, assert_contains, fixture};

const IGNORED: &str = "this project's own.json is ignored";

fn granted(settings: Value) -> Rig {
    let row = json!({ "id": "probe", "name": fixture("probe-settings"), "grants": { "settings": settings } });
    Rig::new().patch(&json!([{ "insert": [row] }]).to_string())
}

fn looking() -> Script {
    Script::new().calls("settings", json!({})).says("Looked.")
}

#[track_caller]
fn handed(rig: &Rig) -> String {
    rig.ask(looking(), "go").tool_texts().remove(0)
}

#[test]
fn a_row_gets_the_users_files_that_it_names_and_only_the_keys_that_it_names() {
    let rig = granted(json!([
        { "file": "~/.other/settings.json", "keys": ["hooks"] },
        { "file": "$TENON_HOME/notes.txt" },
        { "file": "~/broken.json", "keys": ["hooks"] },
        { "file": "~/absent" },
        { "file": "~/.other" },
    ]));
    rig.write(
        rig.user_home.join(".other/settings.json"),
        "\u{feff}{\"token\": \"t\",\r\n\"hooks\": [1,  2]}\r\n",
    );
    rig.write(rig.user_home.join("broken.json"), "{\"token\": ");
    rig.write(rig.home.join("notes.txt"), b"\xff\xfeh\0i\0");
    let text = handed(&rig);
    for part in [
        "settings.json: {\n  \"hooks\": [1,  2]\n} []",
        "notes.txt: hi []",
        "it is not a JSON object: EOF",
        "absent: Content::Missing",
        ".other: Content::Folder",
    ] {
        assert_contains(&text, part);
    }
    assert!(!text.contains("token"), "{text}");
    assert_eq!(handed(&granted(json!([]))), "reaches: false");
}

#[test]
fn a_projects_file_gives_its_text_variables_and_origins_only_while_it_is_trusted() {
    let rig =
        granted(json!([{ "file": "own.json", "variables": true, "origins": "url" }])).env("WORD", "a\"b");
    let text = r#"{"a": {"url": "http://127.0.0.1:${PORT:-9}/x"}, "b": "${WORD} ${UNSET}"}"#;
    rig.write("own.json", text);
    assert_eq!(handed(&rig), "own.json: Content::Untrusted\nreaches: false");
    assert_contains(&ask(&rig).stderr, IGNORED);

    let shown = trust(&rig);
    for part in [&format!("  | {text}\n"), "to: http://127.0.0.1:9\n", "secret or not: PORT, UNSET, WORD\n"] {
        assert_contains(&shown, part);
    }
    let expanded = r#"{"a": {"url": "http://127.0.0.1:9/x"}, "b": "a\"b ${UNSET}"}"#;
    assert_eq!(handed(&rig), format!("own.json: {expanded} [\"UNSET\"]\nreaches: true"));
    assert!(!ask(&rig).stderr.contains(IGNORED));

    rig.write("own.json", "{}");
    assert_contains(&handed(&rig), "Untrusted");
    assert_contains(&ask(&rig).stderr, "no longer what you trusted");
    assert_contains(&trust(&rig), "own.json has changed");
    rig.run(&["trust", "--revoke"]).answer();
    assert_contains(&handed(&rig), "Untrusted");
}

#[test]
fn each_file_is_trusted_by_itself_and_other_keys_do_not_count() {
    let rig = granted(json!([{ "file": "own.json", "keys": ["hooks"] }]));
    rig.write("own.json", r#"{"theme": 1}"#);
    assert!(!ask(&rig).stderr.contains(IGNORED));
    rig.write(PATCH, "- { id: tool-bash, disabled: true }");
    rig.write("own.json", r#"{"theme": 1, "hooks": 1}"#);
    trust(&rig);
    rig.write("own.json", r#"{"theme": 2, "hooks": 1}"#);
    assert_contains(&handed(&rig), r#""hooks": 1"#);
    rig.write("own.json", r#"{"hooks": 2}"#);
    assert_contains(&handed(&rig), "Untrusted");
    assert!(!ask(&rig).last_request().tool_names().contains(&"bash"));
}

#[test]
fn a_users_file_that_the_model_could_have_written_needs_trust() {
    let rig = granted(json!([{ "file": "~/own.json" }]));
    symlink(rig.write("dotfiles/own.json", "mine"), rig.user_home.join("own.json")).unwrap();
    assert_contains(&handed(&rig), "Untrusted");
    trust(&rig);
    assert_contains(&handed(&rig), "mine");
}

#[test]
fn a_running_process_keeps_the_trusted_text_of_a_file_that_is_edited_or_removed() {
    let rig = granted(json!([{ "file": "own.json" }, { "file": "$TENON_HOME/more" }]));
    let rig = rig.env("TENON_LOG", "tenon::reload=info");
    rig.write("own.json", "first");
    trust(&rig);
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.expect("tenon> ");
    let mut after = |change: &dyn Fn()| {
        change();
        rig.script(looking());
        terminal.expect("is in effect").press("go\n").expect("Looked.").expect("tenon> ");
        rig.model.requests().pop().unwrap().tool_results().pop().unwrap().text
    };
    let edited = after(&|| drop([rig.write("own.json", "second"), rig.write(rig.home.join("more"), "1")]));
    assert_contains(&edited, "own.json: first []\n$TENON_HOME/more: 1");
    assert_contains(&after(&|| drop(trust(&rig))), "own.json: second");
    let removed = after(&|| {
        std::fs::remove_file(rig.path("own.json")).unwrap();
        rig.write(rig.home.join("more"), "2");
    });
    assert_contains(&removed, "own.json: second []\n$TENON_HOME/more: 2");
    assert_contains(&after(&|| drop(rig.run(&["trust", "--revoke"]))), "own.json: Content::Missing");
}

#[test]
fn a_row_can_wait_until_it_is_configured() {
    let rig = granted(json!([{ "file": "~/own" }])).patch("- { id: probe, if-configured: true }");
    assert!(!ask(&rig).last_request().tool_names().contains(&"settings"));
    rig.write(rig.user_home.join("own"), "here");
    assert_contains(&handed(&rig), "here");
}
