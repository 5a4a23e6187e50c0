//! Generates what ties scripts to `tenon:agent`: the engine's glue, the compiler's table of names,
//! and the TypeScript types. An interface added to the WIT reaches scripts with no change here.

mod glue;
mod model;
mod typescript;

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;

pub use glue::glue;
pub use model::Api;
pub use typescript::declarations;

/// `INTERFACES`, for the compiler.
pub fn names(api: &Api) -> Result<String> {
    let mut code = String::from("pub static INTERFACES: &[Interface] = &[\n");
    for interface in &api.interfaces {
        let (name, property, is_event) = (&interface.name, interface.property(), interface.is_event());
        let functions: Vec<_> = interface.free_functions().map(model::Function::property).collect();
        writeln!(
            code,
            "Interface {{ name: {name:?}, property: {property:?}, is_event: {is_event}, functions: &{functions:?} }},"
        )?;
    }
    Ok(code + "];\n")
}

/// Writes a file for the build script's crate to include.
pub fn emit(file: &str, content: &str) -> Result<()> {
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join(file), content)?)
}
