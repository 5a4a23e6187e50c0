//! Write a Tenon plugin in Rust. `README.md` beside this crate is the guide.

#![allow(async_fn_in_trait, reason = "a plugin has one thread, so its futures need not be `Send`")]

pub mod kernel_types;
pub mod notice;
pub mod project;
pub mod text;

mod abridge;
mod block;
mod changes;
mod commands;
mod escalation;
mod handles;
mod logging;
mod messages;
mod outcome;
mod plugin;
mod registry;
mod sandbox_cause;
mod schema;
mod state;
mod tool_trait;

#[doc(hidden)]
#[allow(warnings, clippy::all, reason = "generated code")]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::plugin::{Bare, manifest_bytes, parse_config};
    pub use crate::tool_trait::{register_tool, run_tool, unknown_tool};
}

pub use abridge::abridge;
pub use bindings::imports::blobs::Blob;
pub use bindings::imports::scopes::Scope;
pub use bindings::imports::*;
pub use bindings::{exports, types};
pub use changes::Changes;
pub use commands::offer_command_anytime;
pub use escalation::Escalation;
pub use futures;
pub use handles::{keep, while_caller_lives};
pub use kernel_types::{Error, Result};
pub use plugin::{NoConfig, Plugin};
pub use registry::{Entry, Registered, Registry};
pub use sandbox_cause::sandbox_cause;
pub use schema::schema_of;
pub use serde_json;
pub use state::{PerAgent, State};
pub use tool_trait::Tool;
pub use wit_bindgen::{self, spawn_local};

/// The built-in tools that wait for a person's answer, for which no general time limit is meant.
pub const TOOLS_THAT_ASK: [&str; 2] = ["ask_user_question", "exit_plan_mode"];
