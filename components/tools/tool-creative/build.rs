//! Lists the WIT files, so that inspection serves exactly the API that this Tenon was built with.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let wit = Path::new("../../../wit").canonicalize()?;
    println!("cargo::rerun-if-changed={}", wit.display());
    let mut files = Vec::new();
    for folder in ["", "deps/kernel", "deps/host"] {
        for entry in fs::read_dir(wit.join(folder))? {
            let path = entry?.path();
            files.extend(path.is_file().then(|| format!("include_str!({path:?}),")));
        }
    }
    files.sort();
    let out = env::var("OUT_DIR").map_err(io::Error::other)?;
    fs::write(Path::new(&out).join("wit_files.rs"), format!("&[{}]", files.concat()))
}
