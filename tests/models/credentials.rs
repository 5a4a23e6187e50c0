//! `tenon credentials`, and who can read what it stores.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Rig, Run, Script, Terminal, assert_contains};

const NAME: &str = "DEEPSEEK_API_KEY";
const KEY: &str = "sk-stored-51e0aa";

fn set(rig: &Rig, name: &str, input: &str) -> Run {
    let mut running = rig.spawn(&["credentials", "set", name]);
    // A refused name ends the command before it reads.
    running.stdin().write_all(input.as_bytes()).ok();
    running.finish()
}

fn with_stored_key() -> Rig {
    let rig = Rig::new().without_env(NAME);
    set(&rig, NAME, &format!("\u{feff}{KEY}\r\n\r\n")).assert_code(0);
    rig
}

#[track_caller]
fn key_sent(rig: &Rig) -> String {
    rig.ask(Script::new().says("Hi."), "hello").last_request().header("x-api-key").unwrap().to_owned()
}

#[test]
fn a_key_is_stored_for_its_owner_alone_used_replaced_listed_and_removed() {
    let rig = with_stored_key();
    let mode = |path: &str| fs::metadata(rig.home.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("credentials"), mode("credentials/DEEPSEEK_API_KEY")), (0o700, 0o600));
    assert_eq!(key_sent(&rig), KEY);
    assert_contains(&rig.run(&["doctor"]).stdout, "DEEPSEEK_API_KEY is set");
    set(&rig, NAME, "sk-second").assert_code(0);
    set(&rig, "ACME_KEY", "sk-third").assert_code(0);
    assert_eq!(key_sent(&rig), "sk-second");
    assert_eq!(rig.run(&["credentials", "list"]).answer(), "ACME_KEY\nDEEPSEEK_API_KEY");

    rig.run(&["credentials", "remove", NAME]).assert_code(0);
    assert_contains(&rig.ask(Script::new(), "hello").assert_code(2).stderr, "tenon credentials set");
    assert_contains(&rig.run(&["credentials", "remove", NAME]).assert_code(2).stderr, "no key is stored");
}

#[test]
fn the_environment_wins_unless_it_is_blank() {
    let rig = with_stored_key().env(NAME, "sk-from-the-shell");
    assert_eq!(key_sent(&rig), "sk-from-the-shell");
    assert_contains(rig.run(&["credentials", "list"]).answer(), "not in use");
    assert_eq!(key_sent(&rig.env(NAME, " ")), KEY);
}

#[test]
fn a_key_given_as_an_argument_is_refused_and_not_repeated() {
    let rig = Rig::new();
    let (assigned, flagged) = (format!("{NAME}={KEY}"), format!("--key={KEY}"));
    for arguments in [&[NAME, KEY][..], &[KEY], &[&assigned], &[NAME, &flagged]] {
        let run = rig.run(&[&["credentials", "set"], arguments].concat());
        assert!(!run.assert_code(2).stderr.contains(KEY), "{}", run.stderr);
    }
    assert_eq!(rig.run(&["credentials", "list"]).answer(), "");
}

#[test]
fn bad_input_keeps_the_old_key() {
    let rig = with_stored_key();
    for input in ["", "\n", "two\nlines", &"k".repeat(20_000)] {
        assert_contains(&set(&rig, NAME, input).assert_code(2).stderr, "one line");
    }
    assert_contains(&set(&rig, "../patch.yml", KEY).assert_code(2).stderr, "environment variable");
    assert_eq!(key_sent(&rig), KEY);
}

#[test]
fn a_typed_key_is_not_shown() {
    let rig = Rig::new().without_env(NAME);
    let mut terminal = Terminal::start(&rig, &["credentials", "set", NAME]);
    terminal.expect("(not shown): ").wait_for_no_echo().press(KEY).press("\n").expect("Stored");
    assert!(!terminal.screen().contains(KEY));
    assert_eq!(key_sent(&rig), KEY);
}

#[test]
fn a_key_that_other_users_can_read_is_not_used_nor_passed_over() {
    let rig = with_stored_key().env("ANTHROPIC_API_KEY", super::ANTHROPIC_KEY);
    fs::set_permissions(rig.home.join("credentials").join(NAME), Permissions::from_mode(0o644)).unwrap();
    let run = rig.ask(Script::new(), "hello");
    assert_contains(&run.assert_code(1).stderr, "chmod 600");
    assert!(run.requests.is_empty());
}

#[test]
fn no_tool_reads_a_stored_key() {
    let rig = with_stored_key().env("TENON_LOG", "trace");
    let folder = rig.home.join("credentials");
    let script = Script::new()
        .calls("read", json!({ "file_path": folder.join(NAME) }))
        .calls("grep", json!({ "pattern": "sk-", "path": rig.home }))
        .calls("bash", json!({ "command": format!("cat {}/*; env", folder.display()) }));
    let run = rig.ask(script.says("Done."), "look");
    assert_eq!(run.assert_code(0).tool_results().len(), 3);
    for text in [&run.stderr, &rig.log().text, &run.last_request().text] {
        assert!(!text.contains(KEY), "the key is in:\n{text}");
    }
}

#[test]
fn no_row_can_have_the_keys_as_its_store() {
    let grants = json!({ "provide": ["tenon:agent/persistence"], "store": "credentials" });
    let rig = with_stored_key().patch(&json!([{ "id": "persistence-zstd", "grants": grants }]).to_string());
    assert_contains(&rig.ask(Script::new(), "hello").stderr, "only the host reads the stored credentials");
}
