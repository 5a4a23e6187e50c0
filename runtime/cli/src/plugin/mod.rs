//! `tenon plugin`: authoring and installing.

mod add;
mod build;
mod dev;
mod inspect;
mod installed;
mod new;
mod source;
mod test;

use anyhow::Result;
use clap::Parser;
use tenon_config::Library;

use crate::SUCCESS;
use crate::arguments::Flags;

/// Write, examine and install plugins
#[derive(Parser)]
#[command(name = "plugin", bin_name = "tenon plugin")]
pub enum Command {
    /// Start a plugin project from a template
    New(new::New),
    /// Build a project into DIR/plugin.wasm
    Build(build::Build),
    /// Build a project, and run its tests.yml in a real agent with a scripted model
    Test(test::Test),
    /// Run an agent with a project's plugin, which is rebuilt and swapped in at each save
    Dev(dev::Dev),
    /// Show what a component provides, needs and asks for, without running it
    Inspect(inspect::Inspect),
    /// Install or update a component from a file, a URL or an OCI registry
    Add(add::Add),
    /// Show the installed plugins and what each may do
    List(installed::List),
    /// Uninstall a plugin
    Remove(installed::Remove),
}

impl Command {
    /// The exit code. An error is one of usage.
    pub fn run(self, library: &Library, flags: &Flags) -> Result<u8> {
        match self {
            Self::New(command) => command.run(&library.home).map(|()| SUCCESS),
            Self::Build(command) => command.run(&library.home),
            Self::Test(command) => command.run(library, flags),
            Self::Dev(command) => command.run(library, flags),
            Self::Inspect(command) => command.run(library).map(|()| SUCCESS),
            Self::Add(command) => command.run(library),
            Self::List(command) => command.run(library).map(|()| SUCCESS),
            Self::Remove(command) => command.run(library).map(|()| SUCCESS),
        }
    }
}
