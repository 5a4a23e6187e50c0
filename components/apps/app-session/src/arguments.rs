//! The words that follow a command.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use lexopt::prelude::*;
use tenon_sdk::{Error, Result, scopes};

#[derive(Default)]
pub struct Arguments {
    pub words: Vec<String>,
    flags: BTreeMap<String, String>,
}

impl Arguments {
    /// `known` names the flags, with a `=` after those that take a value.
    pub fn parse(words: Vec<String>, known: &[&str]) -> Result<Self> {
        let (mut parser, mut parsed) = (lexopt::Parser::from_args(words), Self::default());
        while let Some(argument) = parser.next().map_err(usage)? {
            match argument {
                Value(word) => parsed.words.push(word.string().map_err(usage)?),
                Long(name) if known.contains(&name) => drop(parsed.flags.insert(name.into(), String::new())),
                Long(name) if known.contains(&&*format!("{name}=")) => {
                    let name = name.to_owned();
                    parsed
                        .flags
                        .insert(name, parser.value().and_then(|value| value.string()).map_err(usage)?);
                }
                _ => return Err(usage(argument.unexpected())),
            }
        }
        Ok(parsed)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    pub fn text(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str)
    }

    pub fn number<T: FromStr>(&self, flag: &str) -> Result<Option<T>> {
        self.text(flag).map(|text| number(text, &format!("--{flag}"))).transpose()
    }

    pub fn refuse_both(&self, one: &str, other: &str) -> Result<()> {
        if self.has(one) && self.has(other) {
            return Err(usage(format!("give only one of --{one} and --{other}")));
        }
        Ok(())
    }

    /// The session that is the one word.
    pub async fn session(&self) -> Result<String> {
        match self.words.as_slice() {
            [word] => session(word).await,
            _ => Err(usage("give the id of one session")),
        }
    }
}

pub fn number<T: FromStr>(text: &str, what: &str) -> Result<T> {
    text.parse().map_err(|_| usage(format!("{what} takes a whole number, not `{text}`")))
}

pub async fn session(word: &str) -> Result<String> {
    if word != "last" {
        return Ok(word.into());
    }
    let latest = tenon_log::latest(workspace()).await?;
    latest.ok_or_else(|| Error::failed("NOT_FOUND", format!("{} has no session yet", workspace())))
}

pub fn workspace() -> String {
    scopes::own().ceiling().workspace
}

pub fn usage(mistake: impl Display) -> Error {
    Error::failed("USAGE", format!("{mistake}\n  see `tenon session --help`"))
}
