//! However the UI stops, the terminal is left as it was found.

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::LocalModes;

use super::screen::{IDLE, Screen};
use super::{CTRL_C, CTRL_O, ENTER, gated_command, withdraw};
use crate::support::{Rig, Script, Terminal, assert_contains};

#[test]
fn ctrl_c_stops_a_tool_and_suspending_and_quitting_restore_the_terminal() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", gated_command()).says("Awake."));
    // Unlike bash, this shell does not mend the terminal itself when a job stops.
    let mut shell = rig.program("sh");
    let script = r#""$0"; echo stopped; read line; fg >/dev/null; echo "ended with $?"; read line"#;
    shell.args(["-mc", script, env!("CARGO_BIN_EXE_tenon")]);
    let mut screen = Screen::of(shell);
    screen.sees("% context").enter("wait").sees("│ started").press(CTRL_C).sees("· cancelled").sees(IDLE);

    screen.press("draft").sees("┃ draft").press("\x1a").sees("stopped").is_given_back().loses("┃ draft");
    screen.press(ENTER).sees("┃ draft");
    assert!(!screen.terminal.modes().contains(LocalModes::ECHO) && screen.emulator.bracketed_paste_mode());
    screen.press(ENTER).sees("Awake.").sees(IDLE).press(CTRL_C).sees("Ctrl-C again").press(CTRL_C);
    screen.sees("ended with 0").is_given_back().sees(&format!("--resume {}", rig.log().id()));
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "aborted");
}

#[test]
fn sigterm_in_the_pager_during_a_turn_restores_the_terminal_and_closes_the_log() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(Script::new().calls("bash", gated_command())), &[]);
    screen.enter("wait").sees("│ started").press(CTRL_O).sees("q closes");
    kill_process(Pid::from_raw(screen.terminal.process_id() as i32).unwrap(), Signal::TERM).unwrap();
    assert_eq!(screen.terminal.finish(), Some(143));
    screen.is_given_back();
    assert_eq!(rig.log().data_of("turn/end").len(), 1);
}

#[test]
fn the_host_restores_the_terminal_after_the_ui_traps_and_says_why() {
    let rig = Rig::new().patch("- id: app-terminal\n  budget: { memory-mb: 16 }");
    let mut screen = Screen::start(rig.script(Script::new().says(&"*a* b\n".repeat(150_000))), &[]);
    screen.press("go").sees("┃ go").press(ENTER);
    assert_eq!(screen.terminal.finish(), Some(1));
    screen.is_given_back().sees("memory-mb");
}

#[test]
fn without_the_console_grant_a_plugin_cannot_take_the_terminal() {
    let rig = Rig::new();
    withdraw(&rig, "console");
    let mut screen = Screen::of(rig.command(&[]));
    assert_eq!(screen.terminal.finish(), Some(2));
    assert_eq!(screen.terminal.screen(), "");
}

#[test]
fn asked_for_by_name_without_a_terminal_it_names_the_way_out() {
    let run = Rig::new().run(&["--profile", "terminal"]);
    assert_contains(&run.assert_code(2).stderr, "--profile plain");
}

#[test]
fn a_bad_flag_value_is_reported_on_a_restored_terminal() {
    let rig = Rig::new();
    let mut screen = Screen::of(rig.command(&["--resume", "no-such-session"]));
    assert_eq!(screen.terminal.finish(), Some(2));
    screen.is_given_back().sees("no-such-session");
}

#[test]
fn neither_prompt_leaves_a_call_for_the_shutdown_to_wait_out() {
    for (kind, ready) in [("xterm", "% context"), ("dumb", "> ")] {
        let rig = Rig::new().env("TENON_LOG", "tenon_kernel::fiber=debug");
        let mut terminal = Terminal::run(rig.command(&[]), kind, (200, 50));
        terminal.expect(ready).press("\x04").finish();
        let shown = terminal.screen();
        assert!(!shown.contains("still in use") && !shown.contains("still in flight"), "{shown}");
    }
}
