//! Runs embedded machine code where it lies in the binary, so that only the pages in use are read
//! and none is copied. Other systems need a cache flush or a signature for that, and get a copy.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustix::mm::{MprotectFlags, mprotect};
use rustix::param::page_size;
use wasmtime::component::Component;
use wasmtime::{Config, CustomCodeMemory, Engine, Result};

const RUNS_IN_PLACE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

pub fn configure(config: &mut Config) {
    if RUNS_IN_PLACE {
        config.with_custom_code_memory(Some(Arc::new(InPlace)));
    }
}

pub fn load(engine: &Engine, code: &'static [u8]) -> Result<Component> {
    /// Wasmtime panics if one address is loaded twice, so the first engine keeps what it has loaded.
    static LOADED: Mutex<BTreeMap<usize, Arc<OnceLock<Option<Component>>>>> = Mutex::new(BTreeMap::new());
    let address = code.as_ptr().addr();
    if RUNS_IN_PLACE && address.is_multiple_of(page_size()) {
        let slot = LOADED.lock().entry(address).or_default().clone();
        // SAFETY: the build made this code, which never changes or goes, and Wasmtime refuses it if
        // the engine's settings are others.
        let first = slot.get_or_init(|| unsafe { Component::deserialize_raw(engine, code.into()) }.ok());
        if let Some(component) = first.as_ref().filter(|first| Engine::same(first.engine(), engine)) {
            return Ok(component.clone());
        }
    }
    // SAFETY: as above.
    unsafe { Component::deserialize(engine, code) }
}

struct InPlace;

impl CustomCodeMemory for InPlace {
    fn required_alignment(&self) -> usize {
        page_size()
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> Result<()> {
        // SAFETY: Wasmtime pads code to whole pages, which are read-only already.
        Ok(unsafe { mprotect(start.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
    }

    /// Embedded code may be running as another component too, and all other code is about to be unmapped.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
}
