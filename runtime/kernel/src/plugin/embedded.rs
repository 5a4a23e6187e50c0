//! Runs embedded machine code where it lies in the binary, so that only the pages in use are read
//! and none is copied. Other systems need a cache flush or a signature for that, and get a copy.

use std::sync::Arc;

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
    // SAFETY: the build made this code, which never changes or goes, and Wasmtime refuses it if the
    // engine is another.
    unsafe {
        match RUNS_IN_PLACE && code.as_ptr().addr().is_multiple_of(page_size()) {
            true => Component::deserialize_raw(engine, code.into()),
            false => Component::deserialize(engine, code),
        }
    }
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
