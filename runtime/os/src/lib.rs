//! What plugins can do to the machine, in plain Rust with no engine in sight.
//!
//! Every operation takes the [`Ceiling`] that it must stay within.

pub mod ceiling;
pub mod credentials;
mod error;
pub mod files;
pub mod git;
mod hard_links;
pub mod http;
pub mod pages;
pub mod process;
pub mod sandbox;
pub mod search;
pub mod server;
pub mod store;
pub mod tty;

pub use ceiling::Ceiling;
pub use error::{Error, Result};
