//! Input that waits for a turn.

use super::Person;
use crate::support::{Reply, Rig, Script};

const WORDS: [&str; 4] = ["alder", "birch", "cedar", "damson"];

fn replies() -> Script {
    (0..8).fold(Script::new(), |script, _| script.says("Noted."))
}

#[test]
fn waiting_messages_are_logged_once_and_a_resume_finds_them_in_order() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    person.starts(Script::new().then(Reply::new().hang()).then(Reply::new().hang()));
    rig.model.wait_for_requests(1);
    for word in WORDS {
        person.does(&format!("send {word}"));
    }
    // The next turn takes the first of them.
    person.does("cancel");
    rig.model.wait_for_requests(2);
    drop(person);
    assert_eq!(rig.log().text.matches("damson").count(), 1);

    let run = rig.script(replies()).run(&["run", "--continue", "elm"]);
    let told = run.assert_code(0).last_request().user_text();
    let words: Vec<_> =
        told.split_whitespace().filter(|word| WORDS.contains(word) || *word == "elm").collect();
    assert_eq!(words, ["alder", "birch", "cedar", "damson", "elm"]);
    rig.run(&["session", "verify", "last"]).assert_code(0);
}
