//! Secrets that the user has stored: one file for each, named like the variable that it stands in for.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The folder in the home. No scope can read it, and no grant names it.
pub const FOLDER: &str = "credentials";
pub const MAX_SECRET_BYTES: usize = 16 << 10;
const MAX_NAME_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credentials {
    folder: PathBuf,
}

impl Credentials {
    pub fn in_home(home: &Path) -> Self {
        Self { folder: home.join(FOLDER) }
    }

    /// The environment variable `name` unless it is blank, or else what is stored under that name.
    /// Empty if there is neither.
    pub(crate) fn look_up(&self, name: &str) -> Result<String> {
        match from_environment(name) {
            Some(secret) => Ok(secret),
            None if is_name(name) => self.read(name),
            None => Ok(String::new()),
        }
    }

    /// Neither the environment nor the store has it.
    pub fn lacks(&self, name: &str) -> bool {
        self.look_up(name).is_ok_and(|secret| secret.is_empty())
    }

    /// Whether the environment's value is used in place of the stored one.
    pub fn is_overridden(name: &str) -> bool {
        from_environment(name).is_some()
    }

    pub fn check_name(name: &str) -> Result<()> {
        // It is not quoted, as it may be a key that was given by mistake.
        let message = "a name is that of an environment variable, in capitals, such as OPENAI_API_KEY";
        if is_name(name) { Ok(()) } else { Err(Error::failed("INVALID_NAME", message)) }
    }

    pub fn create_folder(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    /// A failure keeps the old secret.
    pub fn set(&self, name: &str, secret: &str) -> Result<()> {
        Self::check_name(name)?;
        let secret = trimmed(secret);
        if secret.is_empty() || secret.len() > MAX_SECRET_BYTES || secret.contains(char::is_control) {
            let message = format!("a key is one line of text, of {} KiB at most", MAX_SECRET_BYTES >> 10);
            return Err(Error::failed("INVALID_SECRET", message));
        }
        let write = || {
            self.create_folder()?;
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o600))
                .tempfile_in(&self.folder)?;
            writeln!(file, "{secret}")?;
            file.as_file().sync_all()?;
            file.persist(self.folder.join(name))?;
            File::open(&self.folder)?.sync_all()
        };
        write().map_err(|error| self.failed("write to", error))
    }

    /// Sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| self.failed("list", error))?,
        };
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| is_name(name)).collect();
        names.sort();
        Ok(names)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        Self::check_name(name)?;
        fs::remove_file(self.folder.join(name)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::failed("NOT_FOUND", format!("no key is stored as {name}")),
            _ => self.failed("remove from", error),
        })
    }

    fn read(&self, name: &str) -> Result<String> {
        let path = self.folder.join(name);
        let unusable = |why: String| Error::failed("UNUSABLE_SECRET", format!("{} {why}", path.display()));
        let unreadable = |error| unusable(format!("cannot be read: {error}"));
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(String::new()),
            file => file.map_err(unreadable)?,
        };
        if file.metadata().map_err(unreadable)?.permissions().mode() & 0o077 != 0 {
            return Err(unusable("is open to other users, so it is not used; `chmod 600` it".into()));
        }
        let mut text = String::new();
        file.take(2 * MAX_SECRET_BYTES as u64).read_to_string(&mut text).map_err(unreadable)?;
        Ok(trimmed(&text).to_owned())
    }

    fn failed(&self, verb: &str, error: io::Error) -> Error {
        Error::failed("IO", format!("cannot {verb} {}: {error}", self.folder.display()))
    }
}

fn from_environment(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|secret| !secret.trim().is_empty())
}

fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
