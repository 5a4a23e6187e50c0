//! Builds the plugins in `components/`, compiles them to machine code, and writes `embedded.rs`,
//! which puts both forms and the files of `presets/` inside the binary.

#[path = "../kernel/src/engine.rs"]
mod engine;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};
use wasmtime::Engine;

const GUEST_TARGET: &str = "wasm32-wasip2";
const INPUTS: [&str; 6] = ["components", "guest-sdk", "presets", "wit", "Cargo.toml", "Cargo.lock"];

/// Settings of the outer build that would be wrong for guests, or would rebuild them for nothing.
const HOST_SETTINGS: [&str; 5] =
    ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"];

fn main() -> ExitCode {
    match embed() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn embed() -> Result<()> {
    let manifest = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = manifest.ancestors().nth(2).context("this crate must lie in runtime/cli")?;
    // OUT_DIR is <target>/<profile>/build/<crate>/out.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let guests = out.ancestors().nth(4).unwrap_or(&out).join("guests");
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    let workspaces = plugin_names(root)?;
    for (workspace, names) in &workspaces {
        build_guests(workspace, &guests, names)?;
    }
    let engine = baseline_engine()?;

    let mut source = String::from(
        "#[repr(C, align(4096))] struct Page<T: ?Sized>(T);\n\
         pub static PLUGINS: &[tenon_kernel::Builtin] = &[\n",
    );
    // In one piece, or the compiler puts each plugin's name between them, and reading the names maps them.
    let mut all_wasm = Vec::new();
    for name in workspaces.values().flatten() {
        let built = guests.join(GUEST_TARGET).join(format!("guest/tenon_{}.wasm", name.replace('-', "_")));
        let wasm = fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
        let machine_code = match &engine {
            Some(engine) => {
                let code = machine_code(engine, &wasm, &guests.join("machine-code").join(name))
                    .with_context(|| format!("cannot compile the plugin `{name}`"))?;
                format!(
                    "{{ static CODE: &Page<[u8]> = &Page(*{}); Some(&CODE.0) }}",
                    include(&out.join(format!("{name}.cwasm")), &code)?
                )
            }
            None => "None".to_owned(),
        };
        let manifest = manifest_of(&wasm)?;
        let (start, length) = (all_wasm.len(), wasm.len());
        all_wasm.extend(wasm);
        let wasm = format!("WASM.split_at({start}).1.split_at({length}).0");
        writeln!(
            source,
            "tenon_kernel::Builtin {{ name: {name:?}, wasm: {wasm}, manifest: {manifest:?}, machine_code: {machine_code} }},"
        )?;
    }

    writeln!(source, "];\nstatic WASM: &[u8] = {};", include(&out.join("all.wasm"), &all_wasm)?)?;
    source.push_str("pub static PRESETS: &[(&str, &str)] = &[\n");
    let presets = root.join("presets");
    for path in [children(&presets)?, grandchildren(&presets)?].concat() {
        if path.extension().is_some_and(|extension| extension == "yml") {
            writeln!(source, "({:?}, include_str!({path:?})),", path.strip_prefix(&presets)?)?;
        }
    }
    Ok(fs::write(out.join("embedded.rs"), source + "];\n")?)
}

/// A plugin is named after its folder, `components/<subject>/<name>`. They are listed by workspace,
/// since a subject may be one of its own.
fn plugin_names(root: &Path) -> Result<BTreeMap<PathBuf, Vec<String>>> {
    let has_manifest = |folder: &Path| folder.join("Cargo.toml").exists();
    let mut workspaces = BTreeMap::<_, Vec<_>>::new();
    for folder in grandchildren(&root.join("components"))?.iter().filter(|folder| has_manifest(folder)) {
        let workspace = folder.parent().filter(|subject| has_manifest(subject)).unwrap_or(root);
        let name = folder.file_name().and_then(|name| name.to_str()).map(str::to_owned);
        workspaces.entry(workspace.to_owned()).or_default().extend(name);
    }
    Ok(workspaces)
}

fn build_guests(root: &Path, target_dir: &Path, names: &[String]) -> Result<()> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let libraries = rustc.args(["--print", "target-libdir", "--target", GUEST_TARGET]).output()?.stdout;
    ensure!(
        Path::new(String::from_utf8(libraries)?.trim()).is_dir(),
        "Tenon's plugins are WebAssembly, and this Rust cannot build that yet. Run:\n\n    \
         rustup target add {GUEST_TARGET}\n"
    );

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--profile", "guest", "--target", GUEST_TARGET]);
    cargo
        .arg("--target-dir")
        .arg(target_dir)
        .args(names.iter().map(|name| format!("--package=tenon-{name}")));
    for setting in HOST_SETTINGS {
        cargo.env_remove(setting);
    }
    // Standard output is read as instructions to the outer cargo.
    let status = cargo.stdout(io::stderr()).status().context("cannot run cargo")?;
    ensure!(status.success(), "the plugins in components/ did not build; the compiler's errors are above");
    Ok(())
}

fn manifest_of(wasm: &[u8]) -> Result<String> {
    let mut manifest = String::new();
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CustomSection(section) = payload?
            && section.name() == "tenon:manifest"
        {
            manifest += str::from_utf8(section.data())?;
        }
    }
    Ok(manifest)
}

/// Naming the target leaves out this CPU's own features, so the binary runs on any other. A cross
/// build embeds no machine code, and compiles its plugins on first use.
fn baseline_engine() -> Result<Option<Engine>> {
    let target = env::var("TARGET")?;
    if target != env::var("HOST")? {
        return Ok(None);
    }
    let mut config = engine::config();
    config.target(&target)?;
    Ok(Some(Engine::new(&config)?))
}

/// `cache` holds the last result for this plugin, named after its content and the engine.
fn machine_code(engine: &Engine, wasm: &[u8], cache: &Path) -> Result<Vec<u8>> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let entry = cache.join(format!("{:x}-{:x}", Sha256::digest(wasm), settings.finish()));
    if let Ok(code) = fs::read(&entry) {
        return Ok(code);
    }
    let code = engine.precompile_component(wasm)?;
    fs::create_dir_all(cache)?;
    children(cache)?.iter().try_for_each(fs::remove_file)?;
    // Renamed into place, so that an interrupted build leaves no half of an entry.
    let partial = cache.join("partial");
    fs::write(&partial, &code)?;
    fs::rename(partial, entry)?;
    Ok(code)
}

/// Writes `bytes` to `path`, and returns the expression that includes them.
fn include(path: &Path, bytes: &[u8]) -> Result<String> {
    fs::write(path, bytes)?;
    Ok(format!("include_bytes!({path:?})"))
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn grandchildren(folder: &Path) -> Result<Vec<PathBuf>> {
    let folders = children(folder)?.into_iter().filter(|path| path.is_dir());
    Ok(folders.map(|path| children(&path)).collect::<Result<Vec<_>>>()?.concat())
}
