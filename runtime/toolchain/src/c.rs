//! C projects. Clang makes a core module; the bindings and the component around it are made here.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_bindgen_core::Files;
use wit_component::ComponentEncoder;

use crate::world::{self, BINDINGS, World};
use crate::{Build, Language, Project, disk, program};

const INSTALL: &str = "sudo apt-get install clang lld wasi-libc libclang-rt-dev-wasm32\n  \
                       or unpack wasi-sdk, and set WASI_SDK_PATH to its folder";
/// In a project, optionally. Editors read it too.
const FLAGS: &str = "compile_flags.txt";

pub static C: Language =
    Language { name: "c", aliases: &[], marker: "plugin.c", source: "plugin.c", toolchain, build };

fn clang() -> Command {
    let in_wasi_sdk = env::var_os("WASI_SDK_PATH").map(|folder| Path::new(&folder).join("bin/clang"));
    let mut clang = Command::new(in_wasi_sdk.unwrap_or_else(|| "clang".into()));
    clang.args(["--target=wasm32-wasi", "-mexec-model=reactor"]);
    clang
}

/// Clang alone is not enough: an empty program shows whether its linker and C library are there.
fn toolchain() -> Result<String> {
    program::probe(clang().args(["-include", "stdio.h", "-xc", "-", "-o", "/dev/null"]), INSTALL)?;
    Ok(format!("clang {}", program::probe(clang().arg("-dumpversion"), INSTALL)?))
}

fn build(build: &Build) -> Result<Vec<u8>> {
    let mut world = World::of(build)?;
    write_bindings(&mut world, &world::fresh_bindings(build)?)?;

    let (folder, module) = (&build.project.folder, build.scratch.join("module.wasm"));
    let sdk = Path::new(Project::SDK).join("guest-sdk/c");
    let mut clang = clang();
    clang.args(["-O2", "-I", BINDINGS, "-I"]).arg(sdk.join("include"));
    // With the stack below the data, an overflow traps where it would have overwritten them.
    clang.arg("-Wl,--stack-first,-z,stack-size=262144,--strip-debug");
    if folder.join(FLAGS).exists() {
        clang.arg(format!("@{FLAGS}"));
    }
    for root in [Path::new("."), &sdk.join("src")] {
        clang.args(sources(folder, root));
    }
    clang.args(["bindings.c", "bindings_component_type.o"].map(|file| Path::new(BINDINGS).join(file)));
    build.run(clang.arg("-o").arg(&module))?;

    let component = ComponentEncoder::default()
        .validate(true)
        .module(&fs::read(&module).context("clang made no module")?)
        .and_then(|it| {
            it.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)
        })
        .and_then(|mut encoder| encoder.encode())
        .context("the program does not fit wit/world.wit")?;
    Ok(world.with_manifest(component))
}

fn write_bindings(world: &mut World, folder: &Path) -> Result<()> {
    let options = wit_bindgen_c::Opts {
        rename_world: Some("bindings".into()),
        generate_async_helpers: true,
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut world.resolve, world.id, &mut files)?;
    if world.offers_tools() {
        files.push("bindings.h", b"\n#define TENON_TOOLS\n");
    }
    files.iter().try_for_each(|(name, content)| disk::replace(&folder.join(name), content))
}

/// By their paths from `project`, which is how a panic names them. Hidden and ignored files are left out.
fn sources(project: &Path, root: &Path) -> Vec<PathBuf> {
    let mut walk = WalkBuilder::new(project.join(root));
    let found = walk.parents(false).require_git(false).sort_by_file_path(Path::cmp).build().flatten();
    let found = found.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "c"));
    // The `./` keeps a file from being taken for a flag.
    found.filter_map(|entry| Some(Path::new(".").join(entry.path().strip_prefix(project).ok()?))).collect()
}
