//! From text to what the terminal is sent. Nothing here knows of agents.

pub mod canvas;
pub mod highlight;
pub mod markdown;
mod table;
pub mod text;
