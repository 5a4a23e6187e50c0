//! The line prompt, where there is no terminal to draw on.

use serde_json::json;

use super::screen::Screen;
use super::{replies, sent};
use crate::support::{Rig, Run, Script, Terminal, assert_contains};

fn pipeline(rig: &Rig, script: &str) -> Run {
    rig.start(rig.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_tenon")])).finish()
}

#[test]
fn each_piped_line_is_a_message_and_none_answers_a_question() {
    let rig = Rig::new();
    let raised = json!({ "command": "touch ../out", "sandbox_permissions": "danger-full-access", "justification": "x" });
    rig.script(Script::new().calls("bash", raised).says("One.").says("Two."));
    let run = pipeline(&rig, r#"printf 'first\r\n\ny' | "$0""#);
    assert_contains(&run.assert_code(0).stdout, "Two.");
    assert_eq!(sent(&rig), ["first", "y"]);
    assert!(!rig.root.join("out").exists() && !run.stdout.contains('\x1b'));
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let rig = Rig::new();
    rig.script(replies(&["Nobody reads this."]));
    let script = r#"mkfifo left; { echo /usage; cat left; echo hello; } |
        { "$0"; echo "ended with $?" >&2; } | { head -1; exec <&-; : >left; }"#;
    let run = pipeline(&rig, script);
    assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, "ended with 0\n"));
}

#[test]
fn a_screen_reader_can_have_it_on_any_terminal() {
    let rig = Rig::new();
    let mut screen = Screen::of(rig.script(replies(&["Hello."])).command(&["--profile", "plain"]));
    screen.terminal.enter("hi").expect("Hello.").quit();
    assert!(!screen.terminal.screen().contains('\x1b'));
}

#[test]
fn the_models_questions_take_numbers_or_words() {
    let rig = Rig::new();
    let options = json!([{ "label": "Oak" }, { "label": "Ash" }]);
    let questions = ["wood", "finish"]
        .map(|id| json!({ "id": id, "question": format!("Which {id}?"), "options": options }));
    rig.script(Script::new().calls("ask_user_question", json!({ "questions": questions })).says("Noted."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("go").expect("2. Ash").expect("own answer: ").press("2\n");
    terminal.expect("own answer: ").press("3 coats\n").expect("Noted.").quit();
    let result = rig.model.requests()[1].tool_results().remove(0).text;
    assert!(result.contains("Ash") && result.contains("3 coats") && !result.contains("Oak"), "{result}");
}
