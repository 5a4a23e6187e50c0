//! Reads the commands and options out of help texts, for completion.

use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};

use super::Apps;
use crate::arguments::{self, Flags};

pub fn of(apps: &Apps) -> Command {
    let launcher = Flags::command().mut_args(|flag| flag.global(true)).disable_help_subcommand(true);
    let mut root = with_options(launcher, &apps.default).subcommands(arguments::launcher_commands());
    // A command of two words is among the commands that its first word lists.
    for app in apps.commands.iter().filter(|app| !app.command.contains(' ')) {
        let command = Command::new(lasting(&app.command)).about(app.about.clone());
        root = root.subcommand(match app.text.split_once("\nCommands:\n") {
            Some((_, table)) => with_commands(command, table),
            None => with_options(command, &app.text),
        });
    }
    root
}

/// Each line of `table` that is indented by two spaces starts with a command's name.
fn with_commands(mut parent: Command, table: &str) -> Command {
    for line in table.lines().filter_map(|line| line.strip_prefix("  ")) {
        let (usage, about) = line.split_once("  ").unwrap_or((line, ""));
        let Some(name) = usage.split(' ').next().filter(|name| is_name(name)) else { continue };
        if parent.find_subcommand(name).is_none() {
            parent = parent.subcommand(Command::new(lasting(name)).about(plain(about)));
        }
        parent = parent.mut_subcommand(name, |command| with_flags(command, usage, ""));
    }
    parent
}

fn with_options(command: Command, help: &str) -> Command {
    help.lines().map(str::trim_start).fold(command, |command, line| match line.split_once("  ") {
        Some((usage, about)) if line.starts_with('-') => with_flags(command, usage, about),
        _ => command,
    })
}

/// Adds each `--flag` of `usage`. One that a word in capitals follows takes a value.
fn with_flags(mut command: Command, usage: &str, about: &str) -> Command {
    let words: Vec<_> = usage.split_whitespace().map(|word| word.trim_matches(['[', ']', ','])).collect();
    let launcher = Flags::command();
    for (index, word) in words.iter().enumerate() {
        let Some(name) = word.strip_prefix("--").filter(|name| is_name(name)) else { continue };
        if command.get_arguments().chain(launcher.get_arguments()).any(|flag| flag.get_long() == Some(name)) {
            continue;
        }
        let flag = Arg::new(lasting(name)).long(lasting(name)).help(plain(about));
        command =
            command.arg(match words.get(index + 1).filter(|next| next.starts_with(char::is_uppercase)) {
                Some(value) if value.starts_with("FILE") => {
                    flag.action(ArgAction::Append).value_hint(ValueHint::FilePath)
                }
                Some(_) => flag.value_hint(ValueHint::Other),
                None => flag.action(ArgAction::SetTrue),
            });
    }
    command
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
}

/// A plugin wrote the text, and a shell will run the script.
fn plain(text: &str) -> String {
    text.trim().chars().filter(|&c| c.is_alphanumeric() || " .,;:-/'".contains(c)).collect()
}

/// The process ends once the script is printed.
fn lasting(name: &str) -> &'static str {
    name.to_owned().leak()
}
