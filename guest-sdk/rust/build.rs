//! Generates the bindings from `wit/`: one world with every import, and one world for each export, so
//! that a plugin exports only what it names. An interface added to the WIT needs no change here.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use wit_bindgen_core::wit_parser::abi::AbiVariant;
use wit_bindgen_core::wit_parser::{Function, Interface, Resolve, SizeAlign, Type, TypeDefKind, WorldId};
use wit_bindgen_core::{Files, WorldGenerator};
use wit_bindgen_rust::{Opts, WithOption};

const WIT: &str = "../../wit";
const KERNEL_TYPES: &str = "tenon:kernel/types";
const KERNEL_EXPORTS: [&str; 2] = ["tenon:kernel/lifecycle", "tenon:kernel/app"];

/// An interface, under each of the names that it goes by.
struct Named {
    /// `tenon:agent/pre-step`
    name: String,
    /// `tenon:agent/pre-step@0.1.0`
    id: String,
    /// `pre_step`
    module: String,
    /// `tenon::agent::pre_step`
    path: String,
    interface: Interface,
}

impl Named {
    fn all(resolve: &Resolve) -> Vec<Self> {
        let named = resolve.interfaces.iter().filter_map(|(id, interface)| {
            let id = resolve.id_of(id)?;
            let name = id.split('@').next()?.to_owned();
            let path = name.replace(':', "/").replace('/', "::").replace('-', "_");
            let module = path.rsplit("::").next()?.to_owned();
            Some(Self { name, id, module, path, interface: interface.clone() })
        });
        named.collect()
    }

    fn has_functions(&self) -> bool {
        !self.interface.functions.is_empty()
    }

    fn is_between_plugins(&self) -> bool {
        self.has_functions() && self.name.starts_with("tenon:agent/")
    }

    fn is_kernel_export(&self) -> bool {
        KERNEL_EXPORTS.contains(&self.name.as_str())
    }

    /// The interface's comment starts with `Service:`, `Callback:` or `Event, <mode>:`.
    fn kind(&self) -> Result<String> {
        let docs = self.interface.docs.contents.as_deref().unwrap_or_default();
        let label = docs.split(':').next().unwrap_or_default().trim().to_lowercase();
        match label.strip_prefix("event, ").unwrap_or(&label) {
            kind @ ("service" | "callback" | "emit" | "parallel" | "serial" | "bail" | "waterfall") => {
                Ok(kind.to_owned())
            }
            _ => {
                bail!("start the comment of `{}` with `Service:`, `Callback:` or `Event, <mode>:`", self.name)
            }
        }
    }

    /// Where the import's bindings are. The kernel's error type is written by hand, for its `Display`.
    fn import_path(&self) -> String {
        match self.name.as_str() {
            KERNEL_TYPES => "crate::kernel_types".to_owned(),
            _ => format!("crate::bindings::imported::{}", self.path),
        }
    }

    fn reuse(&self) -> (String, WithOption) {
        (self.id.clone(), WithOption::Path(self.import_path()))
    }
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={WIT}");
    let mut resolve = Resolve::default();
    resolve.push_dir(WIT)?;
    let all = Named::all(&resolve);

    let code = [
        imports(resolve.clone(), &all)?,
        exports(&resolve, &all)?,
        shared_types(&resolve, &all)?,
        manifest_tables(&all)?,
    ];
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("bindings.rs"), code.concat())?)
}

fn imports(mut resolve: Resolve, all: &[Named]) -> Result<String> {
    let imported = || all.iter().filter(|named| !named.is_kernel_export());
    let items: Vec<_> = imported().map(|named| format!("import {};", named.id)).collect();
    let world = add_world(&mut resolve, "imports", &items.concat())?;
    let options = Opts {
        with: all.iter().filter(|named| named.name == KERNEL_TYPES).map(Named::reuse).collect(),
        generate_all: true,
        generate_unused_types: true,
        additional_derive_attributes: vec!["PartialEq".to_owned()],
        // It holds a handle, and handles cannot be compared.
        additional_derive_ignore: vec!["body-part".to_owned()],
        ..Opts::default()
    };
    let bindings = generate(&mut resolve, world, options)?;
    let mut short_names = String::new();
    for named in imported().filter(|named| named.has_functions()) {
        writeln!(short_names, "pub use {};", named.import_path())?;
    }
    Ok(format!("pub mod imported {{ {bindings} }}\npub mod imports {{ {short_names} }}\n"))
}

fn exports(resolve: &Resolve, all: &[Named]) -> Result<String> {
    let (mut worlds, mut short_names) = (String::new(), String::new());
    for named in all.iter().filter(|named| named.is_between_plugins() || named.is_kernel_export()) {
        let Named { id, module, path, .. } = named;
        let mut resolve = resolve.clone();
        let name = format!("export-{}", module.replace('_', "-"));
        let world = add_world(&mut resolve, &name, &format!("export {id};"))?;
        let used: Vec<_> =
            resolve.worlds[world].imports.keys().map(|key| resolve.name_world_key(key)).collect();
        let with = all.iter().filter(|other| used.contains(&other.id)).map(Named::reuse).collect();
        let bindings =
            generate(&mut resolve, world, Opts { with, pub_export_macro: true, ..Opts::default() })?;
        let bindings = freeing_parameters(bindings, &resolve, named)?;
        writeln!(worlds, "pub mod {module} {{ {bindings} }}")?;
        writeln!(short_names, "pub use super::worlds::{module}::exports::{path};")?;
    }
    Ok(format!("pub mod worlds {{ {worlds} }}\npub mod exports {{ {short_names} }}\n"))
}

/// Parameters that flatten to over 16 values arrive in a block of memory, which wit-bindgen 0.61 never
/// frees if the export is async.
fn freeing_parameters(mut bindings: String, resolve: &Resolve, named: &Named) -> Result<String> {
    const TASK: &str = "start_task(async move {";
    let in_memory = |function: &&Function| {
        function.kind.is_async()
            && resolve.wasm_signature(AbiVariant::GuestExportAsync, function).indirect_params
    };
    for function in named.interface.functions.values().filter(in_memory) {
        let name = function.name.trim_start_matches('[').replace([']', '.', '-'], "_");
        let start = bindings.find(&format!("fn _export_{name}_cabi<")).context("an export has no glue")?;
        let task = start + bindings[start..].find(TASK).context("an export starts no task")? + TASK.len();
        if !bindings.contains("cabi_dealloc(arg0,") {
            let mut sizes = SizeAlign::default();
            sizes.fill(resolve);
            let block = sizes.record(function.params.iter().map(|parameter| &parameter.ty));
            let (size, align) = (block.size.size_wasm32(), block.align.align_wasm32());
            bindings.insert_str(task, &format!("let _block = crate::block::Block(arg0, {size}, {align});"));
        }
    }
    Ok(bindings)
}

/// Gathers what the types-only interfaces define, leaving out what they `use` from each other.
fn shared_types(resolve: &Resolve, all: &[Named]) -> Result<String> {
    let mut uses = String::new();
    for named in all.iter().filter(|named| !named.has_functions()) {
        for (name, &id) in &named.interface.types {
            if !matches!(resolve.types[id].kind, TypeDefKind::Type(Type::Id(_))) {
                writeln!(uses, "pub use {}::{};", named.import_path(), upper_camel_case(name))?;
            }
        }
    }
    Ok(format!("pub mod types {{ {uses} }}\n"))
}

/// The kind of each interface as a part of the manifest, and the full name of each by its short one.
fn manifest_tables(all: &[Named]) -> Result<String> {
    let (mut kinds, mut names) = (Vec::new(), String::new());
    for named in all.iter().filter(|named| named.is_between_plugins()) {
        kinds.push(format!("{:?}:{:?}", named.name, named.kind()?));
        writeln!(names, "({}) => {{ {:?} }};", named.module, named.name)?;
    }
    let kinds = format!("{{\"interfaces\":{{{}}}}}", kinds.join(","));
    Ok(format!(
        "pub const KINDS: &str = {kinds:?};
        #[doc(hidden)] #[macro_export]
        macro_rules! __interface_name {{ {names} ($name:literal) => {{ $name }}; }}"
    ))
}

fn add_world(resolve: &mut Resolve, name: &str, items: &str) -> Result<WorldId> {
    let source = format!("package tenon:sdk-{name}; world {name} {{ {items} }}");
    let package = resolve.push_str("sdk.wit", &source)?;
    resolve.select_world(&[package], None)
}

fn generate(resolve: &mut Resolve, world: WorldId, options: Opts) -> Result<String> {
    let mut files = Files::default();
    options.build().generate(resolve, world, &mut files)?;
    let (_, code) = files.iter().next().context("wit-bindgen wrote no file")?;
    Ok(String::from_utf8(code.to_vec())?)
}

fn upper_camel_case(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
