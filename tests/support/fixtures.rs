//! Plugins that exist only for tests: the crates in `tests/fixtures/`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

struct Build {
    /// By the name of the crate's folder.
    components: HashMap<String, PathBuf>,
    errors: String,
}

/// The component built from `tests/fixtures/<name>`. The first call builds them all.
#[track_caller]
pub fn fixture(name: &str) -> PathBuf {
    static BUILD: LazyLock<Build> = LazyLock::new(build);
    let Some(path) = BUILD.components.get(name) else {
        panic!("the fixture `{name}` was not built:\n{}", BUILD.errors)
    };
    path.clone()
}

fn build() -> Build {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    let packages = fs::read_dir(&folder).unwrap().filter_map(|entry| package_name(&entry.unwrap().path()));
    // The folder of the built-in plugins, whose dependencies are compiled already.
    let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guests");
    let output = Command::new(env!("CARGO"))
        .current_dir(&folder)
        .args(["build", "--profile", "guest", "--target", "wasm32-wasip2", "--keep-going"])
        .args(["--message-format", "json-render-diagnostics", "--target-dir"])
        .arg(target_dir)
        .args(packages.map(|name| format!("--package={name}")))
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    Build {
        components: messages.flatten().filter_map(|message| component(&message)).collect(),
        errors: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

fn package_name(folder: &Path) -> Option<String> {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
    manifest.lines().find_map(|line| Some(line.strip_prefix("name = ")?.trim_matches('"').to_owned()))
}

fn component(message: &Value) -> Option<(String, PathBuf)> {
    let folder = Path::new(message["manifest_path"].as_str()?).parent()?.file_name()?.to_str()?;
    let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
    Some((folder.to_owned(), files.find(|file| file.ends_with(".wasm"))?.into()))
}
