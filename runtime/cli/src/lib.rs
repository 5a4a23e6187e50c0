//! The launcher: composes a profile from its layers, then hands the process to the profile's app.
//! [`Tenon`] does the same inside another program.

mod arguments;
mod ceiling;
mod credentials;
mod doctor;
mod embedding;
mod folders;
mod launch;
mod output;
mod plugin;
mod recipe;
mod reference;
mod reload;
mod trust;
mod workspaces;

/// `PLUGINS` and `PRESETS`, which the build script makes from `components/` and `presets/`.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use tenon_config::{Composition, Library};

pub use crate::embedding::{Running, Tenon};

use crate::arguments::Arguments;
use crate::recipe::Recipe;
use crate::trust::Kept;

const DEFAULT_PROFILE: &str = "terminal";
/// Runs in its place where the terminal cannot be drawn on, or there is none.
const PLAIN_PROFILE: &str = "plain";

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

/// The whole of the `tenon` program.
pub fn main() -> ExitCode {
    tenon_os::sandbox::serve_if_requested();
    ExitCode::from(run().unwrap_or_else(|error| {
        output::last_error("CONFIG", &error);
        BAD_USAGE
    }))
}

fn library(home: PathBuf) -> Library {
    Library {
        files: embedded::PRESETS,
        plugins: embedded::PLUGINS.iter().map(|plugin| plugin.name).collect(),
        home,
    }
}

fn run() -> Result<u8> {
    let Arguments { flags, command, mut for_app } = Arguments::from_process()?;
    output::start_log()?;
    let home = folders::home(None)?;
    let library = library(home.clone());

    if command.as_deref() == Some("plugin") {
        return arguments::of_command::<plugin::Command>(for_app, &flags).run(&library, &flags);
    }

    if command.as_deref() == Some("credentials") {
        return arguments::of_command::<credentials::Command>(for_app, &flags).run(&home);
    }

    if command.as_deref() == Some("completions") {
        return arguments::of_command::<reference::Completions>(for_app, &flags).run(&library);
    }

    if command.as_deref() == Some("man") {
        return arguments::of_command::<reference::Man>(for_app, &flags).run(&library);
    }

    if command.as_deref() == Some("trust") {
        let profile = flags.profile.as_deref().unwrap_or(DEFAULT_PROFILE);
        return arguments::of_command::<trust::Command>(for_app, &flags).run(&library, profile, &flags.patch);
    }

    let is_doctor = command.as_deref() == Some("doctor");
    let doctor = is_doctor.then(|| arguments::of_command::<doctor::Command>(for_app.clone(), &flags));

    let aliased = command
        .filter(|_| !is_doctor)
        .map(|command| {
            library.profile_for(&command, &mut for_app, || arguments::own_commands().into_keys().collect())
        })
        .transpose()?;
    let starts_app = !(is_doctor || flags.dump_config || flags.dump_default_config);
    let profile = match flags.profile.clone().or(aliased) {
        Some(profile) => profile,
        None if flags.help => return output::print(&arguments::help(&library.aliases()?)).map(|()| SUCCESS),
        None if library.has_own_profile(DEFAULT_PROFILE) => DEFAULT_PROFILE.to_owned(),
        None if starts_app && !tenon_os::tty::can_be_drawn_on() => PLAIN_PROFILE.to_owned(),
        None => DEFAULT_PROFILE.to_owned(),
    };

    let home = folders::home(library.home_variable(&profile)?.as_deref())?;
    let library = Library { home: home.clone(), ..library };

    if flags.dump_default_config {
        return output::print(&Composition::load(library, &profile)?).map(|()| SUCCESS);
    }
    let recipe = Recipe { library, profile, flags: &flags, folder: None, kept: Kept::default() };
    if flags.dump_config {
        let (composition, finding, _) = recipe.compose(Some(&folders::current()?))?;
        finding.announce();
        return output::print(&composition).map(|()| SUCCESS);
    }

    if flags.help {
        for_app = vec!["--help".to_owned()];
    }
    if let Some(doctor) = doctor {
        return doctor.run(&home, recipe.blueprint(folders::current().ok().as_deref()));
    }
    let code = recipe.launch(None, for_app)?;
    if flags.help {
        output::print(&arguments::help_on_flags())?;
    }
    Ok(code)
}
