//! The files that a new project starts with.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::{Language, Project, disk, kit};

const PLACEHOLDER: &str = "{{name}}";
const MAX_NAME_BYTES: usize = 64;

pub struct Template {
    name: String,
    files: BTreeMap<&'static str, String>,
}

impl Template {
    /// The language's template, or one of its examples.
    pub fn new(name: &str, language: &Language, example: Option<&str>) -> Result<Self> {
        let mut layers = vec!["templates/common".to_owned(), format!("templates/{}", language.name)];
        if let Some(example) = example {
            let known = Vec::from_iter(language.examples());
            ensure!(!known.is_empty(), "there are no examples in {}; leave out --example", language.name);
            ensure!(known.contains(&example), "unknown example `{example}`; choose {}", known.join(", "));
            layers.push(format!("examples/{}/{example}", language.name));
        }
        let (name, mut files) = (plugin_name(name)?, BTreeMap::new());
        for folder in layers.iter().map(|layer| format!("guest-sdk/{layer}")) {
            files.extend(kit::under(&folder).map(|(path, text)| (path, text.replace(PLACEHOLDER, &name))));
        }
        Ok(Self { name, files })
    }

    /// A project around one file of code, which is kept as it is. It has no tests.
    pub fn around(name: &str, language: &Language, source: &str) -> Result<Self> {
        let mut template = Self::new(name, language, None)?;
        template.files.remove(Project::TESTS);
        template.files.insert(language.source, source.to_owned());
        Ok(template)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each file's path in the project, and its text.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(path, text)| (*path, text.as_str()))
    }

    /// `folder` must be missing, or empty but for `.git`.
    pub fn write(&self, folder: &Path) -> Result<Project> {
        match fs::read_dir(folder) {
            Ok(entries) => ensure!(
                entries.flatten().all(|entry| entry.file_name() == ".git"),
                "{} is not empty; name a new folder",
                folder.display()
            ),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error).with_context(|| format!("cannot use {}", folder.display())),
        }
        for (path, text) in self.files() {
            disk::replace(&folder.join(path), text.as_bytes())?;
        }
        Project::open(folder)
    }
}

/// The name goes into source files of every language, so only lower-case words and `-` are kept.
pub(crate) fn plugin_name(wanted: &str) -> Result<String> {
    let words = wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.len() > MAX_NAME_BYTES {
        bail!(
            "`{wanted}` cannot name a plugin; start with a letter from a to z, and use {MAX_NAME_BYTES} at most"
        );
    }
    Ok(name)
}
