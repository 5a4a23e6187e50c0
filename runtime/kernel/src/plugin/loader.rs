//! Turns a row's source into a [`Plugin`], compiling only what has never been compiled.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::{fs, thread};

use bytes::Bytes;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tenon_config::{MAX_COMPONENT_MB, Source};
use tenon_toolchain::script;
use wasmparser::Parser;
use wasmtime::component::{Component, Linker};

use super::{Manifest, Plugin, cache, embedded, sections};
use crate::fiber::Guest;
use crate::plain::{Plain, is_plain};

/// A plugin that is part of the binary.
pub struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// The manifest sections of `wasm`, joined, so that starting it reads no page of `wasm`.
    pub manifest: &'static str,
    /// `wasm` as Wasmtime precompiled it. It runs unchecked, so it must come from the build.
    pub machine_code: Option<&'static [u8]>,
}

/// A plugin, or why its row cannot have one.
pub type Loaded = Result<Arc<Plugin>, String>;

pub struct Loader {
    host: Linker<Guest>,
    /// Copying `host` takes as long as the rest of a load, so built-ins link over each other in these.
    spare_linkers: Mutex<Vec<Linker<Guest>>>,
    builtins: &'static [Builtin],
    cache: PathBuf,
    /// By built-in name or digest, so that the same bytes give the same plugin.
    in_use: Mutex<HashMap<String, Weak<Plugin>>>,
    /// Built-ins that stay loaded while no row has them: those that are about to be asked for, and
    /// those that other plugins are made of, since such plugins come and go quickly.
    kept: Mutex<HashMap<&'static str, Arc<Plugin>>>,
    script_compiler: OnceLock<Result<Arc<script::Compiler>, String>>,
}

impl Loader {
    pub fn new(host: Linker<Guest>, builtins: &'static [Builtin], cache: PathBuf) -> Self {
        Self {
            host,
            spare_linkers: Mutex::default(),
            builtins,
            cache,
            in_use: Mutex::default(),
            kept: Mutex::default(),
            script_compiler: OnceLock::new(),
        }
    }

    /// Loads each source, with its adapter, side by side. Blocks.
    pub fn load_all(&self, sources: &[(&Source, Option<&str>)]) -> Vec<Loaded> {
        let loaded: Vec<OnceLock<Loaded>> = sources.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(&(source, adapter)) = sources.get(index) else { break };
                loaded[index].get_or_init(|| self.load(source, adapter));
            }
        };
        thread::scope(|threads| {
            for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(sources.len()) {
                threads.spawn(work);
            }
            work();
        });
        loaded.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// Loads the built-ins among them ahead of need. A failure shows when one is needed. Blocks.
    pub fn preload<'a>(&self, sources: impl Iterator<Item = &'a Source>) {
        for source in sources {
            if let Source::Builtin(name) = source
                && let Ok(builtin @ Builtin { machine_code: Some(_), .. }) = self.builtin(name)
                && let Ok(plugin) = self.load_builtin(builtin)
            {
                self.kept.lock().insert(builtin.name, plugin);
            }
        }
    }

    fn load(&self, source: &Source, adapter: Option<&str>) -> Loaded {
        match source {
            Source::Builtin(name) => self.load_builtin(self.builtin(name)?),
            Source::File(path) => self.load_file(path, None, adapter),
            Source::Pinned { path, sha256 } => self.load_file(path, Some(sha256), adapter),
        }
    }

    fn load_file(&self, path: &Path, pin: Option<&str>, adapter: Option<&str>) -> Loaded {
        let loaded = read_component(path).and_then(|wasm| match pin {
            Some(pin) if pin != digest(&wasm) => {
                Err("it has changed since it was trusted or pinned; review a project's with `tenon trust`, \
                     add an installed one again, or correct the row's `digest`"
                    .into())
            }
            _ => self.load_or_wrap(wasm, adapter),
        });
        loaded.map_err(|why| format!("{} cannot be loaded: {why}", path.display()))
    }

    fn builtin(&self, name: &str) -> Result<&'static Builtin, String> {
        self.builtins.iter().find(|builtin| builtin.name == name).ok_or_else(|| {
            format!("no built-in plugin is named `{name}`; for a file, give a path that ends in .wasm")
        })
    }

    fn load_builtin(&self, builtin: &Builtin) -> Loaded {
        self.shared(builtin.name, || {
            let mut manifest = Manifest::default();
            manifest.add(builtin.manifest.as_bytes())?;
            let component = self.component(builtin.wasm, builtin.machine_code)?;
            let spare = self.spare_linkers.lock().pop();
            let mut linker = spare.unwrap_or_else(|| self.host.clone());
            let plugin = Plugin::new(&component, manifest, &mut linker);
            self.spare_linkers.lock().push(linker);
            plugin
        })
    }

    /// For a plain component, gives the built-in `adapter` with the component inside.
    pub fn load_or_wrap(&self, wasm: Vec<u8>, adapter: Option<&str>) -> Loaded {
        let Some(adapter) = adapter.filter(|_| is_plain(&wasm)) else {
            return self.load_chunks(&[wasm.into()]);
        };
        self.shared(&format!("{adapter}({})", digest(&wasm)), || {
            let wrapped = Some(Arc::new(Plain::new(&self.compile(&wasm)?, &wasm)?));
            let mut plugin = Plugin::clone(&*self.load_builtin(self.builtin(adapter)?)?);
            (plugin.manifest.name, plugin.manifest.version, plugin.wrapped) = (None, None, wrapped);
            Ok(plugin)
        })
    }

    /// A built-in with sections added, as a script is, costs only what those sections do.
    pub fn load_chunks(&self, chunks: &[Bytes]) -> Loaded {
        let extends = |builtin: &'static Builtin| Some((builtin, sections::added_to(builtin.wasm, chunks)?));
        let Some((builtin, added)) = self.builtins.iter().find_map(extends) else {
            let wasm = chunks.concat();
            return self.shared(&digest(&wasm), || self.build(&wasm));
        };
        self.shared(&format!("{}+{}", builtin.name, digest(&added)), || {
            let base = self.load_builtin(builtin)?;
            self.kept.lock().insert(builtin.name, base.clone());
            Ok(base.extended(Manifest::read(&added)?))
        })
    }

    /// Loads it at the first call. Blocks.
    pub fn script_compiler(&self) -> Result<Arc<script::Compiler>, String> {
        let load = || {
            let Builtin { wasm, machine_code, .. } = self.builtin(script::FRONT_END)?;
            let front_end = self.component(wasm, *machine_code)?;
            let compiler = script::Compiler::new(&front_end, self.builtin(script::ENGINE)?.wasm);
            compiler.map(Arc::new).map_err(|error| format!("cannot start the script compiler: {error:#}"))
        };
        self.script_compiler.get_or_init(load).clone()
    }

    fn shared(&self, key: &str, build: impl FnOnce() -> Result<Plugin, String>) -> Loaded {
        if let Some(plugin) = self.in_use.lock().get(key).and_then(Weak::upgrade) {
            return Ok(plugin);
        }
        let plugin = Arc::new(build()?);
        let mut in_use = self.in_use.lock();
        in_use.retain(|_, plugin| plugin.strong_count() > 0);
        // Another thread may have built the same one meanwhile.
        let first = in_use.entry(key.to_owned()).or_insert_with(|| Arc::downgrade(&plugin));
        Ok(first.upgrade().unwrap_or(plugin))
    }

    fn build(&self, wasm: &[u8]) -> Result<Plugin, String> {
        if Parser::is_core_wasm(wasm) {
            return Err("it is a core module, not a component; build it for the target wasm32-wasip2, \
                        or convert it with `wasm-tools component new`"
                .into());
        }
        if !Parser::is_component(wasm) {
            return Err("it is not a WebAssembly component, or is corrupt; build it again".into());
        }
        let manifest = Manifest::read(wasm)?;
        Plugin::new(&self.compile(wasm)?, manifest, &mut self.host.clone())
    }

    fn component(&self, wasm: &[u8], machine_code: Option<&'static [u8]>) -> Result<Component, String> {
        let embedded = machine_code.and_then(|code| embedded::load(self.host.engine(), code).ok());
        embedded.map_or_else(|| self.compile(wasm), Ok)
    }

    fn compile(&self, wasm: &[u8]) -> Result<Component, String> {
        let engine = self.host.engine();
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let code = sections::code_digest(wasm).ok_or("it is corrupt; build it again")?;
        let path = self.cache.join(format!("{code}-{:x}.cwasm", settings.finish()));
        // SAFETY: only `keep` writes here, whole files at a time, and no scope may write the home.
        if let Ok(component) = unsafe { Component::deserialize_file(engine, &path) } {
            cache::mark_used(&path);
            return Ok(component);
        }
        tracing::debug!(bytes = wasm.len(), "compiling a plugin");
        let component = Component::from_binary(engine, wasm)
            .map_err(|error| format!("it is corrupt or invalid ({error:#}); build it again"))?;
        if let Err(error) = self.keep(&component, &path) {
            tracing::debug!("compiled code was not cached: {error:#}");
        }
        Ok(component)
    }

    fn keep(&self, component: &Component, path: &Path) -> wasmtime::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.cache)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.cache)?;
        file.write_all(&component.serialize()?)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(cache::trim(&self.cache)?)
    }
}

pub fn read_component(path: &Path) -> Result<Vec<u8>, String> {
    let (limit, failed) = (MAX_COMPONENT_MB << 20, |error: std::io::Error| error.to_string());
    let admit = |size: u64| match size > limit {
        true => Err(format!("it is larger than the limit of {MAX_COMPONENT_MB} MB; build it for release")),
        false => Ok(size as usize),
    };
    let file = fs::File::open(path).map_err(failed)?;
    let mut wasm = Vec::with_capacity(admit(file.metadata().map_err(failed)?.len())?);
    // A pipe states no size.
    file.take(limit + 1).read_to_end(&mut wasm).map_err(failed)?;
    admit(wasm.len() as u64).map(|_| wasm)
}

fn digest(wasm: &[u8]) -> String {
    format!("{:x}", Sha256::digest(wasm))
}
