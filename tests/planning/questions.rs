//! `ask_user_question`, and the desk at which a front end takes questions.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Person, calling, texts};
use crate::support::{Rig, Script, assert_contains};

fn survey() -> Value {
    let options = json!([{ "label": "SQLite", "description": "One file" }, { "label": "Postgres" }]);
    json!({ "questions": [
        { "id": "store", "header": "Storage", "question": "Which database?", "options": options },
        { "id": "tested", "question": "Test against?", "options": options, "multi_select": true },
        { "id": "name", "question": "What is it called?" },
        { "id": "licence", "question": "Which licence?" },
    ] })
}

fn asking() -> Script {
    calling([("ask_user_question", survey())])
}

#[test]
fn answers_reach_the_model_in_the_order_of_the_questions_once_they_fit() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    let shown = person.starts(asking()).does("question");
    for part in ["tool-planning asks", "Storage", "Which database?", "One file", "multi-select: true"] {
        assert_contains(&shown, part);
    }
    assert_contains(&person.does(r#"reply [["store", ["MySQL"], null]]"#), "only labels of its options");
    assert_contains(&person.does(r#"reply [["store", ["SQLite", "Postgres"], null]]"#), "one option at most");
    assert_contains(&person.does(r#"reply [["colour", [], "red"]]"#), "no such question");
    person.does(
        r#"reply [["name", [], "榫"], ["tested", ["SQLite", "Postgres"], null], ["store", ["SQLite"], " "]]"#,
    );
    let [answers] = person.sees();
    let expected = json!({ "answers": [
        { "id": "store", "selected": ["SQLite"] },
        { "id": "tested", "selected": ["SQLite", "Postgres"] },
        { "id": "name", "selected": [], "custom": "榫" },
        { "id": "licence", "selected": [], "skipped": true },
    ] });
    assert_eq!(answers.parse::<Value>().unwrap(), expected);
    person.leaves();
}

#[test]
fn a_question_ends_when_it_is_dismissed_dropped_withdrawn_or_left() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    for (act, told) in [("dismiss", "the user chose not to answer"), ("ignore", "nobody is there")] {
        person.starts(asking()).does("question");
        person.does(act);
        assert_contains(&person.sees::<1>()[0], told);
    }
    person.starts(asking()).does("question");
    person.does("cancel");
    assert_eq!(person.does("closed"), "");
    assert_contains(&person.does("idle"), "Aborted");

    person.starts(asking()).does("leave");
    assert_contains(&person.sees::<1>()[0], "nobody is there");
    assert_contains(&person.does("question"), "cancelled");
    person.leaves();
}

#[test]
fn a_headless_run_is_told_that_nobody_answers_and_what_is_wrong_with_a_question() {
    let one = json!({ "id": "a", "question": "Why?" });
    let twins = json!({ "id": "a", "question": "Why?", "options": [{ "label": "x" }, { "label": "x" }] });
    let asked = [json!([one]), json!([]), json!([one, one]), json!([twins])];
    let [nobody, none, same_id, same_label] =
        texts(&Rig::new(), asked.map(|questions| ("ask_user_question", json!({ "questions": questions }))));
    assert_contains(&nobody, "nobody is there to answer. Make the safest reasonable choice");
    assert_contains(&none, "ask 1 to 8 questions");
    assert_contains(&same_id, "an id of its own");
    assert_contains(&same_label, "a label of its own");
}

#[test]
fn the_wait_for_a_person_is_not_timed() {
    let rig = Rig::new().patch("- id: guards\n  config: { timeout-ms: 1 }\n");
    let mut person = Person::at(&rig, &[]);
    person.starts(asking()).does("question");
    std::thread::sleep(std::time::Duration::from_millis(50));
    person.does(r#"reply [["name", [], "Tenon"]]"#);
    assert_contains(&person.sees::<1>()[0], "Tenon");
    person.leaves();
}

#[test]
fn a_programs_time_limit_does_not_withdraw_its_question() {
    const LIMIT: Duration = Duration::from_secs(5);
    let rig = Rig::new();
    let code = format!("return tools.ask_user_question({})", survey());
    // The first program starts the engine, which can take long.
    let programs =
        [json!({ "code": "return 1" }), json!({ "code": code, "timeoutMs": LIMIT.as_millis() as u64 })];
    let mut person = Person::at(&rig, &["--preset", "code"]);
    person.starts(calling(programs.map(|program| ("run_code", program)))).does("question");
    std::thread::sleep(LIMIT + Duration::from_secs(1));
    person.does(r#"reply [["name", [], "Mortise"]]"#);
    let [_, answers] = person.sees();
    assert_contains(&answers, "Mortise");
}
