//! `tenon plugin`: authoring and installing.

mod inspect;

use anyhow::Result;
use clap::Parser;
use tenon_config::Library;

use crate::SUCCESS;

/// Write, examine and install plugins
#[derive(Parser)]
#[command(name = "plugin", bin_name = "tenon plugin")]
pub enum Command {
    /// Show what a component provides, needs and asks for, without running it
    Inspect(inspect::Inspect),
}

impl Command {
    /// The exit code. An error is one of usage.
    pub fn run(self, library: &Library) -> Result<u8> {
        match self {
            Self::Inspect(command) => command.run(library).map(|()| SUCCESS),
        }
    }
}
