//! Splits the command line between the launcher and the profile's app.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Arg, CommandFactory, Parser, ValueEnum};
use tenon_config::Alias;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Permission {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

impl Permission {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Debug, Parser)]
#[command(
    name = "tenon",
    version,
    about,
    override_usage = "tenon [--continue | --resume ID] [--model PROVIDER/MODEL] [OPTIONS]\n       tenon COMMAND [OPTIONS] [ARGUMENTS]\n       tenon --profile NAME [OPTIONS] [ARGUMENTS]",
    disable_help_flag = true
)]
pub struct Flags {
    /// Start this profile
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Change rows with a YAML patch; repeat it, and the last wins
    #[arg(long, value_name = "FILE")]
    pub patch: Vec<PathBuf>,
    /// Mount a component with the default grants; may be repeated
    #[arg(long, value_name = "FILE.wasm")]
    pub plugin: Vec<PathBuf>,
    /// What may be written
    #[arg(long, value_name = "MODE", default_value = "workspace-write")]
    pub permission: Permission,
    /// Print the rows after every patch, and start nothing
    #[arg(long)]
    pub dump_config: bool,
    /// Print the rows before any patch, and start nothing
    #[arg(long, conflicts_with = "dump_config")]
    pub dump_default_config: bool,
    /// Print help; after a command, that command's too
    #[arg(short, long)]
    pub help: bool,
}

#[derive(Debug)]
pub struct Arguments {
    pub flags: Flags,
    /// The first word, unless `--profile` came before it.
    pub command: Option<String>,
    /// All that the launcher does not own, in order, with any `--` still in place.
    pub for_app: Vec<String>,
}

impl Arguments {
    /// Exits on `--version`, or on a misuse of the launcher's own flags.
    pub fn from_process() -> Result<Self> {
        let words = std::env::args_os()
            .skip(1)
            .map(|word| word.into_string().map_err(|word| anyhow!("the argument {word:?} is not UTF-8")));
        Ok(Self::parse(words.collect::<Result<Vec<_>>>()?.into_iter()).unwrap_or_else(|mistake| {
            if mistake.use_stderr() {
                crate::output::closing_line(
                    "USAGE",
                    &mistake.to_string().trim_start_matches("error: ").trim_end(),
                );
            }
            mistake.exit()
        }))
    }

    pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Self, clap::Error> {
        let mut parser = Flags::command();
        parser.build();

        let (mut own, mut command, mut for_app) = (vec!["tenon".to_owned()], None, Vec::new());
        let mut expects_command = true;
        while let Some(word) = words.next() {
            if word == "--" {
                for_app.push(word);
                for_app.extend(&mut words);
            } else if let Some(flag) = parser.get_arguments().find(|flag| spells(&word, flag)) {
                expects_command &= flag.get_id() != "profile";
                let value_follows = flag.get_action().takes_values() && !word.contains('=');
                own.push(word);
                own.extend(value_follows.then(|| words.next()).flatten());
            } else if std::mem::take(&mut expects_command) && !word.starts_with('-') {
                command = Some(word);
            } else {
                for_app.push(word);
            }
        }
        Ok(Self { flags: Flags::try_parse_from(own)?, command, for_app })
    }
}

/// Parses the arguments of a command that the launcher runs itself. Exits on `--help` or a misuse.
pub fn of_command<C: Parser>(words: Vec<String>, flags: &Flags) -> C {
    let help = flags.help.then(|| "--help".to_owned());
    C::parse_from(["tenon".to_owned()].into_iter().chain(words).chain(help))
}

fn spells(word: &str, flag: &Arg) -> bool {
    match word.strip_prefix("--") {
        Some(long) => long.split('=').next() == flag.get_long(),
        None => flag.get_short().is_some_and(|short| word == format!("-{short}")),
    }
}

/// The commands that the launcher runs itself.
pub fn launcher_commands() -> Vec<clap::Command> {
    vec![
        crate::credentials::Command::command(),
        crate::plugin::Command::command(),
        crate::trust::Command::command(),
        crate::doctor::Command::command(),
        crate::reference::Completions::command(),
        crate::reference::Man::command(),
    ]
}

/// The name and purpose of each.
pub fn own_commands() -> BTreeMap<String, String> {
    let commands = launcher_commands();
    let about = |command: &clap::Command| command.get_about().map(ToString::to_string).unwrap_or_default();
    commands.iter().map(|command| (command.get_name().to_owned(), about(command))).collect()
}

pub fn help(aliases: &BTreeMap<String, Alias>) -> String {
    let mut commands = own_commands();
    commands.extend(aliases.iter().map(|(name, alias)| (name.clone(), alias.about.clone())));
    let width = commands.keys().map(String::len).max().unwrap_or_default();
    let commands: String =
        commands.iter().map(|(name, about)| format!("  {name:width$}  {about}\n")).collect();
    render(&format!("{{about}}\n\nUsage: {{usage}}\n\nCommands:\n{commands}\nOptions:\n{{options}}"))
}

/// What follows an app's own help.
pub fn help_on_flags() -> String {
    format!("\n{}", render("Options of every command:\n{options}"))
}

fn render(template: &str) -> String {
    let mut parser = Flags::command().help_template(clap::builder::StyledStr::from(template.to_owned()));
    parser.render_help().to_string()
}
