//! `tenon credentials`: keys that the host adds to requests.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tenon_os::credentials::{Credentials, MAX_SECRET_BYTES};

use crate::{SUCCESS, output};

/// Store, list and remove API keys
#[derive(Parser)]
#[command(name = "credentials", bin_name = "tenon credentials")]
pub enum Command {
    /// Store a key, which is typed unseen or read from standard input
    Set {
        /// The environment variable that it stands in for, such as OPENAI_API_KEY
        #[arg(allow_hyphen_values = true)]
        name: String,
        /// Caught here, since the parser's own error would print the key.
        #[arg(hide = true, allow_hyphen_values = true)]
        surplus: Vec<String>,
    },
    /// Print the names of the stored keys, and never a key
    List,
    /// Remove a stored key
    Remove { name: String },
}

impl Command {
    /// The exit code. An error is one of usage.
    pub fn run(self, home: &Path) -> Result<u8> {
        let credentials = Credentials::in_home(home);
        match self {
            Self::Set { name, surplus } => {
                ensure!(
                    surplus.is_empty() && !name.contains('='),
                    "a key is never an argument, which the shell's history and the process list would show\n  \
                     give only the name, then type the key or pipe it in"
                );
                Credentials::check_name(&name)?;
                credentials.set(&name, &read_key(&name)?)?;
                output::note(&format_args!("Stored {name}{}.", override_note(&name)));
            }
            Self::List => {
                let lines =
                    credentials.names()?.into_iter().map(|name| format!("{name}{}\n", override_note(&name)));
                output::print(&lines.collect::<String>())?;
            }
            Self::Remove { name } => credentials.remove(&name)?,
        }
        Ok(SUCCESS)
    }
}

fn override_note(name: &str) -> &'static str {
    if Credentials::is_overridden(name) { " (not in use: the environment sets it too)" } else { "" }
}

fn read_key(name: &str) -> Result<String> {
    let key = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(format!("{name} (not shown): ")),
        false => io::read_to_string(io::stdin().take(2 * MAX_SECRET_BYTES as u64)),
    };
    key.context("cannot read the key")
}
