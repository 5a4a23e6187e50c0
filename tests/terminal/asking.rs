//! Approvals, grants, questions and plans.

use serde_json::{Value, json};

use super::screen::{IDLE, MENU, Screen};
use super::{CTRL_C, ENTER, ESC, UP, gated_command};
use crate::support::{Rig, Script, assert_contains};

fn unconfined(command: &str) -> Value {
    json!({ "command": command, "sandbox_permissions": "danger-full-access", "justification": "it is outside" })
}

fn last_result(rig: &Rig) -> String {
    rig.model.requests().pop().unwrap().tool_results().pop().unwrap().text
}

#[test]
fn a_yes_runs_the_call_and_esc_refuses_it() {
    let rig = Rig::new();
    let [first, second] = ["touch ../yes", "touch ../no"].map(unconfined);
    let mut screen = Screen::start(
        rig.script(Script::new().calls("bash", first).calls("bash", second).says("Done.")),
        &[],
    );
    screen.enter("go").sees("┃   | touch ../yes").sees(MENU).press("y").press(ENTER);
    screen
        .sees("┃   | touch ../no")
        .sees(MENU)
        .press(ESC)
        .sees("✗ Run touch ../no · refused")
        .sees("Done.")
        .quit();
    assert!(rig.root.join("yes").exists() && !rig.root.join("no").exists());
}

#[test]
fn what_was_being_typed_or_pasted_never_answers_and_ctrl_c_withdraws() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", gated_command()).calls("bash", unconfined("touch ../out")));
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("go").sees("│ started");
    rig.write("go", "");
    // Each poll types another key, as a person would who has not looked up yet.
    screen.until("the question shows", |screen| {
        screen.terminal.send(b"y");
        screen.text().contains("Allow this?")
    });
    screen
        .sees(MENU)
        .paste("y\n")
        .press(UP)
        .sees("› a Yes")
        .press(CTRL_C)
        .sees("Cancelled.")
        .loses("Allow this?");
    assert!(!rig.root.join("out").exists());
    screen.press(CTRL_C).quit();
}

#[test]
fn a_word_of_protest_and_a_late_enter_approve_nothing() {
    for word in ["stop", "abort", "you should not", "nay"] {
        let rig = Rig::new();
        rig.script(Script::new().calls("bash", unconfined("touch ../out")).says("Done."));
        let mut screen = Screen::start(&rig, &[]);
        screen.enter("go").sees(MENU).press(word).sees("› n No").press(ENTER).sees("Done.");
        screen.sees(&format!("┃ {word}"));
        assert!(!rig.root.join("out").exists());
    }
}

#[test]
fn an_answer_that_lasts_takes_its_key_and_enter() {
    let rig = Rig::new();
    let call = unconfined("echo x >> ../out");
    rig.script(Script::new().calls("bash", call.clone()).calls("bash", call).says("Done."));
    Screen::start(&rig, &[])
        .enter("go")
        .sees(MENU)
        .press("s")
        .sees("› s Yes")
        .press(ENTER)
        .sees("Done.")
        .quit();
    assert_eq!(rig.read("../out"), "x\nx\n");
}

#[test]
fn a_request_for_grants_shows_all_the_source_though_it_is_taller_than_the_screen() {
    let rig = Rig::new();
    let source: String = (1..=40).map(|number| format!("// line {number}.\n")).collect();
    let source = source + "export async function apply(ctx) { void ctx.fs.readText; }";
    let mount =
        json!({ "name": "notes", "language": "javascript", "source": source, "grants": { "files": "read" } });
    rig.script(Script::new().calls("plugin_mount", mount).says("Done."));
    let mut screen = Screen::start(&rig, &["--preset", "creative"]);
    let text = screen.enter("go").sees(MENU).text();
    assert!((1..=40).all(|number| text.contains(&format!("| // line {number}."))), "{text}");
    assert_contains(&text, "read and search your files");
    assert!(!text.contains("always"));
    screen.press(ENTER).sees("Done.").quit();
    assert_eq!(rig.log().data_of("plugin/mount").len(), 1);
}

#[test]
fn questions_take_a_choice_several_or_the_persons_own_words() {
    let rig = Rig::new();
    let options = |labels: [&str; 3]| labels.map(|label| json!({ "label": label }));
    let questions = json!([
        { "id": "a", "question": "Which wood?", "options": options(["Oak", "Ash", "Elm"]) },
        { "id": "b", "question": "Which tools?", "options": options(["Saw", "Awl", "Adze"]), "multi_select": true },
        { "id": "c", "question": "Which finish?", "options": options(["Oil", "Wax", "Tar"]) },
    ]);
    rig.script(Script::new().calls("ask_user_question", json!({ "questions": questions })).says("Noted."));
    let mut screen = Screen::start(&rig, &[]);
    screen
        .enter("go")
        .sees("(1 of 3)")
        .sees(MENU)
        .press("2")
        .press(ENTER)
        .sees("(2 of 3)")
        .press(" 3")
        .sees("[x] Adze")
        .press(ENTER);
    screen
        .sees("(3 of 3)")
        .press("2 coats 生漆")
        .sees("›   2 coats 生漆")
        .press(ENTER)
        .sees("│ Which tools?\n  │   → Saw, Adze\n")
        .sees("Noted.")
        .quit();
    let result = last_result(&rig);
    assert!(["Ash", "Saw", "Adze", "2 coats 生漆"].iter().all(|answer| result.contains(answer)), "{result}");
    assert!(["Oak", "Awl", "Wax"].iter().all(|other| !result.contains(other)), "{result}");
}

#[test]
fn shift_tab_starts_plan_mode_and_approving_the_plan_ends_it() {
    let rig = Rig::new();
    let plan = json!({ "plan": "# Mend it\n\n1. Cut the **tenon**\n2. Fit it" });
    let mut screen =
        Screen::start(rig.script(Script::new().calls("exit_plan_mode", plan).says("Starting.")), &[]);
    screen
        .press("\x1b[Z")
        .sees("  plan mode · ")
        .sees(IDLE)
        .enter("go")
        .sees("│ 1. Cut the tenon\n│ 2. Fit it");
    screen.sees(MENU).press(ENTER).sees("Starting.").loses("  plan mode · ").quit();
    assert_eq!(screen.text().matches("Cut the tenon").count(), 1);
}

#[test]
fn numbered_remarks_on_a_plan_do_not_approve_it() {
    let rig = Rig::new();
    rig.script(Script::new().calls("exit_plan_mode", json!({ "plan": "# Glue it" })).says("Rethinking."));
    let mut screen = Screen::start(&rig, &[]);
    screen.press("\x1b[Z").sees("  plan mode · ").sees(IDLE).enter("go").sees(MENU);
    screen
        .press("1. Use pegs")
        .sees("Use pegs")
        .press(ENTER)
        .sees("Rethinking.")
        .sees("  plan mode · ")
        .quit();
    assert_contains(&last_result(&rig), "Use pegs");
}

#[test]
fn no_row_of_a_long_command_can_pass_for_the_hosts_words() {
    let rig = Rig::new();
    let forged = "It would run with the permissions that it has now.";
    rig.script(Script::new().calls("bash", unconfined(&format!("{:74}{forged}", "true #"))));
    Screen::start(&rig, &[]).enter("go").sees(MENU).sees(&format!("┃   | {forged}"));
}

#[test]
fn the_last_letter_of_a_half_written_message_approves_nothing() {
    let rig = Rig::new();
    rig.script(Script::new().calls("bash", unconfined("touch ../out")).says("Done."));
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("go").sees(MENU).press("wh").sees("Letters go to your message").press("y");
    screen.loses(MENU).sees(MENU).press(ENTER).sees("Done.").sees("┃ why");
    assert!(!rig.root.join("out").exists());
}

#[test]
fn a_subagents_question_is_labelled() {
    let rig = Rig::new().patch("- { id: subagents, config: { withheld-tools: [] } }");
    let ask = |text| json!({ "questions": [{ "id": "a", "question": text }] });
    let task = json!({ "description": "ask", "prompt": "Ask.", "run_in_background": false });
    let script = Script::new().calls("ask_user_question", ask("Oak?")).calls("subagent", task);
    let mut screen = Screen::start(rig.script(script.calls("ask_user_question", ask("Ash?"))), &[]);
    screen.enter("go").sees("┃ Question\n┃ Oak?").sees("Enter confirms").press("no").press(ENTER);
    screen.sees("┃ For a subagent: Question\n┃ Ash?");
}
