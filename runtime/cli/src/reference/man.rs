//! The manual page.

use anyhow::Result;
use roff::{Roff, bold, roman};
use tenon_config::Library;

use super::Apps;
use crate::arguments;

const ENVIRONMENT: [(&str, &str); 2] = [
    ("TENON_HOME", "All configuration and state. The default is ~/.tenon."),
    ("TENON_LOG", "A filter, such as debug, for plugin states, calls and denials on standard error."),
];

pub fn page(library: &Library, apps: &Apps) -> Result<String> {
    let mut page = Roff::new();
    page.control("TH", ["TENON", "1", "\"\"", concat!("tenon ", env!("CARGO_PKG_VERSION"))]);
    page.control("SH", ["NAME"]).text([roman(concat!("tenon - ", env!("CARGO_PKG_DESCRIPTION")))]);
    verbatim(page.control("SH", ["SYNOPSIS"]), &arguments::help(&library.aliases()?));

    page.control("SH", ["COMMANDS"]);
    verbatim(page.control("SS", ["tenon"]), &apps.default);
    for app in &apps.commands {
        verbatim(page.control("SS", [format!("tenon {}", app.command).as_str()]), &app.text);
    }
    for command in arguments::launcher_commands() {
        describe(&mut page, "tenon", command);
    }

    page.control("SH", ["ENVIRONMENT"]);
    for (name, meaning) in ENVIRONMENT {
        page.control("TP", []).text([bold(name)]).text([roman(meaning)]);
    }
    Ok(page.render())
}

fn describe(page: &mut Roff, parent: &str, command: clap::Command) {
    let name = format!("{parent} {}", command.get_name());
    let mut command = command.bin_name(&name).disable_help_subcommand(true);
    verbatim(page.control("SS", [name.as_str()]), &command.render_long_help().to_string());
    for inner in command.get_subcommands() {
        describe(page, &name, inner.clone());
    }
}

fn verbatim(page: &mut Roff, text: &str) {
    page.control("nf", []);
    for line in text.trim_end().lines() {
        page.text([roman(line)]);
    }
    page.control("fi", []);
}
