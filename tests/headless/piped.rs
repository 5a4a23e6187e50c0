//! `tenon run` among other programs, and at a terminal.

use std::io::{Read, Write};

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Rig, Script, Terminal, assert_contains, wait_until};

fn shell(rig: &Rig, line: &str) -> crate::support::Run {
    rig.start(rig.program("bash").args(["-o", "pipefail", "-c", line, env!("CARGO_BIN_EXE_tenon")])).finish()
}

#[test]
fn what_is_piped_in_goes_with_the_task_but_is_not_taken_for_it() {
    for line in [r#""$0" run review this <input"#, r#"(sleep 0.2; cat input) | "$0" run review this -"#] {
        let rig = Rig::new();
        rig.write("input", "/compact\r\n-old\r\n+new\r\n");
        rig.script(Script::new().says("Fine."));
        let run = shell(&rig, line);
        assert_eq!(run.answer(), "Fine.");
        assert_contains(&run.last_request().user_text(), "<stdin>\n/compact\n-old\n+new\n</stdin>");
        let log = rig.log();
        let typed =
            log.data_of("user/message").into_iter().find(|message| message["source"]["kind"] == "user");
        assert_eq!(typed.unwrap()["content"][0]["text"], "review this");
    }
}

#[test]
fn input_that_comes_late_is_not_lost() {
    let rig = Rig::new();
    let wait = json!({ "command": "touch started; until [ -e go ]; do sleep 0.02; done" });
    rig.script(Script::new().calls("bash", wait).says("Too early.").says("With the log."));
    let mut running = rig.spawn(&["run", "explain"]);
    wait_until("the command runs", || rig.path("started").exists());
    let mut input = running.stdin();
    // More than a pipe holds, so the write returns only once Tenon is reading.
    input.write_all("a line of the log\n".repeat(10_000).as_bytes()).unwrap();
    rig.write("go", "");
    rig.model.wait_for_requests(2);
    input.write_all(b"its last line\n").unwrap();
    drop(input);

    let run = running.finish();
    assert_eq!(run.answer(), "With the log.");
    assert_contains(&run.last_request().user_text(), "its last line\n</stdin>");
}

#[test]
fn a_reader_that_takes_one_line_gets_it_and_stops_the_work() {
    let rig = Rig::new();
    rig.script(Script::new().says(&"a line\n".repeat(100_000)));
    let run = shell(&rig, r#""$0" run go </dev/null | head -1"#);
    assert_eq!((run.answer(), &*run.stderr), ("a line", ""));

    let wait = |command: &str| json!({ "command": command });
    rig.script(
        Script::new()
            .calls("bash", wait("until [ -e gone ]; do sleep 0.02; done"))
            .calls("bash", wait("sleep 600")),
    );
    let run = shell(&rig, r#""$0" run --json go </dev/null | (head -1; exec <&-; touch gone)"#);
    assert_eq!((run.assert_code(1).stdout.lines().count(), &*run.stderr), (1, ""));
}

#[test]
fn a_terminal_is_shown_the_work_with_no_colour_codes() {
    let rig = Rig::new().env("NO_COLOR", "1");
    rig.write("a.txt", "one\n");
    rig.script(
        Script::new()
            .calls("todo_write", json!({ "todos": [{ "content": "Fix", "status": "in_progress" }] }))
            .calls("read", json!({ "file_path": rig.path("a.txt") }))
            .calls("edit", json!({ "file_path": "a.txt", "old_string": "one", "new_string": "two\nthree" }))
            .calls("bash", json!({ "command": "printf '\\033[31mred'; exit 3" }))
            .says("Done."),
    );
    let mut terminal = Terminal::start(&rig, &["run", "go"]);
    assert_eq!(terminal.expect("Done.\r\n").finish(), Some(0));
    let expected = format!(
        "> todo_write\n  [>] Fix\n> read a.txt\n> edit a.txt\n  +2 -1\n> bash printf '\\033[31mred'; exit 3\n  exit code 3\n\
         50 tokens in, 25 out; {}\nDone.\n",
        rig.log().id()
    );
    assert_eq!(terminal.screen(), expected);
}

#[test]
fn help_lists_the_commands_without_asking_the_model() {
    let rig = Rig::new();
    let run = rig.run(&["run", "/help"]);
    assert_contains(run.answer(), "/compact");
    assert!(run.requests.is_empty());
}

#[test]
fn an_interrupt_ends_a_run_or_a_server_whose_reader_has_stopped_reading() {
    let prompt = json!({ "sessionId": "s", "contentBlocks": [{ "type": "text", "text": "go" }] });
    let requests =
        [json!({ "method": "initialize" }), json!({ "method": "session/prompt", "params": prompt })];
    for arguments in [&["run", "--json", "go"][..], &["sdk"]] {
        let rig = Rig::new();
        let (mut reader, writer) = std::io::pipe().unwrap();
        rig.script(Script::new().says(&"x".repeat(300_000)));
        let mut running = rig.start(rig.command(arguments).stdout(writer));
        let mut input = running.stdin();
        if arguments == ["sdk"] {
            requests.iter().for_each(|request| writeln!(input, "{request}").unwrap());
        }
        // The long reply has begun, and the pipe cannot hold the rest.
        reader.read_exact(&mut [0; 100_000]).unwrap();
        running.signal(Signal::INT);
        running.finish().assert_code(130);
    }
}
