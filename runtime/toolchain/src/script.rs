//! Compiles TypeScript and JavaScript, with no toolchain: a plugin is the built-in engine followed by
//! custom sections that hold its script and manifest. `tenon_kernel::script_compiler` makes a [`Compiler`].

use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use wasm_encoder::{ComponentSection, CustomSection};
use wasmtime::component::{Component, Linker};
use wasmtime::{Store, StoreLimits, StoreLimitsBuilder, Trap, UpdateDeadline};

use bindings::{FrontEnd, FrontEndPre, Section};

mod bindings {
    wasmtime::component::bindgen!({ additional_derives: [PartialEq, Eq] });
}

pub use bindings::Diagnostic;

/// The names of the two built-in components that a [`Compiler`] is made of.
pub const FRONT_END: &str = "script-compiler";
pub const ENGINE: &str = "script-engine";
/// The custom section that holds what only the plugin itself reads.
pub const ATTACHMENT: &str = "tenon:attachment";

pub const MAX_SOURCE_BYTES: usize = 2 << 20;
const MAX_MEMORY_MB: usize = 512;
/// Starting an instance costs more than a small script. After a large one, it would hold too much memory.
const REUSE_BELOW_BYTES: usize = 16 << 10;
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct Compiler {
    front_end: FrontEndPre<StoreLimits>,
    engine: &'static [u8],
    idle: Mutex<Option<Instance>>,
}

type Instance = (FrontEnd, Store<StoreLimits>);

/// A component in two parts, so that the large one is never copied.
pub struct Packed {
    pub engine: &'static [u8],
    pub sections: Vec<u8>,
}

impl Packed {
    /// The content of a self-contained `.wasm` file.
    pub fn to_vec(&self) -> Vec<u8> {
        [self.engine, &self.sections].concat()
    }
}

impl Compiler {
    /// `front_end` must have been compiled with epoch interruption.
    pub fn new(front_end: &Component, engine: &'static [u8]) -> wasmtime::Result<Self> {
        let mut linker = Linker::new(front_end.engine());
        linker.define_unknown_imports_as_traps(front_end)?;
        // The one thing that it gets from WASI: seeds for its hash tables.
        let seed = || RandomState::new().hash_one(());
        let mut random = linker.allow_shadowing(true).instance(&seed_import(front_end))?;
        random.func_wrap("insecure-seed", move |_, ()| Ok(((seed(), seed()),)))?;
        Ok(Self {
            front_end: FrontEndPre::new(linker.instantiate_pre(front_end)?)?,
            engine,
            idle: Mutex::default(),
        })
    }

    /// Makes the plugin `name` from `source`. `file` is what errors call it, and ends in `.ts` or
    /// `.js`. None of the script runs. Blocks.
    pub fn compile(&self, name: &str, file: &str, source: &str) -> Result<Packed, Vec<Diagnostic>> {
        let sections = self.sections(name, file, source)?;
        Ok(Packed { engine: self.engine, sections: sections.iter().flat_map(encode).collect() })
    }

    /// As [`Self::compile`], but gives only what the engine runs. Blocks.
    pub fn translate(&self, name: &str, file: &str, source: &str) -> Result<String, Vec<Diagnostic>> {
        let sections = self.sections(name, file, source)?.into_iter();
        Ok(sections.filter(|section| section.name == ATTACHMENT).map(|section| section.content).collect())
    }

    fn sections(&self, name: &str, file: &str, source: &str) -> Result<Vec<Section>, Vec<Diagnostic>> {
        self.read(file, source, |front_end, store| front_end.call_translate(store, name, file, source))
    }

    /// One TypeScript module as JavaScript for a browser. Blocks.
    pub fn strip_types(&self, file: &str, source: &str) -> Result<String, Vec<Diagnostic>> {
        self.read(file, source, |front_end, store| front_end.call_strip_types(store, file, source))
    }

    fn read<T: Send>(
        &self,
        file: &str,
        source: &str,
        call: impl FnOnce(&FrontEnd, &mut Store<StoreLimits>) -> wasmtime::Result<Result<T, Vec<Diagnostic>>>
        + Send,
    ) -> Result<T, Vec<Diagnostic>> {
        let refuse = |message| vec![Diagnostic { file: file.to_owned(), line: 0, column: 0, message }];
        if source.len() > MAX_SOURCE_BYTES {
            return Err(refuse(format!(
                "it is larger than the limit of {MAX_SOURCE_BYTES} bytes; keep data in files"
            )));
        }
        self.run(source.len(), call).map_err(|trap| refuse(explain(&trap)))?
    }

    /// The text of `tenon.d.ts`, which declares the module `tenon` and the engine's globals.
    pub fn declarations(&self) -> wasmtime::Result<String> {
        self.run(0, |front_end, store| front_end.call_declarations(store))
    }

    fn instantiate(&self) -> wasmtime::Result<Instance> {
        let limits = StoreLimitsBuilder::new().memory_size(MAX_MEMORY_MB << 20).trap_on_grow_failure(true);
        let mut store = Store::new(self.front_end.engine(), limits.build());
        store.limiter(|limits| limits);
        store.set_epoch_deadline(u32::MAX.into());
        Ok((self.front_end.instantiate(&mut store)?, store))
    }

    /// Calls an instance on a thread of its own, while this one keeps the time.
    fn run<T: Send>(
        &self,
        source_bytes: usize,
        call: impl FnOnce(&FrontEnd, &mut Store<StoreLimits>) -> wasmtime::Result<T> + Send,
    ) -> wasmtime::Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().take();
        let (front_end, mut store) = taken.map_or_else(|| self.instantiate(), Ok)?;
        let (engine, deadline) = (self.front_end.engine(), Instant::now() + TIME_LIMIT);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| match Instant::now() < deadline {
            true => Ok(UpdateDeadline::Continue(1)),
            false => Ok(UpdateDeadline::Interrupt),
        });
        let (finish, finished) = mpsc::channel();
        thread::scope(|threads| {
            threads.spawn(move || {
                let outcome = call(&front_end, &mut store);
                if outcome.is_ok() && source_bytes <= REUSE_BELOW_BYTES {
                    *idle() = Some((front_end, store));
                }
                let _ = finish.send(outcome);
            });
            loop {
                match finished.recv_timeout(TIME_LIMIT / 10) {
                    Err(RecvTimeoutError::Timeout) => engine.increment_epoch(),
                    outcome => return outcome?,
                }
            }
        })
    }
}

/// Its version depends on the Rust that built the front end.
fn seed_import(front_end: &Component) -> String {
    const NAME: &str = "wasi:random/insecure-seed";
    let ty = front_end.component_type();
    let mut imports = ty.imports(front_end.engine()).map(|(name, _)| name);
    imports.find(|name| name.starts_with(NAME)).unwrap_or(NAME).to_owned()
}

fn explain(trap: &wasmtime::Error) -> String {
    match trap.downcast_ref() {
        // The second is how a guest overflows the stack that it keeps in its own memory.
        Some(Trap::StackOverflow | Trap::MemoryOutOfBounds) => {
            "it is nested too deeply; give the inner parts names of their own".to_owned()
        }
        Some(Trap::Interrupt) => format!("it cannot be read within {TIME_LIMIT:?}; simplify it"),
        _ => format!("it cannot be read within {MAX_MEMORY_MB} MB, or the compiler failed: {trap:#}"),
    }
}

fn encode(Section { name, content }: &Section) -> Vec<u8> {
    let mut bytes = Vec::new();
    CustomSection { name: name.into(), data: content.as_bytes().into() }.append_to_component(&mut bytes);
    bytes
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { file, line: 0, message, .. } => write!(f, "{file}: {message}"),
            Self { file, line, column, message } => write!(f, "{file}:{line}:{column}: {message}"),
        }
    }
}
