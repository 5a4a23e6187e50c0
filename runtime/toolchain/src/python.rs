//! Python projects, built by componentize-py.

use std::cell::Cell;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use heck::ToSnakeCase;
use wit_parser::{Handle, LiveTypes, Resolve, Type, TypeDefKind};

use crate::world::{self, World};
use crate::{Build, Language, program};

const PROGRAM: &str = "componentize-py";
const INSTALL: &str = "pipx install componentize-py==0.25.1";

pub static PYTHON: Language = Language {
    name: "python",
    aliases: &["py"],
    marker: "plugin.py",
    source: "plugin.py",
    toolchain: || program::probe(Command::new(PROGRAM).arg("--version"), INSTALL),
    build,
};

fn build(build: &Build) -> Result<Vec<u8>> {
    let mut world = World::of(build)?;
    note_borrows(&mut world);
    let wit = world.write(build)?;
    let command = || {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&build.project.folder).arg("--quiet").arg("--wit-path").arg(&wit);
        for interface in &world.interfaces {
            let name = format!("{}={}", interface.full_name, interface.short_name.to_snake_case());
            command.args(["--import-interface-name", &name, "--export-interface-name", &name]);
        }
        let packages = build.project.folder.join(".venv");
        if packages.is_dir() {
            command.env("VIRTUAL_ENV", packages);
        }
        command.env("RUST_BACKTRACE", "0");
        command
    };
    build.run(command().arg("bindings").arg(world::fresh_bindings(build)?))?;

    let output = build.scratch.join("plugin.wasm");
    let mut componentize = command();
    componentize.args(["componentize", "tenon_entry", "--python-path", ".", "--python-path"]);
    componentize.arg(build.sdk()?.join("guest-sdk/python")).arg("--output").arg(&output);
    let own_traceback = Cell::new(false);
    program::run(&mut componentize, &|line| {
        // The program fails with an exception of its own, whose text is the plugin's.
        match line.strip_prefix("AssertionError: ") {
            Some(cause) if own_traceback.replace(false) => (build.progress)(cause),
            _ if line.starts_with("Traceback ") => own_traceback.set(true),
            _ if own_traceback.get() && line.starts_with(' ') => {}
            _ => (build.progress)(line),
        }
    })?;
    Ok(world.with_manifest(fs::read(&output).with_context(|| format!("`{PROGRAM}` made no component"))?))
}

/// The SDK releases borrowed handles itself, and the bindings do not tell them from owned ones. A
/// line in each exported function's comment, which becomes its docstring, does.
fn note_borrows(world: &mut World) {
    for interface in world.interfaces.iter().filter(|it| it.exported) {
        let mut functions = world.resolve.interfaces[interface.id].functions.clone();
        for function in functions.values_mut() {
            let given = function.params.iter().skip(usize::from(function.name.starts_with("[method]")));
            let names: Vec<_> = given
                .filter(|it| borrows(&world.resolve, &it.ty))
                .map(|it| it.name.to_snake_case())
                .collect();
            if !names.is_empty() {
                *function.docs.contents.get_or_insert_default() +=
                    &format!("\nBorrows: {}", names.join(", "));
            }
        }
        world.resolve.interfaces[interface.id].functions = functions;
    }
}

fn borrows(resolve: &Resolve, ty: &Type) -> bool {
    let mut parts = LiveTypes::default();
    parts.add_type(resolve, ty);
    parts.iter().any(|id| matches!(resolve.types[id].kind, TypeDefKind::Handle(Handle::Borrow(_))))
}
