//! The programs that `tests/setup.sh` installs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// A Python environment and npm's prefix in one: programs are in `bin`, and npm's packages in
/// `lib/node_modules`.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/setup.sh");
        let output = Command::new(script).arg("--where").output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    });
    &FOLDER
}

/// The user's `PATH`, with the installed programs first.
pub fn search_path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    env::join_paths([folder().join("bin")].into_iter().chain(env::split_paths(&inherited))).unwrap()
}
