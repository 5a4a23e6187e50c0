//! The languages that a plugin project can be written in. To add one, write a module with a
//! [`Language`], list it in [`LANGUAGES`], and put its template in `guest-sdk/templates/<name>/`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use crate::{Build, kit};

/// A project is in the first language whose marker it has.
pub static LANGUAGES: &[&Language] = &[
    &crate::rust::RUST,
    &crate::script_project::TYPESCRIPT,
    &crate::script_project::JAVASCRIPT,
    &crate::python::PYTHON,
    &crate::c::C,
    &crate::qjs::QJS,
];

pub struct Language {
    /// As `--lang` takes it. Also the name of its folder among the templates and the examples.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The file by which a project in this language is known.
    pub marker: &'static str,
    /// The template's file that holds the plugin's code.
    pub source: &'static str,
    /// Names the toolchain that is installed, or fails with the command that installs it.
    pub toolchain: fn() -> Result<String>,
    /// Returns the component. It runs only once `toolchain` has succeeded.
    pub build: fn(&Build) -> Result<Vec<u8>>,
}

impl Language {
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.to_ascii_lowercase();
        let found = LANGUAGES.iter().find(|it| it.name == wanted || it.aliases.contains(&wanted.as_str()));
        found.copied().with_context(|| format!("unknown language `{name}`; choose {}", Self::names()))
    }

    pub fn names() -> String {
        Self::all(|language| language.name)
    }

    /// Each folder in `guest-sdk/examples/<language>/` is an example, laid over the template.
    pub fn examples(&self) -> BTreeSet<&'static str> {
        let folder = format!("guest-sdk/examples/{}", self.name);
        kit::under(&folder).filter_map(|(path, _)| Some(path.split_once('/')?.0)).collect()
    }

    pub(crate) fn all(field: fn(&Self) -> &'static str) -> String {
        LANGUAGES.iter().map(|language| field(language)).collect::<Vec<_>>().join(", ")
    }
}
