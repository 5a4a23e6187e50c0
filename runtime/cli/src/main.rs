//! The launcher: composes a profile from its layers, then hands the process to the profile's app.

mod arguments;
mod ceiling;
mod folders;
mod launch;
mod output;

/// `PLUGINS` and `PRESETS`, which the build script makes from `components/` and `presets/`.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

use std::process::ExitCode;

use anyhow::{Result, bail};
use tenon_config::{Composition, Library};

use crate::arguments::Arguments;
use crate::launch::Launch;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    tenon_os::sandbox::serve_if_requested();
    ExitCode::from(run().unwrap_or_else(|error| {
        output::error(&error);
        BAD_USAGE
    }))
}

fn run() -> Result<u8> {
    let Arguments { flags, command, mut for_app } = Arguments::from_process()?;
    output::start_log()?;
    let home = folders::home()?;
    let plugins = embedded::PLUGINS.iter().map(|plugin| plugin.name).collect();
    let library = Library { files: embedded::PRESETS, plugins, home: home.clone() };

    let aliased = command.map(|command| library.profile_for(&command)).transpose()?;
    let Some(profile) = flags.profile.clone().or(aliased) else {
        let help = arguments::help(&library.aliases()?);
        match for_app.first() {
            _ if flags.help => return output::print(&help).map(|()| SUCCESS),
            Some(word) => bail!("`{word}` must come after a command or --profile\n\n{}", help.trim_end()),
            None => bail!("name a command, or a profile with --profile\n\n{}", help.trim_end()),
        }
    };

    let mut composition = Composition::load(library, &profile)?;
    let mut demanded = Vec::new();
    if !flags.dump_default_config {
        composition.patch(&flags.patch)?;
        demanded = flags.plugin.iter().map(|file| composition.add_plugin(file)).collect::<Result<_, _>>()?;
    }
    if flags.dump_config || flags.dump_default_config {
        return output::print(&composition).map(|()| SUCCESS);
    }

    if flags.help {
        for_app = vec!["--help".to_owned()];
    }
    let code = Launch { composition, flags: &flags, home: &home, demanded }.run(for_app)?;
    if flags.help {
        output::print(&arguments::help_on_flags())?;
    }
    Ok(code)
}
