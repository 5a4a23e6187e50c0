//! Engine settings. The binary's build script includes this file, so that the machine code it
//! embeds matches the engine that loads it.

pub fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config
        .wasm_component_model_async(true)
        .epoch_interruption(true)
        // A plugin is instantiated once, so preparing a shared image costs more than it saves.
        .memory_init_cow(false)
        // A failure is explained by the guest's own panic text, and these slow down loading.
        .native_unwind_info(false)
        .generate_address_map(false)
        .debug_symbols(false)
        .wasm_backtrace_max_frames(None);
    config
}
