//! The target that `FUZZ_TARGET` names, under libFuzzer.

#![no_main]

use std::sync::LazyLock;

use tenon_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        println!("{}", TARGETS.iter().map(|target| target.name).collect::<Vec<_>>().join(" "));
        std::process::exit(if name.is_empty() { 0 } else { 2 })
    })
});

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&TARGET); }, |choices: &[u8]| {
    let input = TARGET.spell(choices);
    if std::env::var_os("FUZZ_SHOW").is_some() {
        eprintln!("input: b\"{}\"", input.escape_ascii());
    }
    (TARGET.check)(&input);
});
