//! `edit` on random files, against answers worked out by plain string operations.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{edit, read, reply, utf_16, with};
use crate::support::{Rig, Script};

const CASES: usize = 300;

#[derive(Debug)]
struct Case {
    before: Vec<u8>,
    old: String,
    new: String,
    all: bool,
    /// `None` if the edit must be refused.
    after: Option<Vec<u8>>,
}

/// Runs all the cases in one step. The seed is fixed, so a failure repeats.
fn check(strategy: impl Strategy<Value = Case>) {
    let mut runner = TestRunner::deterministic();
    let cases: Vec<_> = (0..CASES).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let rig = Rig::new();
    let calls = cases.iter().enumerate().flat_map(|(index, case)| {
        let name = index.to_string();
        rig.write(&name, &case.before);
        [read(&name), with(edit(&name, &case.old, &case.new), "replace_all", case.all)]
    });
    let results = rig.ask(Script::new().then(reply(calls)).says("Done."), "go").assert_code(0).tool_results();
    for (index, case) in cases.iter().enumerate() {
        let result = &results[2 * index + 1];
        let expected = (case.after.is_none(), case.after.as_ref().unwrap_or(&case.before));
        assert_eq!(
            (result.is_error, &rig.read_bytes(index.to_string())),
            expected,
            "{case:?}: {}",
            result.text
        );
    }
}

/// Few symbols, so that repeats and overlaps are common. `é` and `è` share their first byte.
const TEXT: &str = "[ab \t\n\n\"“”éè語]{0,30}";

#[test]
fn an_edit_equals_a_plain_replacement_in_every_encoding_and_line_ending() {
    let encodings: Vec<fn(&str) -> Vec<u8>> =
        vec![|text| text.into(), |text| format!("\u{feff}{text}").into(), utf_16];
    let form = (select(vec!["\n", "\r\n"]), select(encodings));
    let inputs = (TEXT, TEXT, any::<Index>(), 1..9usize, TEXT, any::<(Index, bool)>(), form);
    check(inputs.prop_map(|(head, tail, start, length, added, (kept, all), (line_end, encode))| {
        let text = format!("{head}\n{tail}");
        let old: String = text.chars().skip(start.index(text.chars().count())).take(length).collect();
        // As a model's does, the new string repeats some of the old.
        let new: String = added.chars().take(5).chain(old.chars().skip(kept.index(length + 1))).collect();
        let matches = text.char_indices().filter(|&(at, _)| text[at..].starts_with(&old)).count();
        let stored = |text: &str| encode(&text.replace('\n', line_end));
        let after = (old != new && (all || matches == 1)).then(|| stored(&text.replace(&old, &new)));
        Case { before: stored(&text), old, new, all, after }
    }));
}

#[test]
fn context_that_the_model_tidied_stays_as_the_file_has_it() {
    let line = ("[ab'‘’“”]{0,6}", "[ \t]{0,2}", select(vec!["\n", "\r\n"]), any::<bool>());
    check(vec(line, 1..8).prop_map(|lines| {
        let (mut before, mut old, mut new, mut after) = <(String, String, String, String)>::default();
        for (number, (words, blanks, line_end, changed)) in lines.into_iter().enumerate() {
            let tidied = words.replace(['‘', '’'], "'").replace(['“', '”'], "\"");
            let mark = if changed || number == 0 { "new" } else { "old" };
            before += &format!("{number} old{words}{blanks}{line_end}");
            after += &format!("{number} {mark}{words}{blanks}{line_end}");
            old += &format!("{number} old{tidied}\n");
            new += &format!("{number} {mark}{tidied}\n");
        }
        Case { before: before.into(), old, new, all: false, after: Some(after.into()) }
    }));
}
