//! `tenon session rewind`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Rig, Script, Terminal, assert_contains};

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write", json!({ "file_path": path, "content": content }))
}

fn edit(path: &str, old: &str, new: &str) -> [(&'static str, Value); 2] {
    [
        ("read", json!({ "file_path": path })),
        ("edit", json!({ "file_path": path, "old_string": old, "new_string": new })),
    ]
}

fn turn(rig: &Rig, task: &str, calls: &[(&str, Value)]) {
    let script = calls.iter().fold(Script::new(), |script, (tool, call)| script.calls(tool, call.clone()));
    let resume: &[_] = if rig.log_files().is_empty() { &[] } else { &["--continue"] };
    let run = rig.script(script.says("Done.")).run(&[&["run", task], resume].concat());
    assert!(
        run.assert_code(0).tool_results().iter().all(|result| !result.is_error),
        "{:?}",
        run.tool_texts()
    );
}

/// `a.txt` is Latin-1 with CRLF, so that only its exact bytes will do.
fn three_turns() -> Rig {
    let rig = Rig::new();
    rig.write("a.txt", b"caf\xe9\r\none\r\n");
    turn(&rig, "first task", &edit("a.txt", "one", "two"));
    turn(&rig, "second task", &[&edit("a.txt", "two", "three")[..], &[write("new/b.txt", "made")]].concat());
    turn(&rig, "third task", &[edit("a.txt", "three", "four"), edit("new/b.txt", "made", "remade")].concat());
    rig
}

#[test]
fn the_conversation_goes_back_and_the_files_only_if_asked() {
    let rig = three_turns();
    let original = rig.log().text;
    assert_contains(
        &rig.run(&["session", "rewind", "last", "--turn", "1"]).assert_code(0).stderr,
        "2 changed files",
    );
    assert_eq!(rig.read("new/b.txt"), "remade");

    let next = rig
        .script(Script::new().says("ok"))
        .run(&["run", "--continue", "instead"])
        .last_request()
        .user_text();
    assert!(
        next.contains("first task") && !next.contains("second task") && !next.contains("third task"),
        "{next}"
    );
    assert!(rig.logs().iter().any(|log| log.text == original));
    rig.run(&["session", "verify", "--all"]).assert_code(0);
}

#[test]
fn files_are_listed_first_and_come_back_byte_for_byte() {
    let rig = three_turns();
    let rewind = |turn| ["session", "rewind", "last", "--turn", turn, "--files"];
    let unconfirmed = rig.run(&rewind("1"));
    for part in ["restore  ", "a.txt", "remove   ", "b.txt", "--yes"] {
        assert_contains(&unconfirmed.assert_code(2).stderr, part);
    }
    assert_eq!((rig.read("new/b.txt").as_str(), rig.log_files().len()), ("remade", 1));

    assert_eq!(Terminal::start(&rig, &rewind("1")).expect("Go ahead?").press("y\n").finish(), Some(0));
    assert_eq!(rig.read_bytes("a.txt"), b"caf\xe9\r\ntwo\r\n");
    assert!(!rig.path("new/b.txt").exists());

    rig.run(&[&rewind("0")[..], &["--yes"]].concat()).assert_code(0);
    assert_eq!(rig.read_bytes("a.txt"), b"caf\xe9\r\none\r\n");
    let next = rig.script(Script::new().says("ok")).run(&["run", "--continue", "afresh"]);
    assert!(!next.last_request().user_text().contains("task"));
}

#[test]
fn a_file_that_something_else_changed_is_named_and_left_and_so_is_gits() {
    let rig = Rig::new();
    let names = ["after.txt", "between.txt", "gone.txt", "linked.txt", "plain.txt", ".git/HEAD"];
    for name in names {
        rig.write(name, "one");
    }
    turn(&rig, "first", &names.map(|name| edit(name, "one", "two")).concat());
    rig.write("between.txt", "two, and mine");
    turn(&rig, "second", &edit("between.txt", "two", "three"));
    rig.write("after.txt", "mine");
    fs::remove_file(rig.path("gone.txt")).unwrap();
    fs::rename(rig.path("linked.txt"), rig.path("target.txt")).unwrap();
    std::os::unix::fs::symlink("target.txt", rig.path("linked.txt")).unwrap();

    let run = rig.run(&["session", "rewind", "last", "--turn", "0", "--files", "--yes"]);
    for name in &names[..4] {
        assert_contains(&run.assert_code(0).stderr, &format!("{name}\": something else has changed it"));
    }
    let contents =
        ["after.txt", "between.txt", "target.txt", "plain.txt", ".git/HEAD"].map(|name| rig.read(name));
    assert_eq!(contents, ["mine", "three, and mine", "two", "one", "two"]);
    assert!(!rig.path("gone.txt").exists());
}

#[test]
fn a_turn_that_was_summarised_away_can_be_returned_to() {
    let rig = Rig::new();
    for task in ["first task", &"second task ".repeat(200), "third task"] {
        turn(&rig, task, &[]);
    }
    assert_contains(
        rig.script(Script::new().says("Notes.")).run(&["run", "--continue", "/compact"]).answer(),
        "Compacted",
    );
    assert_contains(
        &rig.run(&["session", "rewind", "last", "--turn", "4"]).assert_code(2).stderr,
        "choose from 1 to 3",
    );
    assert_eq!(rig.run(&["session", "rewind", "last", "--turn", "3"]).assert_code(0).stderr, "");
    let next =
        rig.script(Script::new().says("ok")).run(&["run", "--continue", "go"]).last_request().user_text();
    assert!(next.contains("first task") && !next.contains("Notes."), "{next}");
}
