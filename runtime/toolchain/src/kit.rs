//! The SDKs, templates, examples and WIT inside the binary, by their paths in the repository.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;

use crate::disk;

pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// The files below `folder`, each by its path from there.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, *text)))
}

/// Makes `cache/sdk` equal to this binary's files, and returns it. A file that is right already
/// is left alone, so that compilers find their earlier work fresh.
pub fn unpack(cache: &Path) -> Result<PathBuf> {
    let folder = cache.join("sdk");
    let _lock = disk::lock(&cache.join("sdk.lock"))?;
    for (path, text) in FILES {
        disk::replace(&folder.join(path), text.as_bytes())?;
    }
    // An interface that another version left there would be compiled with the rest.
    for entry in WalkBuilder::new(folder.join("wit")).standard_filters(false).build() {
        let path = entry?.into_path();
        if path.is_file() && !FILES.iter().any(|(known, _)| folder.join(known) == path) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(folder)
}
