//! Seeded mutations of a real log, as bytes and as JSON. `TENON_FUZZ_CASES` sets how many.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::import::{frames, invented};
use super::{continued, plant, seeded, session, with_scribe};
use crate::support::{Rig, Run, Script};

/// So many logs share one home and one start of the binary.
const BATCH: usize = 200;

#[derive(Clone, Debug)]
enum Mutation {
    Flip(Index, u8),
    Cut(Index),
    Zero(Index, usize),
    Repeat(Index, Index),
    /// The rest apply to the text, which is then packed soundly.
    Text(Box<Mutation>),
    MoveLine(Index, Index),
    SetValue(Index, Index, Value),
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let at = any::<Index>;
    let of_bytes = || {
        prop_oneof![
            3 => (at(), 0..8u8).prop_map(|(at, bit)| Mutation::Flip(at, bit)),
            1 => at().prop_map(Mutation::Cut),
            1 => (at(), 1..600usize).prop_map(|(at, length)| Mutation::Zero(at, length)),
            1 => (at(), at()).prop_map(|(from, to)| Mutation::Repeat(from, to)),
        ]
    };
    let odd = json!([null, 0, -1, 4_294_967_295u32, u64::MAX, 1e300, "", "tool", "turn/end", "user/message", "語\0", [], {}, [[]],
        { "op": "replace", "startSeq": 7, "endSeq": 5 }, { "op": "replace", "startSeq": 5, "endSeq": 7 }]);
    let values = select(odd.as_array().unwrap().clone());
    prop_oneof![
        3 => of_bytes(),
        2 => of_bytes().prop_map(|inner| Mutation::Text(Box::new(inner))),
        1 => (at(), at()).prop_map(|(from, to)| Mutation::MoveLine(from, to)),
        4 => (at(), at(), values).prop_map(|(line, field, value)| Mutation::SetValue(line, field, value)),
    ]
}

fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| pointers(field, format!("{path}/{name}"), found))
        }
        Value::Array(items) => {
            items.iter().take(1).for_each(|item| pointers(item, format!("{path}/0"), found))
        }
        _ => {}
    }
    found.push(path);
}

impl Mutation {
    /// `packed` is the file that holds `text`.
    fn apply(&self, packed: &[u8], text: &str) -> Vec<u8> {
        let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
        let (mut bytes, size, count) = (packed.to_vec(), packed.len(), lines.len());
        match self {
            Self::Flip(at, bit) => bytes[at.index(size)] ^= 1 << bit,
            Self::Cut(at) => bytes.truncate(at.index(size)),
            Self::Zero(at, length) => {
                bytes.iter_mut().skip(at.index(size)).take(*length).for_each(|byte| *byte = 0)
            }
            Self::Repeat(from, to) => {
                bytes = [&packed[..to.index(size)], &packed[from.index(size)..]].concat()
            }
            Self::Text(inner) => bytes = zstd::encode_all(&inner.apply(text.as_bytes(), "")[..], 1).unwrap(),
            Self::MoveLine(from, to) => {
                lines.swap(from.index(count), to.index(count));
                bytes = frames(&lines);
            }
            Self::SetValue(line, field, value) => {
                let line = line.get_mut(&mut lines);
                let (mut event, mut paths) = (serde_json::from_str(line).unwrap_or_default(), Vec::new());
                pointers(&event, String::new(), &mut paths);
                event.pointer_mut(field.get::<String>(&paths)).unwrap().clone_from(value);
                *line = format!("{event}\n");
                bytes = frames(&lines);
            }
        }
        bytes
    }

    fn is_of_packed_bytes(&self) -> bool {
        matches!(self, Self::Flip(..) | Self::Cut(_) | Self::Zero(..) | Self::Repeat(..))
    }
}

/// Whatever it made of the log, no plugin died of it.
#[track_caller]
fn orderly(run: Run, case: &impl std::fmt::Debug) -> Run {
    let crashed = ["panicked", "wasm trap", "budget"].iter().any(|sign| run.stderr.contains(sign));
    assert!(matches!(run.code, Some(0..=2)) && !crashed, "{case:?}: {}", run.stderr);
    run
}

fn check_batch(original: &Rig, mutations: &[Mutation]) -> usize {
    let (log, rig) = (original.log(), Rig::new());
    let packed = fs::read(&log.path).unwrap();
    let files: Vec<_> = mutations.iter().map(|mutation| mutation.apply(&packed, &log.text)).collect();
    let paths: Vec<_> =
        files.iter().enumerate().map(|(id, bytes)| plant(&rig, &id.to_string(), bytes)).collect();

    let [verdicts, listed] = [&["verify", "--all", "--json"][..], &["list", "--json"]].map(|arguments| {
        let lines = orderly(session(&rig, arguments), &arguments).stdout;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    });
    assert_eq!([verdicts.len(), listed.len()], [files.len(); 2]);
    assert!(paths.iter().zip(&files).all(|(path, bytes)| fs::read(path).unwrap() == *bytes));

    for verdict in &verdicts {
        let (id, is_sound) = (verdict["id"].as_str().unwrap(), verdict["sound"] == true);
        let number: usize = id.parse().unwrap();
        let mutation = &mutations[number];
        if is_sound && mutation.is_of_packed_bytes() {
            assert!(
                log.text.starts_with(&session(&rig, &["export", id]).stdout),
                "{mutation:?} changed the text unseen"
            );
        }
        if number.is_multiple_of(20) {
            orderly(session(&rig, &["show", id]), mutation);
            orderly(session(&rig, &["trace", id, "7"]), mutation);
            orderly(session(&rig, &["recover", id]), mutation);
            orderly(session(&rig, &["replay", id]), mutation);
        }
    }
    verdicts.iter().filter(|verdict| verdict["sound"] == false).count()
}

#[test]
fn no_mutation_of_a_log_crashes_its_readers_or_passes_for_other_text() {
    let rig = with_scribe("replace: [user/message]");
    rig.ask(Script::new().calls("glob", json!({ "pattern": "*" })).says("語"), "go").assert_code(0);
    continued(&rig, "summarise").assert_code(0);

    let mutations = seeded(mutation(), "TENON_FUZZ_CASES", BATCH);
    let refused: usize = mutations.chunks(BATCH).map(|batch| check_batch(&rig, batch)).sum();
    println!("{refused} of {} logs were refused", mutations.len());
    assert!(refused > mutations.len() / 2);
}

#[test]
fn no_mutation_of_a_file_crashes_its_import_or_the_resume_after_it() {
    let (rig, text, packed) = (Rig::new(), invented().concat(), frames(&invented()));
    for mutation in seeded(mutation(), "TENON_FUZZ_CASES", BATCH).iter().step_by(10) {
        let before = rig.log_files().len();
        rig.write("log", mutation.apply(&packed, &text));
        let imported = orderly(session(&rig, &["import", "log"]), mutation);
        assert_eq!(rig.log_files().len() - before, usize::from(imported.code == Some(0)), "{mutation:?}");
        if imported.code == Some(0) {
            let resume = ["run", "--resume", imported.answer(), "more"];
            orderly(rig.script(Script::new().says("ok")).run(&resume), mutation);
        }
    }
}
