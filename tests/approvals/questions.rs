//! A person answers at a real terminal.

use std::fs::{self, File};

use serde_json::json;

use super::{CHOICES, NOBODY, outcomes, raised, script_of, unconfined};
use crate::support::{Rig, Script, Terminal, assert_contains, wait_until};

const APPEND: &str = "echo x >> ../outside";

fn results(rig: &Rig) -> Vec<String> {
    rig.model.requests().last().unwrap().tool_results().into_iter().map(|result| result.text).collect()
}

#[test]
fn a_yes_covers_one_call_and_a_no_reaches_the_model() {
    let rig = Rig::new();
    rig.script(script_of("bash", [unconfined(APPEND), unconfined(APPEND), json!({ "command": APPEND })]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").expect(&format!("  | {APPEND}")).expect("unchecked: it is outside the workspace");
    terminal.expect("danger-full-access: no sandbox").answer("maybe").answer("y").answer("n").quit();
    assert_eq!(rig.read("../outside"), "x\n");
    assert_contains(&results(&rig)[1], "the user refused");
    assert_eq!(outcomes(&rig), ["allowed-once", "rejected"]);
}

#[test]
fn a_session_answer_covers_the_same_call_until_the_session_is_left() {
    let rig = Rig::new();
    rig.script(script_of("bash", [APPEND, APPEND, "echo x >> ../outside; touch ../other"].map(unconfined)));
    Terminal::start(&rig, &[]).enter("go").answer("s").answer("n").quit();
    rig.script(script_of("bash", [unconfined(APPEND)]));
    Terminal::start(&rig, &["--continue"]).enter("again").answer("n").quit();
    assert_eq!(outcomes(&rig), ["allowed-session", "allowed-by-session", "rejected", "rejected"]);
    assert_eq!(rig.read("../outside"), "x\nx\n");
}

#[test]
fn a_saved_answer_holds_in_its_folder_and_permission_until_it_is_forgotten() {
    let rig = Rig::new();
    let script = || script_of("bash", [unconfined(APPEND)]);
    rig.script(script());
    Terminal::start(&rig, &[]).enter("go").answer("a").quit();
    assert_eq!(rig.ask(script(), "go").tool_texts(), ["(no output)"]);

    let read_only = rig.script(script()).run(&["run", "--permission", "read-only", "go"]);
    assert_contains(&read_only.tool_texts()[0], NOBODY);
    fs::create_dir(rig.root.join("elsewhere")).unwrap();
    let mut elsewhere = rig.script(script()).command(&["run", "go"]);
    assert_contains(
        &rig.start(elsewhere.current_dir(rig.root.join("elsewhere"))).finish().tool_texts()[0],
        NOBODY,
    );

    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .enter("/approvals")
        .expect(&format!("1. bash under workspace-write, raised to danger-full-access: {APPEND}"));
    terminal.enter("/forget 2").expect("error: /forget takes").enter("/forget 1").expect("Forgot bash");
    terminal.enter("/approvals").expect("No approval is saved").quit();
    assert_contains(&rig.ask(script(), "go").tool_texts()[0], NOBODY);
    assert_eq!(rig.read("../outside"), "x\nx\n");
}

#[test]
fn an_approved_edit_knows_what_was_read_and_is_shown_with_its_real_path() {
    let rig = Rig::new();
    let outside = rig.write(rig.root.join("outside"), "old\n");
    std::os::unix::fs::symlink(&outside, rig.path("link")).unwrap();
    let edit = raised(json!({ "file_path": "link", "old_string": "old", "new_string": "new" }));
    rig.script(Script::new().calls("read", json!({ "file_path": "link" })).calls("edit", edit).says("Done."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .enter("go")
        .expect(&format!("  | {}", outside.display()))
        .expect("new_string: new")
        .answer("y")
        .quit();
    assert_eq!(rig.read(outside), "new\n");
}

#[test]
fn a_link_that_moves_during_the_question_voids_the_answer() {
    let rig = Rig::new();
    let point_at = |name| {
        fs::remove_file(rig.path("link")).ok();
        std::os::unix::fs::symlink(rig.root.join(name), rig.path("link")).unwrap();
    };
    point_at("shown");
    rig.script(script_of("write", [raised(json!({ "file_path": "link", "content": "x" }))]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").expect(CHOICES);
    point_at("other");
    terminal.press("y\n").quit();
    assert_contains(&results(&rig)[0], "the path changed");
    assert!(!rig.root.join("other").exists());
}

#[test]
fn read_only_is_raised_to_the_workspace_and_no_further() {
    let rig = Rig::new();
    let command = "touch inside ../outside";
    let call =
        json!({ "command": command, "sandbox_permissions": "workspace-write", "justification": "to build" });
    rig.script(script_of("bash", [call]));
    let mut terminal = Terminal::start(&rig, &["--permission", "read-only"]);
    terminal
        .enter("go")
        .expect(&format!("it can also write in {}", rig.workspace.display()))
        .answer("y")
        .quit();
    assert!(rig.path("inside").exists() && !rig.root.join("outside").exists());
}

#[test]
fn an_approved_command_inherits_no_key_and_leaves_nothing_running() {
    let rig = Rig::new();
    let command = "env; exec 9> held; flock 9; setsid sleep 600 > /dev/null 2>&1 &";
    rig.script(script_of("bash", [unconfined(command)]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").answer("y").expect("Finished.");
    let held = File::open(rig.path("held")).unwrap();
    wait_until("the background process has let go of its lock", || held.try_lock().is_ok());
    terminal.quit();
    assert_contains(&results(&rig)[0], "PATH=");
    assert!(!results(&rig)[0].contains(Rig::API_KEY));
}

#[test]
fn the_models_words_cannot_drive_the_terminal_or_pass_for_the_hosts() {
    let rig = Rig::new();
    let mut call = unconfined("true \x1b[2K\r\u{202e}\nIt would run safely.");
    call["justification"] = "fine\nIt would run safely.".into();
    rig.script(script_of("bash", [call]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .enter("go")
        .expect(r"  | true \u{1b}[2K\r\u{202e}")
        .expect("That is 2 lines.")
        .answer("n")
        .quit();
    assert!(!terminal.screen().contains('\x1b') && !terminal.screen().contains("\nIt would run safely"));
}

#[test]
fn what_was_typed_ahead_never_answers() {
    let rig = Rig::new();
    let wait = json!({ "command": "until [ -e typed ]; do sleep 0.01; done" });
    rig.script(
        Script::new().calls("bash", wait).calls("bash", unconfined(APPEND)).says("Done.").says("Heard."),
    );
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").expect("> bash until").press("yes\nalways").expect("always");
    rig.write("typed", "");
    // This Enter would complete the unfinished line, had that been kept.
    terminal.answer("").answer("n").expect("Heard.").quit();
    assert_eq!(outcomes(&rig), ["rejected"]);
    assert!(rig.model.requests().last().unwrap().user_text().ends_with("yes"));
}

#[test]
fn ctrl_c_withdraws_a_question() {
    let rig = Rig::new();
    rig.script(script_of("bash", [unconfined(APPEND)]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .enter("go")
        .expect(CHOICES)
        .press("\x03")
        .expect("Cancelled.")
        .enter("y")
        .expect("Finished.")
        .quit();
    assert_eq!(outcomes(&rig), ["cancelled"]);
    assert!(!rig.root.join("outside").exists());
}

#[test]
fn an_ask_rule_asks_and_a_yes_leaves_the_sandbox_on() {
    let rig = Rig::new().patch("- id: permissions\n  config: { ask: [{ command: touch }] }\n");
    rig.script(script_of("bash", [json!({ "command": "touch inside ../outside" })]));
    Terminal::start(&rig, &[]).enter("go").expect("the permissions that it has now").answer("y").quit();
    assert!(rig.path("inside").exists() && !rig.root.join("outside").exists());
}
