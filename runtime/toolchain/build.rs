//! Lists the files that an author needs, so that the binary can carry them: the SDKs, templates
//! and examples of `guest-sdk/`, the WIT, and the manifest that the Rust SDK inherits from.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const INPUTS: [&str; 3] = ["Cargo.toml", "guest-sdk", "wit"];
/// What tools leave behind in a checkout.
const LITTER: [&str; 6] = [".mypy_cache", ".sdk", "__pycache__", "node_modules", "plugin.wasm", "target"];

fn main() -> Result<(), Box<dyn Error>> {
    let manifest = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = manifest.ancestors().nth(2).ok_or("this crate must lie in runtime/toolchain")?;
    let mut files = Vec::new();
    for input in INPUTS.map(|input| root.join(input)) {
        println!("cargo::rerun-if-changed={}", input.display());
        collect(&input, &mut files)?;
    }
    files.sort();
    let mut table = String::new();
    for file in files {
        table += &format!("({:?}, include_str!({file:?})),\n", file.strip_prefix(root)?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("kit.rs"), format!("&[{table}]"))?)
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if LITTER.iter().any(|name| path.ends_with(name)) {
        Ok(())
    } else if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| collect(&entry?.path(), files))
    } else {
        files.push(path.to_owned());
        Ok(())
    }
}
