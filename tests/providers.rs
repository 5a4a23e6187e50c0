//! A patch alone moves the tools' files, or the session log, somewhere else.

use std::fs;

use crate::files::{assert_refused, edit, glob, grep, read, run, succeeded, write};
use crate::support::{Rig, Script, assert_contains, fixture};

fn memory_fs() -> String {
    format!(
        "- id: fs-local
  disabled: true
- insert:
    - id: memory-fs
      name: {}
      config:
        files: {{ notes.txt: old in memory, AGENTS.md: Answer in rhyme. }}
      grants:
        provide: [tenon:agent/fs, tenon:agent/fs-writer]
",
        fixture("memory-fs").display()
    )
}

/// Replaces the plugin of the existing row, where `memory_fs` adds a row of its own.
fn memory_persistence() -> String {
    format!(
        "- id: persistence-zstd
  name: {}
  grants:
    provide: [tenon:agent/persistence]
",
        fixture("memory-persistence").display()
    )
}

#[test]
fn every_file_tool_follows_the_fs_provider_and_nothing_reaches_the_disk() {
    let rig = Rig::new().patch(&memory_fs()).patch(&memory_persistence());
    rig.write("notes.txt", "old on disk");
    rig.write("disk-only.txt", "new on disk");
    let [shown, absent, _, _, listed, found] = run(
        &rig,
        [
            read("notes.txt"),
            read("disk-only.txt"),
            edit("notes.txt", "old", "new"),
            write("made.txt", "new as well"),
            glob("*.txt"),
            grep("new"),
        ],
    );
    assert_contains(succeeded(&shown), "1: old in memory");
    assert_refused(&absent, "not in memory");
    assert_eq!(listed.text, "made.txt\nnotes.txt");
    assert_eq!(found.text, "made.txt:1: new as well\nnotes.txt:1: new in memory");

    assert_eq!(rig.read("notes.txt"), "old on disk");
    assert_eq!(fs::read_dir(&rig.workspace).unwrap().count(), 2);
    assert!(rig.log_files().is_empty());
}

#[test]
fn project_instructions_follow_the_fs_provider() {
    let rig = Rig::new().patch(&memory_fs());
    rig.write("AGENTS.md", "Answer in prose.");
    let sent = rig.ask(Script::new().says("Done."), "go").last_request().user_text();
    assert_contains(&sent, "Answer in rhyme.");
    assert!(!sent.contains("Answer in prose."));
}

#[test]
fn the_session_log_follows_the_persistence_provider() {
    let rig = Rig::new().patch(&memory_persistence());
    let run = rig.ask(Script::new().says("Done."), "remember the milk");
    assert_eq!(run.answer(), "Done.");
    let kept: Vec<_> = run.stderr.lines().filter(|line| line.contains("kept in memory")).collect();
    for part in ["remember the milk", "assistant/message", "turn/end"] {
        assert_contains(&kept.concat(), part);
    }
    assert!(rig.log_files().is_empty());
}
