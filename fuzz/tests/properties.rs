//! Runs every target on seeded inputs.

use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, TestError, TestRng, TestRunner};
use tenon_fuzz::{TARGETS, Target};

/// Mostly words.
fn choices(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![12 => 0x80..=0xFE_u8, 1 => any::<u8>()], 0..most)
}

fn runner() -> TestRunner {
    let config = Config { failure_persistence: None, ..Config::default() };
    let random = TestRng::deterministic_rng(config.rng_algorithm);
    TestRunner::new_with_rng(config, random)
}

#[test]
fn every_parser_keeps_its_properties() {
    let failure = |target: &Target| {
        let outcome = runner().run(&choices(24), |choices| {
            (target.check)(&target.spell(&choices));
            Ok(())
        });
        let Err(TestError::Fail(why, choices)) = outcome else { return None };
        Some(format!("{}: b\"{}\": {why}", target.name, target.spell(&choices).escape_ascii()))
    };
    let failures: Vec<_> = TARGETS.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Repeats a few words until that takes a while, then four times as often.
#[test]
#[ignore = "it is timed; the README says how to run it"]
fn no_parser_grows_faster_than_its_input() {
    const MOST_BYTES: usize = 1 << 15;
    let mut slow = Vec::new();
    for target in TARGETS {
        let mut runner = runner();
        for _ in 0..runner.config().cases {
            let (start, unit, end) =
                (choices(3), choices(4), choices(3)).new_tree(&mut runner).unwrap().current();
            let [start, unit, end] = [start, unit, end].map(|choices| target.spell(&choices));
            let time = |bytes: usize| {
                let input = [&start[..], &unit.repeat(bytes / unit.len().max(1)), &end].concat();
                let started = Instant::now();
                _ = catch_unwind(|| (target.check)(&input));
                started.elapsed()
            };
            let is_steep = |_| {
                let (long, short) = (time(MOST_BYTES), time(MOST_BYTES / 4));
                long > Duration::from_millis(30) && long > short * 10
            };
            if (0..3).all(is_steep) {
                let [start, unit, end] = [&start, &unit, &end].map(|it| it.escape_ascii());
                slow.push(format!("{}: {start} ({unit})* {end}: {:?}", target.name, time(MOST_BYTES)));
                break;
            }
        }
    }
    assert!(slow.is_empty(), "{}", slow.join("\n"));
}
