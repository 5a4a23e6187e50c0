//! The languages in which plugins can be built here.

use tenon_toolchain::{LANGUAGES, Language};

use super::{Check, Verdict};

pub fn checks() -> Vec<Check> {
    LANGUAGES.iter().map(|language| check(language)).collect()
}

/// Only authors need a toolchain, so a missing one is no failure.
fn check(Language { name, toolchain, .. }: &Language) -> Check {
    match toolchain() {
        Ok(found) => Verdict::Ok.because(format_args!("{name}: {found}")),
        Err(missing) => Verdict::Warning.because(format_args!("{name}: {missing:#}")),
    }
}
