//! Small rules on which several plugins must agree.

pub mod calls;
pub mod ceilings;
pub mod config;
pub mod paths;
pub mod plugins;
pub mod schemas;
