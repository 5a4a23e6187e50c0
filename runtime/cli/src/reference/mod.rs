//! `tenon completions` and `tenon man`. Apps parse their own arguments, so both are made from what
//! each command prints for `--help`, and cannot go stale.

mod grammar;
mod man;

use std::process::{self, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap_complete::Shell;
use tenon_config::Library;

use crate::{SUCCESS, output};

/// Print a script that completes Tenon's commands and options in a shell
#[derive(Parser)]
#[command(name = "completions", bin_name = "tenon completions")]
pub struct Completions {
    shell: Shell,
}

/// Print the manual page; read it with `tenon man | man -l -`
#[derive(Parser)]
#[command(name = "man", bin_name = "tenon man")]
pub struct Man;

impl Completions {
    pub fn run(self, library: &Library) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar::of(&Apps::ask(library)?), "tenon", &mut script);
        output::print(&String::from_utf8(script)?).map(|()| SUCCESS)
    }
}

impl Man {
    pub fn run(self, library: &Library) -> Result<u8> {
        output::print(&man::page(library, &Apps::ask(library)?)?).map(|()| SUCCESS)
    }
}

/// The help of each app, without the launcher's options.
struct Apps {
    /// That of bare `tenon`.
    default: String,
    commands: Vec<AppHelp>,
}

struct AppHelp {
    /// One word or two.
    command: String,
    about: String,
    text: String,
}

impl Apps {
    fn ask(library: &Library) -> Result<Self> {
        let commands = library.aliases()?.into_iter().map(|(command, alias)| {
            Ok(AppHelp { text: help_of(&alias.profile)?, command, about: alias.about })
        });
        Ok(Self { default: help_of(crate::DEFAULT_PROFILE)?, commands: commands.collect::<Result<_>>()? })
    }
}

fn help_of(profile: &str) -> Result<String> {
    let mut asking = process::Command::new(std::env::current_exe()?);
    asking.args(["--profile", profile, "--help"]).stdin(Stdio::null());
    let process::Output { status, stdout, stderr } = asking.output().context("cannot run Tenon again")?;
    ensure!(status.success(), "the profile `{profile}` gave no help:\n{}", String::from_utf8_lossy(&stderr));
    Ok(String::from_utf8(stdout)?.trim_end_matches(&crate::arguments::help_on_flags()).to_owned())
}
