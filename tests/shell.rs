//! The `bash` tool: what it reports, and what it leaves running.

mod projects;
mod repositories;
mod sandbox;

use std::fs::File;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script, ToolResult, assert_contains, wait_until};

/// Starts processes that ignore SIGTERM, in and out of the shell's session. All hold the file `lock`.
const SCATTER: &str = "exec 9>lock; flock 9; trap '' TERM HUP
    sleep 300 & setsid sleep 300 & (setsid bash -c 'sleep 300 &' &)";

fn all_scattered_are_dead(rig: &Rig) -> bool {
    File::open(rig.path("lock")).unwrap().try_lock().is_ok()
}

/// Runs Tenon in a user namespace of its own, in which no further one may be made.
pub fn with_namespaces_blocked(rig: &Rig, arguments: &[&str]) -> Run {
    let tenon = rig.command(arguments);
    let block = r#"echo 0 >/proc/sys/user/max_user_namespaces && exec "$@" </dev/null"#;
    let mut command = rig.program("unshare");
    command.args(["-Ur", "sh", "-c", block, "sh"]).arg(tenon.get_program()).args(tenon.get_args());
    rig.start(&mut command).finish()
}

fn script_of(commands: &[&str]) -> Script {
    commands.iter().fold(Script::new(), |script, command| script.calls("bash", json!({ "command": command })))
}

/// What the model reads of each command, all run in one session.
#[track_caller]
fn outputs<const N: usize>(rig: &Rig, commands: [&str; N]) -> [String; N] {
    let run = rig.ask(script_of(&commands).says("Done."), "go");
    let texts: Vec<_> = run.assert_code(0).tool_results().into_iter().map(|result| result.text).collect();
    texts.try_into().unwrap()
}

#[track_caller]
fn results<const N: usize>(rig: &Rig, calls: [Value; N]) -> [ToolResult; N] {
    let script = calls.into_iter().fold(Script::new(), |script, arguments| script.calls("bash", arguments));
    rig.ask(script.says("Done."), "go").assert_code(0).tool_results().try_into().unwrap()
}

#[track_caller]
fn init_repository(rig: &Rig) {
    rig.write(rig.user_home.join(".gitconfig"), "[user]\nname = Ada\nemail = ada@example.com\n");
    let setup = "git init -q && git commit -q --allow-empty -m first";
    assert!(rig.program("sh").args(["-c", setup]).output().unwrap().status.success());
}

#[test]
fn streams_and_the_exit_code_are_told_apart() {
    let calls = ["printf out; echo err >&2; exit 3", "true"].map(|command| json!({ "command": command }));
    let [failed, silent] = results(&Rig::new(), calls);
    assert_eq!((failed.text.as_str(), failed.is_error), ("out\n[stderr]\nerr\n[exit code: 3]", false));
    assert_eq!(silent.text, "(no output)");
}

#[test]
fn each_command_gets_a_fresh_shell_in_the_folder_it_names() {
    let rig = Rig::new();
    rig.write("sub/file", "");
    let [_, fresh, moved, lost] = results(
        &rig,
        [
            json!({ "command": "cd sub; export KEPT=1" }),
            json!({ "command": "echo $PWD$KEPT" }),
            json!({ "command": "ls", "workdir": "sub" }),
            json!({ "command": "ls", "workdir": "nowhere" }),
        ],
    );
    assert_eq!(fresh.text, format!("{}\n", rig.workspace.display()));
    assert_eq!(moved.text, "file\n");
    assert!(lost.is_error);
    assert_contains(&lost.text, "nowhere: No such file");
}

#[test]
fn a_command_that_cannot_be_passed_on_is_refused_with_a_way_out() {
    let [long, nul] = outputs(&Rig::new(), [&":".repeat(200_000), "echo \0"]);
    assert_contains(&long, "write it to a file");
    assert_contains(&nul, "printf");
}

#[test]
fn a_background_child_holding_the_pipe_does_not_hold_the_call() {
    let commands = ["sleep 300 & echo up", "setsid sleep 300 & echo up"];
    assert_eq!(outputs(&Rig::new(), commands), ["up\n", "up\n"]);
}

#[test]
fn nothing_waits_for_a_pager_an_editor_or_a_password() {
    let rig = Rig::new().env("EDITOR", "sleep 300;").env("GIT_PAGER", "sleep 300");
    init_repository(&rig);
    let [log, commit, password] =
        outputs(&rig, ["git -p log", "git commit --allow-empty", "read -sp Password: || echo no input"]);
    assert_contains(&log, "first");
    assert_contains(&commit, "empty commit message");
    assert_eq!(password, "no input\n");
}

#[test]
fn the_users_terminal_is_out_of_reach() {
    for permission in ["workspace-write", "danger-full-access"] {
        let rig = Rig::new().env("TENON", env!("CARGO_BIN_EXE_tenon"));
        rig.script(script_of(&["echo hello >/dev/tty"]).says("Done."));
        let in_terminal = format!(": >/dev/tty && \"$TENON\" run --permission {permission} go");
        let run = rig.start(rig.program("script").args(["-qec", &in_terminal, "/dev/null"])).finish();
        assert_contains(&run.assert_code(0).tool_results()[0].text, "No such device or address");
    }
}

#[test]
fn a_time_out_kills_the_whole_tree_and_keeps_the_output() {
    let [stopped, after] = results(
        &Rig::new(),
        [
            json!({ "command": format!("{SCATTER}; echo so far; wait"), "timeoutMs": 2000 }),
            json!({ "command": "flock -n lock echo all dead" }),
        ],
    );
    assert!(stopped.is_error);
    assert_contains(&stopped.text, "so far\n[timed out after 2000 ms");
    assert_eq!(after.text, "all dead\n");
}

#[test]
fn neither_a_signal_nor_a_trapped_time_out_reads_as_success() {
    let [killed, trapping] = results(
        &Rig::new(),
        [
            json!({ "command": "kill -9 $$" }),
            json!({ "command": "trap 'exit 0' TERM INT HUP; sleep 300 & wait", "timeoutMs": 200 }),
        ],
    );
    assert_eq!(killed.text, "[killed by signal 9]");
    assert!(trapping.is_error);
    assert_contains(&trapping.text, "[timed out after 200 ms");
}

#[test]
fn endless_output_is_capped_and_still_times_out() {
    let [flood, spill] = results(
        &Rig::new(),
        [
            json!({ "command": "yes", "timeoutMs": 3000 }),
            json!({ "command": "cd $TMPDIR; tail -n 1 stdout-*; find . -size +5M" }),
        ],
    );
    assert!(flood.text.len() < 65_000);
    assert_contains(&flood.text, "bytes are cut; the start is saved in /");
    assert_contains(&flood.text, "[timed out");
    assert!(spill.text.ends_with("more bytes were not saved]\n"), "{}", spill.text);
}

#[test]
fn endless_output_in_the_background_neither_stalls_nor_piles_up() {
    let wait_for_plenty = "until awk '/^wchar/ { exit $2 < 1e8 }' /proc/$(cat pid)/io; do sleep 0.01; done";
    let [started, later] = outputs(
        &Rig::new(),
        ["yes & echo $! >pid", &format!("{wait_for_plenty}; kill $(cat pid) && find $TMPDIR -size +5M")],
    );
    assert!(started.len() < 65_000);
    assert_eq!(later, "(no output)");
}

#[test]
fn the_start_of_cut_output_can_be_read_from_its_spill_file() {
    let script = script_of(&["seq 100000"]).then_with(|request| {
        let text = &request.tool_results()[0].text;
        let path = text.split_once("saved in ").unwrap().1.split_once(']').unwrap().0;
        Reply::new().call("bash", json!({ "command": format!("seq 100000 | cmp - {path} && echo same") }))
    });
    let results = Rig::new().ask(script.says("Done."), "go").tool_results();
    assert!(results[0].text.ends_with("\n99999\n100000\n"));
    assert_eq!(results[1].text, "same\n");
}

#[test]
fn characters_survive_interleaving_and_cuts() {
    let [split, cut, spill] = outputs(
        &Rig::new(),
        [
            r"printf '\xe8\xaa'; sleep 0.05; echo between >&2; sleep 0.05; printf '\x9e\n'",
            r"yes 語 | tr -d '\n' | head -c 4500000",
            "iconv -f UTF-8 -t UTF-8 $TMPDIR/stdout-* >/dev/null && echo valid",
        ],
    );
    assert_eq!(split, "語\n[stderr]\nbetween\n");
    assert_eq!(cut.split_once('\n').unwrap().1, "語".repeat(64_000 / 3));
    assert_eq!(spill, "valid\n");
}

#[test]
fn a_heredoc_at_the_end_behaves_as_in_plain_bash() {
    let rig = Rig::new();
    let commands = ["x=1; cat <<'END'\nit's $x!\nEND", "x=1; cat <<END\nit's $x!\nEND"];
    let plain = commands.map(|command| rig.program("bash").args(["-c", command]).output().unwrap().stdout);
    assert_eq!(outputs(&rig, commands).map(String::into_bytes), plain);
}

#[test]
fn nothing_is_left_when_tenon_exits() {
    for permission in ["workspace-write", "danger-full-access"] {
        let rig = Rig::new();
        rig.script(script_of(&[SCATTER, "flock -n lock true || echo alive"]).says("Done."));
        let run = rig.run(&["run", "--permission", permission, "go"]);
        assert_eq!(run.assert_code(0).tool_results()[1].text, "alive\n");
        assert!(all_scattered_are_dead(&rig));
    }
}

#[test]
fn nothing_is_left_whichever_signal_ends_tenon() {
    for permission in ["workspace-write", "danger-full-access"] {
        for signal in [Signal::INT, Signal::HUP, Signal::KILL] {
            let rig = Rig::new();
            rig.script(script_of(&[SCATTER, "touch waiting; sleep 300"]));
            let running =
                rig.start(rig.command(&["run", "--permission", permission, "go"]).stdin(Stdio::null()));
            wait_until("the second command runs", || rig.path("waiting").exists());
            assert!(!all_scattered_are_dead(&rig));
            running.signal(signal);
            assert_ne!(running.finish().code, Some(0));
            wait_until("every process is dead", || all_scattered_are_dead(&rig));
        }
    }
}
