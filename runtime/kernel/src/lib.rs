//! Mounts WebAssembly components as plugins, wires them from their own types, holds each to its
//! grants and budget, and undoes what each did when it goes. It has authority and no behaviour.

mod broker;
mod census;
mod describe;
mod engine;
mod fiber;
mod grants;
mod graph;
mod host;
mod kernel;
mod plain;
mod plugin;
mod scope;
mod shared;
mod transaction;
mod workspace;

pub use describe::{Description, PlainDescription, describe, script_compiler};
pub use graph::{State, Status};
pub use host::{Pipes, SwitchRequest, visible};
pub use kernel::{Kernel, Options};
pub use plugin::read_component;
pub use plugin::{APP, Builtin};
pub use shared::Presets;
pub use tenon_config::MAX_COMPONENT_MB;
pub use wasmtime::component::Val;
pub use workspace::{Layer, WorkspaceRequest};
