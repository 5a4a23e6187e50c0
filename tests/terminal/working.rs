//! What a person can do and see during a turn.

use serde_json::json;

use super::screen::{IDLE, Screen};
use super::{CTRL_C, ENTER, ESC, TAB, UP, gated_command, sent};
use crate::support::{Reply, Rig, Script, assert_contains};

#[test]
fn enter_steers_the_turn_and_tab_queues_for_the_next() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", gated_command()).says("First.").says("Second."));
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("work").sees("│ started").press("later").press(TAB).sees("↳ next: later");
    screen
        .press("oops")
        .press(TAB)
        .sees("↳ next: oops")
        .press(UP)
        .sees("┃ oops")
        .loses("next: oops")
        .press("\x15");
    screen.enter("now").sees("↳ steer: now").enter("/usage").sees("tokens in");
    rig.write("go", "");
    screen.sees("› now\n\n• First.\n\n› later\n\n• Second.").loses("↳").quit();
    assert_eq!(sent(&rig), ["work", "now", "later"]);
    assert_eq!(rig.log().data_of("turn/start").len(), 2);
}

#[test]
fn esc_interrupts_keeps_what_had_arrived_and_gives_the_queue_back() {
    let rig = Rig::new();
    let mut screen =
        Screen::start(rig.script(Script::new().then(Reply::new().text("Half a thought").hang())), &[]);
    screen.enter("think").sees("Half a thought").press("later").press(TAB).sees("↳ next: later").press(ESC);
    screen.sees("• Half a thought\n\n! Cancelled.\n\n┃ later").press(CTRL_C).quit();
    assert_eq!(sent(&rig), ["think"]);
}

#[test]
fn a_command_that_needs_the_agent_waits_for_the_turn() {
    let rig = Rig::new();
    let mut screen =
        Screen::start(rig.script(Script::new().calls("bash", gated_command()).says("Done.")), &[]);
    screen.enter("work").sees("│ started").enter("/permission read-only").sees("↳ next: /permission");
    rig.write("go", "");
    screen.sees("• Done.\n\n· The permission is now read-only.").sees(" · read-only · ").quit();
}

#[test]
fn a_failed_turn_and_a_failed_command_are_shown_and_the_ui_goes_on() {
    let rig = Rig::new();
    let failing = json!({ "command": "echo broken >&2; exit 3" });
    rig.script(Script::new().then(Reply::error(400, "no such thing")).calls("bash", failing).says("Better."));
    let mut screen = Screen::start(&rig, &[]);
    screen
        .ask("one", "no such thing")
        .ask("two", "Better.")
        .sees("exit 3 · exit code 3")
        .sees("│ broken")
        .quit();
}

#[test]
fn todos_jobs_and_subagents_show_while_they_are_open() {
    let rig = Rig::new();
    let todos =
        json!([{ "content": "Look", "status": "completed" }, { "content": "Mend", "status": "in_progress" }]);
    let first = (Reply::new().call("todo_write", json!({ "todos": todos })))
        .call("bash", json!({ "command": "sleep 600", "run_in_background": true }))
        .call(
            "subagent",
            json!({ "description": "survey", "prompt": "look round", "run_in_background": false }),
        );
    rig.script(Script::new().then(first).calls("bash", gated_command()).says("Child's words.").says("Done."));
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("go").sees("◆ agent survey · Run echo").sees("◆ job sleep 600");
    assert_contains(&screen.text(), "✓ Todos\n  ☑ Look\n  ▸ Mend\n");
    assert_contains(&screen.visible(), "Esc interrupts\n  ▸ Mend\n");
    rig.write("go", "");
    screen.sees("• Done.").sees(IDLE).loses("◆ agent").sees("◆ job sleep 600").quit();
    assert!(!screen.text().contains("• Child's words."));
}

#[test]
fn the_calls_of_a_program_show_under_it() {
    let rig = Rig::new();
    rig.write("a.txt", "oak");
    let program = json!({ "code": "await tools.read({ file_path: 'a.txt' });\nreturn 42;" });
    let mut screen = Screen::start(
        rig.script(Script::new().calls("run_code", program).says("Ran.")),
        &["--preset", "code"],
    );
    screen.ask("go", "Ran.").sees("    return 42;\n  │ ✓ Read a.txt\n  │ 42").sees(" · code · ").quit();
}

#[test]
fn plugins_shows_state_memory_and_grants_and_a_row_that_waits() {
    let rig = Rig::new().patch("- id: shell-local\n  disabled: true");
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("/plugins").sees("MB of memory").sees(" pending ").press("fs-local").sees("› fs-local");
    screen.press(ENTER).sees("fs-local is active, with ").sees("of its 256.0 MB").sees("change files").quit();
}

#[test]
fn a_persons_own_command_runs_in_the_sandbox_and_the_model_hears_of_it_later() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(Script::new().says("Seen.")), &[]);
    screen.enter("!echo $((6 * 7)); touch ../out").sees("  │ 42\n").sees("[exit code 1]").sees(IDLE);
    screen.enter("!sleep 600").sees("Running").press(ESC).sees(IDLE);
    assert!(rig.model.request_count() == 0 && !rig.root.join("out").exists());
    screen.ask("so?", "Seen.").quit();
    assert_contains(&rig.model.requests()[0].text, "> 42");
}

#[test]
fn quitting_during_a_turn_starts_no_other_for_what_waits() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(Script::new().calls("bash", gated_command())), &[]);
    screen.enter("work").sees("│ started").enter("now").sees("↳ steer: now").press("\x04");
    assert_eq!((screen.terminal.finish(), rig.model.request_count()), (Some(0), 1));
}
