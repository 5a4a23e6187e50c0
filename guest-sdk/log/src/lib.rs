//! The session log as plugins read and write it: its lines, and the state that they add up to.

pub mod change;
mod checkpoint;
pub mod copy;
pub mod digest;
pub mod header;
pub mod inbox;
mod latest;
pub mod line;
mod message;
pub mod progress;
mod reader;
pub mod request;
mod state;
pub mod summary;
pub mod surface;
pub mod transcript;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use crate::latest::latest;
pub use crate::message::LoggedMessage;
pub use crate::reader::Reader;
pub use crate::state::State;

pub fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
