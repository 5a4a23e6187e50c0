//! What model adapters share. An adapter supplies an [`Encoder`] for its requests and a [`Decoder`]
//! for its replies; the rest of an exchange is the same for every protocol.

pub mod failure;

mod exchange;
mod history;
mod sse;

pub use exchange::{Decoder, exchange};
pub use history::{Encoder, History, read_surface};
