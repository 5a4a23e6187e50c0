//! Whatever asks the person something. Each flow is a task that awaits a [`menu`].

pub mod consent;
pub mod menu;
pub mod pager;
pub mod plugins;
pub mod questions;
pub mod sessions;
pub mod settings;
pub mod setup;
