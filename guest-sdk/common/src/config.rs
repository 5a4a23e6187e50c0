//! Checks of a row's config.

use std::ops::RangeInclusive;

use tenon_sdk::{Error, Result};

pub fn check_range(key: &str, value: usize, range: RangeInclusive<usize>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::failed("INVALID_CONFIG", format!("`{key}` must be from {least} to {most}")))
}
