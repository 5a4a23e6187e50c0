//! Bare `tenon` at a real terminal.

use serde_json::json;

use super::{PROMPT, presets, script_of};
use crate::support::{Reply, Rig, Script, Terminal, assert_contains};

#[test]
fn it_shows_each_reply_once_with_the_calls_and_resumes() {
    let rig = Rig::new();
    let first = Reply::new().text("Looking.").call("bash", json!({ "command": "true" }));
    rig.script(Script::new().then(first).says("All \x1b[31mgood."));
    let mut terminal = Terminal::start(&rig, &["--model", "deepseek/chosen"]);
    terminal.enter("check").quit();
    assert_contains(&terminal.screen(), "tenon> check\nLooking.\n> bash true\nAll \\u{1b}[31mgood.\ntenon> ");

    rig.script(Script::new().says("Still good."));
    Terminal::start(&rig, &["--resume", rig.log().id()]).enter("and now?").expect("Still good.").quit();
    let request = rig.model.requests().pop().unwrap();
    assert_contains(&request.user_text(), "check");
    assert_eq!(request.body["model"], "chosen");
}

#[test]
fn text_shows_as_it_streams_and_ctrl_c_ends_only_the_turn() {
    let rig = Rig::new();
    let sleep = json!({ "command": "sleep 600" });
    rig.script(
        Script::new().then(Reply::new().text("Half a thought").hang()).calls("bash", sleep).says("Back."),
    );
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("think").expect("Half a").press("\x03").expect("Cancelled.");
    terminal.enter("wait").expect("> bash sleep").press("\x03").expect("Cancelled.");
    terminal.expect(PROMPT).press("\x03").expect("Ctrl-D quits.").enter("hello").expect("Back.").quit();
}

#[test]
fn a_failed_turn_is_reported_and_the_prompt_goes_on() {
    let rig = Rig::new();
    rig.script(Script::new().then(Reply::error(400, "no such thing")).says("Better."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("one").expect("error: ").expect("no such thing").enter("two").expect("Better.").quit();
}

#[test]
fn a_person_changes_the_permission_and_it_is_logged() {
    let rig = Rig::new();
    let touch = |name: &str| script_of("bash", [json!({ "command": format!("touch {name}") })]);
    rig.script(touch("denied"));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("/permission root").expect("use one of: read-only");
    terminal.enter("/permission read-only").enter("go").expect("Finished.");
    rig.script(touch("../allowed"));
    terminal.enter("/permission danger-full-access").enter("go").expect("Finished.");
    terminal.enter("/permission").expect("The permission is danger-full-access").quit();
    assert!(!rig.path("denied").exists() && rig.root.join("allowed").exists());
    assert_eq!(presets(&rig), ["workspace-write", "read-only", "danger-full-access"]);
}

#[test]
fn a_line_that_the_terminal_cut_is_not_sent() {
    let rig = Rig::new();
    Terminal::start(&rig, &[]).enter(&"x".repeat(5000)).expect("the terminal cut a line").quit();
    assert_eq!(rig.model.request_count(), 0);
}
