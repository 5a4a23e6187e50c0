//! What model adapters share. An adapter implements [`Protocol`], which spells a request and reads
//! the events of a reply, and gives [`adapter!`] an [`Endpoint`] for it. All else is the same for
//! every protocol.

pub mod failure;
pub mod tools;

mod adapter;
mod body;
mod config;
mod draft;
mod effort;
mod exchange;
mod history;
mod round;

pub use adapter::{Adapter, Ask, Endpoint, Protocol};
pub use body::{Fields, Items};
pub use config::Config;
pub use draft::{Draft, Part};
pub use effort::Effort;
pub use exchange::{Decoder, Text};
pub use history::read_surface;
pub use round::{Content, Origin, Round, Said, ToolResult};
