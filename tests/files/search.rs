//! What `glob` and `grep` find.

use std::fs::{self, File};
use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, UNIX_EPOCH};

use super::{assert_refused, glob, grep, reply, run, succeeded, with};
use crate::support::{Reply, Rig, Script, assert_contains};

#[test]
fn glob_finds_files_in_dot_folders_and_ignored_ones_newest_first() {
    let rig = Rig::new();
    for (age, name) in (0..).zip([".ci/test.yml", "build/out.yml", ".ci/lint.yml", ".git/kept.yml"]) {
        let time = UNIX_EPOCH + Duration::from_secs(1000 - age);
        File::open(rig.write(name, "")).unwrap().set_modified(time).unwrap();
    }
    rig.write(".gitignore", "build\n");
    let [dotted, anywhere, inside, none, invalid] = run(
        &rig,
        [glob(".ci/*.yml"), glob("*.yml"), with(glob("*"), "path", "build"), glob("*.rs"), glob("[")],
    );
    assert_eq!(dotted.text, ".ci/test.yml\n.ci/lint.yml");
    assert_eq!(anywhere.text, ".ci/test.yml\nbuild/out.yml\n.ci/lint.yml");
    assert_eq!(inside.text, "build/out.yml");
    assert_eq!(succeeded(&none), "No files found.");
    assert_refused(&invalid, "unclosed character class");
}

#[test]
fn grep_lists_lines_in_order_and_skips_hidden_ignored_and_binary_files() {
    let rig = Rig::new();
    for name in ["b.rs", "a/c.py", ".hidden", "build/out", ".git/kept"] {
        rig.write(name, "first\r\nneedle 1\r\n");
    }
    rig.write(".gitignore", "build\n");
    rig.write("binary", "needle 1\n\0");
    let search = || grep(r"needle \d$");
    let [all, included, named, none, invalid] = run(
        &rig,
        [
            search(),
            with(search(), "include", "*.rs"),
            with(search(), "path", "build"),
            grep("hay"),
            grep("("),
        ],
    );
    assert_eq!(all.text, "a/c.py:2: needle 1\nb.rs:2: needle 1");
    assert_eq!(included.text, "b.rs:2: needle 1");
    assert_eq!(named.text, "build/out:2: needle 1");
    assert_eq!(succeeded(&none), "No matches found.");
    assert_refused(&invalid, "unclosed group");
}

#[test]
fn too_many_results_are_cut_and_say_so() {
    let rig = Rig::new();
    for number in 0..130 {
        rig.write(format!("{number:03}.txt"), format!("short\nshort\n{}\n", "wide ".repeat(300)));
    }
    let [files, short, wide] = run(&rig, [glob("*.txt"), grep("short"), grep("wide")]);
    assert_contains(&files.text, "(The newest 100 of 130 files.");
    assert_contains(&short.text, "124.txt:2: short\n\n(The first 250 matches; there are more.");
    assert_contains(&wide.text, "(The first 33 matches; there are more.");
}

#[test]
fn grep_shows_a_piece_of_a_huge_line_and_its_memory_does_not_follow_the_files() {
    let rig = Rig::new();
    let filler = "x".repeat(1 << 20);
    rig.write("bundle.js", format!("{filler}needle{filler}"));
    for (name, piece) in [("lines.log", "an ordinary line\n".repeat(1 << 16)), ("one-line.log", filler)] {
        let mut log = File::create(rig.path(name)).unwrap();
        (0..128).for_each(|_| log.write_all(piece.as_bytes()).unwrap());
        log.write_all(b"\nlast needle\n").unwrap();
    }

    let (send_process, process) = mpsc::channel();
    let (send_start, start) = mpsc::channel();
    let script = Script::new()
        .then_with(move |_| {
            let process = process.recv().unwrap();
            send_start.send((process, peak_memory_mb(process))).unwrap();
            reply([grep("needle")])
        })
        .then_with(move |_| {
            let (process, before) = start.recv().unwrap();
            Reply::new().text(&(peak_memory_mb(process) - before).to_string())
        });
    let running = rig.script(script).spawn(&["run", "go"]);
    send_process.send(running.id()).unwrap();
    let run = running.finish();

    let margin = "x".repeat(997);
    let bundle = format!("bundle.js:1: {margin}needle{margin} [line cut around the match]");
    let logs = format!("lines.log:{}: last needle\none-line.log:2: last needle", (128 << 16) + 2);
    assert_eq!(run.tool_texts(), [format!("{bundle}\n{logs}")]);
    assert!(run.answer().parse::<u64>().unwrap() < 64, "the search took {} MB", run.answer());
}

fn peak_memory_mb(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    peak.trim().parse::<u64>().unwrap() / 1024
}
