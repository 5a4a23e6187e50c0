//! The cache of compiled code, and loading in a small address space.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::json;

use super::{add, bytes_of, greet};
use crate::support::{Reply, Rig, Run, Script, assert_contains};

const COMPILING: &str = "compiling a plugin";

fn with_greet() -> Rig {
    let rig = Rig::new().env("TENON_LOG", "tenon_kernel::plugin=debug");
    rig.write(rig.root.join("greet.wasm"), greet());
    rig.patch("- insert: [{ id: greet, name: ./greet.wasm }]")
}

fn greeting() -> Script {
    Script::new().calls("greet", json!({ "name": "Ada" })).says("Done.")
}

/// How many plugins a successful greeting compiled.
#[track_caller]
fn compiled_in(run: &Run) -> usize {
    assert_eq!(run.assert_code(0).tool_texts()[0], "Hello, Ada!");
    assert!(!run.stderr.contains("WARN"), "{}", run.stderr);
    run.stderr.matches(COMPILING).count()
}

fn entries(rig: &Rig) -> Vec<PathBuf> {
    fs::read_dir(rig.home.join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_first_start_compiles_no_built_in_and_the_second_compiles_nothing() {
    let rig = with_greet();
    assert_eq!([(); 2].map(|()| compiled_in(&rig.ask(greeting(), "go"))), [1, 0]);
}

#[test]
fn adding_a_plugin_compiles_it_for_the_next_start() {
    let rig = Rig::new().env("TENON_LOG", "tenon_kernel::plugin=debug");
    assert_contains(&add(&rig, &greet(), &["--yes"]).stderr, COMPILING);
    assert_eq!(compiled_in(&rig.ask(greeting(), "go")), 0);
}

#[test]
fn an_entry_from_another_version_or_cut_short_is_compiled_again_unasked() {
    let rig = with_greet();
    compiled_in(&rig.ask(greeting(), "go"));
    let [entry] = entries(&rig).try_into().unwrap();
    let code = fs::read(&entry).unwrap();
    // The target that Wasmtime records, and checks, in its own section.
    let elsewhere = super::replaced(code.clone(), "-unknown-linux-", "-unknown-redox-");
    for stale in [&elsewhere[..], &code[..code.len() / 2], b""] {
        fs::write(&entry, stale).unwrap();
        assert_eq!([(); 2].map(|()| compiled_in(&rig.ask(greeting(), "go"))), [1, 0]);
    }
}

#[test]
fn plugins_load_where_no_cache_can_be_kept() {
    let rig = with_greet();
    rig.write(rig.home.join("cache"), "not a folder");
    assert_eq!(compiled_in(&rig.ask(greeting(), "go")), 1);
}

#[test]
fn a_full_cache_drops_what_has_gone_unused_the_longest() {
    let rig = with_greet();
    compiled_in(&rig.ask(greeting(), "go"));
    let [used] = entries(&rig).try_into().unwrap();
    File::open(&used).unwrap().set_modified(UNIX_EPOCH).unwrap();
    let [older, newer] = [1, 2].map(|age| {
        let path = rig.home.join(format!("cache/{age}.cwasm"));
        // Sparse, so it takes no room.
        let file = File::create(&path).unwrap();
        file.set_len(600 << 20)
            .and_then(|()| file.set_modified(UNIX_EPOCH + Duration::from_secs(age)))
            .unwrap();
        path
    });
    assert_eq!(compiled_in(&rig.ask(greeting(), "go")), 0);
    add(&rig, &bytes_of("early-wit"), &["--yes"]).assert_code(0);
    assert_eq!([used.exists(), newer.exists(), older.exists()], [true, true, false]);
}

#[test]
fn a_turn_goes_on_while_a_plugin_is_slow_to_load() {
    let rig = with_greet();
    let (release, released) = channel();
    let held =
        move |_: &_| released.recv().map(|()| Reply::new().call("greet", json!({ "name": "Ada" }))).unwrap();
    let running = rig.script(Script::new().then_with(held).says("Done.")).spawn(&["run", "go"]);
    rig.model.wait_for_requests(1);
    // Reading a pipe holds the thread that would go on to compile, for as long as the test likes.
    let slow = rig.root.join("slow.wasm");
    mkfifoat(CWD, &slow, Mode::RWXU).unwrap();
    rig.write(
        rig.home.join("patch.yml"),
        json!([{ "insert": [{ "id": "slow", "name": slow }] }]).to_string(),
    );
    let pipe = File::options().write(true).open(&slow).unwrap();
    release.send(()).unwrap();
    running.wait_for_stdout("Done.");
    fs::remove_file(slow).unwrap();
    drop(pipe);
    assert_eq!(running.finish().assert_code(0).tool_texts(), ["Hello, Ada!"]);
}

#[test]
fn an_upgrade_leaves_a_running_process_unaffected() {
    let rig = with_greet();
    compiled_in(&rig.ask(greeting(), "go"));
    let installed = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (binary, cache) = (installed.path().join("tenon"), rig.home.join("cache"));
    fs::hard_link(env!("CARGO_BIN_EXE_tenon"), &binary).unwrap();
    let mut command = rig.program(binary.to_str().unwrap());
    let upgrade = move |_: &_| {
        fs::remove_file(&binary).and_then(|()| fs::write(&binary, "another version")).unwrap();
        fs::remove_dir_all(cache).unwrap();
        Reply::new().call("greet", json!({ "name": "Ada" })).call("bash", json!({ "command": "echo alive" }))
    };
    rig.script(Script::new().then_with(upgrade).says("Done."));
    let run = rig.start(command.args(rig.command(&["run", "go"]).get_args())).finish();
    assert_eq!(compiled_in(&run), 0);
    assert_contains(&run.tool_texts()[1], "alive");
}

#[test]
fn a_whole_agent_runs_in_four_gigabytes_of_address_space() {
    // Each row takes seconds to compile.
    let spared = [
        "tool-files",
        "tool-search",
        "instructions",
        "runtime-context",
        "persona",
        "llm-retry",
        "tool-sessions",
        "session-title",
    ];
    let rig = with_greet().patch(&json!(spared.map(|id| json!({ "id": id, "disabled": true }))).to_string());
    rig.write("plain.wasm", bytes_of("plain"));
    let tenon = rig.command(&["run", "--plugin", "plain.wasm", "go"]);
    let mut limited = rig.program("bash");
    limited
        .args(["-c", r#"ulimit -v 4000000 && exec "$@""#, "-"])
        .arg(tenon.get_program())
        .args(tenon.get_args());
    let compiled = [(); 2].map(|()| {
        let calls = (Reply::new().call("greet", json!({ "name": "Ada" })))
            .call("shout", json!({ "text": "plain" }))
            .call("bash", json!({ "command": "ulimit -v" }));
        let run = rig.script(Script::new().then(calls).says("Done.")).start(&mut limited).finish();
        assert_eq!(run.tool_texts()[1], "PLAIN");
        assert_contains(&run.tool_texts()[2], "4000000");
        compiled_in(&run)
    });
    assert!(compiled[0] > 2 && compiled[1] == 0, "the built-ins are compiled for it once: {compiled:?}");
}
