//! The command line before any app sees it, and the ceiling that it sets.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Rig, Script, assert_contains};

#[test]
fn help_and_version_need_no_key() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    assert_eq!(rig.run(&["-V"]).answer(), concat!("tenon ", env!("CARGO_PKG_VERSION")));
    let help = rig.run(&["--help"]);
    ["\n  run ", "\n  plugin ", "\n  trust "]
        .iter()
        .for_each(|command| assert_contains(help.answer(), command));
    let of_run = rig.run(&["run", "--help"]);
    assert_contains(of_run.answer(), "--max-steps");
    assert_contains(of_run.answer(), "--permission");
}

#[test]
fn bad_usage_exits_with_2_and_the_way_out() {
    let rig = Rig::new();
    let cases: [(&[&str], &str); 9] = [
        (&[], "name a command"),
        (&["doctr"], "did you mean `doctor`?"),
        (&["fix the test"], "doctor, man, plugin, run,"),
        (&["rnu", "hello"], "did you mean `run`?"),
        (&["--json"], "invalid option '--json'"),
        (&["--profile", "hedless"], "did you mean `headless`?"),
        (&["run", "--permission", "everything", "hello"], "workspace-write"),
        (&["run", "hello", "--patch"], "a value is required"),
        (&["run", "--frobnicate", "hello"], "--frobnicate"),
    ];
    for (arguments, message) in cases {
        let run = rig.run(arguments);
        assert_contains(&run.assert_code(2).stderr, message);
        assert!(run.stdout.is_empty() && run.requests.is_empty());
    }
}

#[test]
fn words_after_a_double_dash_are_the_task() {
    let rig = Rig::new();
    let run = rig.script(Script::new().says("ok")).run(&["run", "--", "--patch", "--help", "-V"]);
    assert_eq!(run.answer(), "ok");
    assert_contains(&run.last_request().user_text(), "--patch --help -V");
}

#[test]
fn a_bad_file_given_by_flag_ends_the_run() {
    let rig = Rig::new();
    rig.write("corrupt.wasm", "not WebAssembly");
    rig.write("core.wasm", b"\0asm\x01\0\0\0");
    for name in ["corrupt", "core", "missing"] {
        let run = rig.run(&["run", "--plugin", &format!("{name}.wasm"), "hello"]);
        assert_contains(&run.assert_code(2).stderr, &format!("the plugin `{name}` did not start"));
        assert!(run.requests.is_empty());
    }
}

#[test]
fn the_permission_decides_what_can_be_written() {
    for (permission, expected) in [
        ("read-only", [false, false, false, false, false]),
        ("workspace-write", [true, false, false, false, false]),
        ("danger-full-access", [true, true, true, false, false]),
    ] {
        let rig = Rig::new();
        rig.write(".git/hooks/README", "");
        let patch = rig.write("tenon.yml", "");
        let paths = [
            rig.path("new"),
            rig.root.join("outside"),
            rig.path(".git/hooks/new"),
            rig.home.join("patch.yml"),
            patch,
        ];
        let script = paths.iter().fold(Script::new(), |script, path| {
            let script = script.calls("read", json!({ "file_path": path }));
            script.calls("write", json!({ "file_path": path, "content": "# x" }))
        });
        let arguments = ["run", "--permission", permission, "--patch=tenon.yml", "go"];
        rig.script(script.says("ok")).run(&arguments).assert_code(0);
        assert_eq!(
            paths.map(|path| fs::read(path).is_ok_and(|text| text == b"# x")),
            expected,
            "{permission}"
        );
    }
}

#[test]
fn the_private_temp_folder_is_gone_after_the_run() {
    let rig = Rig::new();
    let script =
        Script::new().calls("bash", json!({ "command": "echo kept > $TMPDIR/note; cat $TMPDIR/note" }));
    assert_contains(&rig.ask(script.says("ok"), "go").tool_texts()[0], "kept");
    assert_eq!(fs::read_dir(&rig.temp).unwrap().count(), 0);
}

#[test]
fn the_log_is_quiet_until_asked() {
    let stderr = |rig: Rig| rig.ask(Script::new().says("ok"), "hello").stderr;
    assert!(!stderr(Rig::new()).contains("persistence-zstd"));
    assert_contains(&stderr(Rig::new().env("TENON_LOG", "debug")), "persistence-zstd");
    assert_contains(&stderr(Rig::new().env("TENON_LOG", "a=b=c")), "TENON_LOG=a=b=c is not a filter");
}

/// Without that package's name, or the SDK that binds it, no code there can link its interfaces.
#[test]
fn the_runtime_does_not_link_the_agent_package() {
    fn check(path: &Path) -> usize {
        if let Ok(entries) = fs::read_dir(path) {
            return entries.map(|entry| check(&entry.unwrap().path())).sum();
        }
        let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        for name in ["tenon:agent", "tenon::agent", "tenon-sdk"] {
            assert!(!text.contains(name), "{} mentions {name}", path.display());
        }
        1
    }
    assert!(check(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()) > 10);
}

#[test]
fn help_for_a_reader_that_has_gone_is_no_error() {
    let rig = Rig::new();
    for profile in ["acp", "demo", "headless", "plain", "replay", "sdk", "session", "terminal", "web"] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = rig.start(rig.command(&["--profile", profile, "--help"]).stdout(closed)).finish();
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""), "{profile}");
    }
}
