//! Going to another session, model, preset or permission.

use serde_json::json;

use super::screen::{IDLE, MENU, Screen};
use super::{CTRL_C, DOWN, ENTER, ESC, UP, replies, sent};
use crate::support::{Rig, Script, assert_contains};

#[test]
fn a_resumed_session_looks_as_it_did_and_an_unused_one_leaves_nothing() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", json!({ "command": "echo oak" })).says("It is **oak**."));
    let shown = "› which wood?\n\n✓ Run echo oak\n  │ oak\n\n• It is oak.\n\n┃";
    Screen::start(&rig, &[]).ask("which wood?", shown).quit();
    Screen::start(&rig, &[]).quit();
    assert_eq!(rig.logs().len(), 1);
    let mut screen = Screen::start(rig.script(replies(&["Again."])), &["--continue"]);
    screen.sees(shown).sees("30 tokens").ask("more", "Again.").quit();
    assert_eq!(sent(&rig), ["which wood?", "more"]);
}

#[test]
fn the_picker_finds_a_session_by_its_title() {
    let rig = Rig::new();
    rig.ask(replies(&["About oak."]), "橡木 first").assert_code(0);
    rig.ask(replies(&["About ash."]), "second").assert_code(0);
    let mut screen = Screen::start(rig.script(replies(&["Go on."])), &[]);
    screen
        .enter("/resume")
        .sees("1 of 2")
        .press("橡木")
        .sees("1 of 1")
        .press(ENTER)
        .sees("About oak.")
        .sees("Resumed.");
    screen
        .ask("more", "Go on.")
        .enter("/rename Oak notes")
        .sees("now named")
        .enter("/new")
        .sees("a new session");
    screen.enter("/resume").sees("› Oak notes").press(ESC).quit();
    let asked = rig.model.requests().pop().unwrap().user_text();
    assert!(asked.contains("橡木 first") && !asked.contains("second"));
    assert_eq!(rig.logs().len(), 2);
}

#[test]
fn the_picker_offers_no_subagents_session() {
    let rig = Rig::new();
    let task = json!({ "description": "measure", "prompt": "Measure the oak.", "run_in_background": false });
    rig.ask(Script::new().calls("subagent", task).says("Two feet.").says("It fits."), "fit the oak").answer();
    assert_eq!(rig.logs().len(), 2);
    Screen::start(&rig, &[]).enter("/resume").sees("1 of 1").sees("› fit the oak").press(ESC).quit();
}

#[test]
fn a_fork_goes_on_and_leaves_the_original() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["One.", "Two."])), &[]);
    screen.ask("first", "One.").enter("/fork").sees("This is a copy").ask("second", "Two.").quit();
    assert_eq!(sent(&rig), ["first", "second"]);
    assert_eq!(rig.logs()[0].data_of("turn/start").len(), 1);
    assert_eq!(screen.text().matches("• One.").count(), 1);
}

#[test]
fn esc_twice_rewinds_the_conversation_and_the_files() {
    let rig = Rig::new();
    let write = json!({ "file_path": "made.txt", "content": "x" });
    rig.script(replies(&["One."]).calls("write", write).says("Two.").says("Other."));
    let mut screen = Screen::start(&rig, &[]);
    screen.ask("first", "One.").ask("second", "Two.").press(ESC).sees("Esc again").press(ESC).sees("1 of 2");
    screen
        .press(ENTER)
        .sees("remove made.txt")
        .press(DOWN)
        .press(ENTER)
        .sees("1 file put back")
        .sees("┃ second");
    assert!(!rig.path("made.txt").exists());
    screen.press(" try").sees("┃ second try").press(ENTER).sees("Other.").quit();
    assert_eq!(sent(&rig), ["first", "second try"]);
}

#[test]
fn the_model_the_effort_and_the_preset_change_within_a_conversation() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["One.", "Two."])), &[]);
    screen.ask("first", "One.").enter("/model").sees("ANTHROPIC_API_KEY is not set");
    screen.press("deepseek/other").sees("›   deepseek/other").press(ENTER).sees("other · workspace-write");
    screen.enter("/effort").sees(MENU).press("5").sees("other high · ");
    screen.enter("/preset nonsense").sees("unknown preset").enter("/preset").sees("in use").press("1");
    screen.sees("The preset is now code.").ask("second", "Two.").quit();
    let request = rig.model.requests().pop().unwrap();
    assert_eq!((request.body["model"].as_str(), request.tool_names()), (Some("other"), vec!["run_code"]));
    assert_contains(&request.user_text(), "first");
}

#[test]
fn a_permission_that_is_chosen_holds_for_the_next_call() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", json!({ "command": "touch denied" })).says("Done."));
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("/permission").sees(MENU).press(UP).press(ENTER).sees("The permission is now read-only");
    screen.sees(IDLE).ask("go", "Done.").press("draft").press(CTRL_C).quit();
    assert!(!rig.path("denied").exists());
    assert_eq!(sent(&rig), ["go"]);
}

#[test]
fn the_session_goes_on_when_a_changed_configuration_restarts_its_agent() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["One.", "Two."])), &[]);
    screen.ask("first", "One.");
    rig.write(rig.home.join("patch.yml"), "- id: session\n  budget: { memory-mb: 200 }\n");
    screen.sees("The agent was restarted").ask("second", "Two.").quit();
    assert_eq!(sent(&rig), ["first", "second"]);
}

#[test]
fn a_rewind_restores_no_file_while_a_job_runs() {
    let rig = Rig::new();
    let script = Script::new()
        .calls("write", json!({ "file_path": "made.txt", "content": "x" }))
        .calls("bash", json!({ "command": "sleep 600", "run_in_background": true }));
    let mut screen = Screen::start(rig.script(script.says("One.")), &[]);
    screen.ask("first", "One.").enter("/rewind").sees("1 of 1").press(ENTER).sees("remove made.txt");
    screen.press(DOWN).press(ENTER).sees("no file was restored");
    assert!(rig.path("made.txt").exists());
}
