//! What plugins can do to the machine, in plain Rust with no engine in sight.
//!
//! Every operation takes the [`Ceiling`] that it must stay within.

pub mod ceiling;
mod error;

pub use ceiling::Ceiling;
pub use error::{Error, Result};
