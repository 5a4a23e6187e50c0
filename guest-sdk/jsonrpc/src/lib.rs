//! JSON-RPC 2.0 for plugins that talk to other programs.
//!
//! ```ignore
//! let child = process::spawn_piped(scope, command, Some(configured)).await?;
//! let server = Piped::start(child, Framing::Lines, |peer, incoming| peer.decline(incoming));
//! let answer = scope.within(5_000, server.request("initialize", json!({}))).await?;
//! ```
//!
//! A [`Peer`] pairs requests with answers and knows no carrier. [`Piped`] is one on a child's standard
//! streams. [`Copies`] lets many agents share a server, each within its own ceiling.

mod copies;
mod framing;
mod peer;
mod piped;
mod task;

pub use copies::{Attempt, Connection, Copies};
pub use framing::{Frames, Framing, MAX_MESSAGE_BYTES};
pub use peer::{Failure, Fault, Incoming, Peer, Reply};
pub use piped::Piped;
pub use task::Task;
