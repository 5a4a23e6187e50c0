//! JavaScript projects with WIT of their own, built by componentize-qjs.

mod declarations;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use heck::{ToLowerCamelCase, ToUpperCamelCase};
use serde_json::{Value, json};
use wit_parser::{Function, Resolve, Type, TypeDefKind};

use crate::world::{self, Interface, World};
use crate::{Build, Language, disk, kit, program};

const PROGRAM: &str = "componentize-qjs";
const INSTALL: &str = "npm install --global componentize-qjs@0.5.0";

pub static QJS: Language = Language {
    name: "qjs",
    aliases: &[],
    marker: "plugin.mjs",
    source: "plugin.mjs",
    // It has no `--version`.
    toolchain: || program::probe(Command::new(PROGRAM).arg("--help"), INSTALL).map(|_| PROGRAM.to_owned()),
    build,
};

fn build(build: &Build) -> Result<Vec<u8>> {
    let world = World::of(build)?;
    let bindings = world::fresh_bindings(build)?;
    // The SDK is copied, as the program loads nothing from outside the project.
    for (name, text) in kit::under("guest-sdk/qjs/src") {
        disk::replace(&bindings.join(name), text.as_bytes())?;
    }
    disk::replace(&bindings.join("world.mjs"), imports(&world)?.as_bytes())?;
    disk::replace(&bindings.join("world.d.mts"), declarations::of(&world)?.as_bytes())?;
    disk::replace(&bindings.join("entry.mjs"), exports(&world)?.as_bytes())?;

    let output = build.scratch.join("plugin.wasm");
    let mut componentize = Command::new(PROGRAM);
    componentize.arg("--wit").arg(world.write(build)?).arg("--js").arg(bindings.join("entry.mjs"));
    build
        .run(componentize.args(["--module-root", ".", "--output"]).arg(&output).env("RUST_BACKTRACE", "0"))?;
    Ok(world.with_manifest(fs::read(&output).with_context(|| format!("`{PROGRAM}` made no component"))?))
}

/// The module `#world`: each imported interface under its short name.
fn imports(world: &World) -> Result<String> {
    let mut code = "import { translated } from \"./imports.mjs\";\n".to_owned();
    for interface in world.interfaces.iter().filter(|it| it.imported && !functions(world, it).is_empty()) {
        let (name, full_name) = (identifier(&interface.short_name), &interface.full_name);
        writeln!(code, "import ${name} from {full_name:?};")?;
        writeln!(code, "export const {name} = translated(${name}, {});", json!(functions(world, interface)))?;
    }
    Ok(code)
}

/// The module that the program loads: each exported interface, as the plugin or the SDK serves it.
fn exports(world: &World) -> Result<String> {
    let mut code = "import { serve } from \"./exports.mjs\";\n".to_owned();
    code += "import * as plugin from \"../plugin.mjs\";\n";
    for interface in world.interfaces.iter().filter(|it| it.exported) {
        // Given a resource of its own back, the program takes the handle's number for the object's.
        let mut members = world.resolve.interfaces[interface.id].functions.values();
        ensure!(
            members.all(|function| function.kind.resource().is_none()),
            "`{}` has a resource, which {PROGRAM} cannot serve; provide it from Rust, Python or C",
            interface.full_name
        );
        let (name, functions) = (identifier(&interface.short_name), json!(functions(world, interface)));
        let wanted = world.resolve.interfaces[interface.id].name.as_deref().unwrap_or_default();
        writeln!(code, "const ${name} = serve(plugin, {name:?}, {functions});")?;
        writeln!(code, "export {{ ${name} as {} }};", wanted.to_lower_camel_case())?;
    }
    Ok(code)
}

/// Each function as the SDK's `Member`.
fn functions(world: &World, interface: &Interface) -> Vec<Value> {
    let resolve = &world.resolve;
    let describe = |function: &Function| {
        let class = function.kind.resource().and_then(|id| resolve.types[id].name.as_deref());
        json!({
            "name": function.item_name().to_lower_camel_case(),
            "class": class.map(str::to_upper_camel_case),
            "isMethod": function.name.starts_with("[method]"),
            "canFail": fails_with_kernel_error(resolve, function),
        })
    };
    resolve.interfaces[interface.id].functions.values().map(describe).collect()
}

fn fails_with_kernel_error(resolve: &Resolve, function: &Function) -> bool {
    let defined = |ty: Option<Type>| match unaliased(resolve, ty?) {
        Type::Id(id) => Some(&resolve.types[id]),
        _ => None,
    };
    let Some(TypeDefKind::Result(result)) = defined(function.result).map(|it| &it.kind) else { return false };
    defined(result.err).is_some_and(|error| match error.owner {
        wit_parser::TypeOwner::Interface(id) => {
            resolve.id_of(id).is_some_and(|name| name.starts_with("tenon:kernel/types@"))
        }
        _ => false,
    })
}

fn unaliased(resolve: &Resolve, ty: Type) -> Type {
    match ty {
        Type::Id(id) if let TypeDefKind::Type(inner) = resolve.types[id].kind => unaliased(resolve, inner),
        _ => ty,
    }
}

/// A WIT name as a JavaScript variable.
fn identifier(name: &str) -> String {
    const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do \
        else enum eval export extends false finally for function if implements import in instanceof interface \
        let new null package private protected public return static super switch this throw true try typeof \
        var void while with yield";
    let name = name.to_lower_camel_case();
    if RESERVED.split(' ').any(|word| word == name) { name + "_" } else { name }
}
