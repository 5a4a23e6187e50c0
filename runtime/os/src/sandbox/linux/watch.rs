//! Protects paths that do not exist yet.
//!
//! A mount needs something to cover, and a placeholder would litter the user's folder. So what
//! appears under a protected name while anything runs in the sandbox is moved aside instead. What
//! appears while nothing runs is the user's, and is covered like the rest.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Ceiling, git};

#[derive(Default)]
pub(super) struct Watch {
    /// What mounts must cover.
    pub present: Vec<PathBuf>,
    absent: Vec<(PathBuf, Rule)>,
    /// What was done about each path, for the next command that ends.
    notices: BTreeMap<PathBuf, String>,
}

/// What may appear. All but the first are there for `git init` and `git clone`.
#[derive(Clone, Copy)]
enum Rule {
    Nothing,
    Folder,
    SampleHooks,
    InertConfig,
}

impl Watch {
    /// Takes whatever exists now for the user's, so nothing may be running.
    pub fn survey(&mut self, ceiling: &Ceiling) {
        let folders = ceiling.git.iter().map(|folder| (folder.clone(), Rule::Folder));
        let controls = ceiling.git_controls().into_iter().map(|path| {
            let rule = match path.file_name() {
                Some(name) if name == git::HOOKS => Rule::SampleHooks,
                Some(name) if git::CONFIGS.iter().any(|config| name == *config) => Rule::InertConfig,
                _ => Rule::Nothing,
            };
            (path, rule)
        });
        let protected = ceiling.protected.iter().map(|path| (path.clone(), Rule::Nothing));
        (self.present, self.absent) = Default::default();
        for (path, rule) in protected.chain(folders).chain(controls) {
            match (path.symlink_metadata(), rule) {
                (Ok(found), Rule::Folder) if found.is_dir() => self.absent.push((path, rule)),
                (Ok(_), _) => self.present.push(path),
                (Err(_), _) => self.absent.push((path, rule)),
            }
        }
        self.absent.retain(|(path, _)| ceiling.writable.iter().any(|root| path.starts_with(root)));
    }

    pub fn sweep(&mut self) {
        for (path, rule) in &self.absent {
            let Ok(found) = path.symlink_metadata() else { continue };
            let replacement = match rule {
                Rule::Folder if found.is_dir() => continue,
                Rule::SampleHooks if found.is_dir() && holds_only_samples(path) => continue,
                Rule::InertConfig => match git::read(path) {
                    Some(text) => match git::config::disarm(&text) {
                        None if found.nlink() == 1 => continue,
                        disarmed => Some(disarmed.unwrap_or(text)),
                    },
                    None => None,
                },
                _ => None,
            };
            let outcome = match set_aside(path, replacement.as_deref()) {
                Ok(aside) if replacement.is_some() => {
                    format!("it keeps only its basic settings, and the original is {}", aside.display())
                }
                Ok(aside) => format!("it was moved to {}", aside.display()),
                Err(error) => format!("it could not be moved aside: {error}"),
            };
            let notice = format!("[the sandbox protects {}, so {outcome}]\n", path.display());
            self.notices.insert(path.clone(), notice);
        }
    }

    pub fn take_notices(&mut self) -> String {
        std::mem::take(&mut self.notices).into_values().collect()
    }
}

fn holds_only_samples(hooks: &Path) -> bool {
    let is_sample = |entry: fs::DirEntry| entry.path().extension().is_some_and(|end| end == "sample");
    fs::read_dir(hooks).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_sample)))
}

/// Nothing is deleted, as the user may have made it at the same moment.
fn set_aside(path: &Path, replacement: Option<&str>) -> io::Result<PathBuf> {
    // A command could occupy a name that it can predict.
    let aside =
        path.with_added_extension(format!("refused-{:08x}", RandomState::new().hash_one(path) as u32));
    fs::rename(path, &aside)?;
    if let Some(text) = replacement {
        fs::File::create_new(path)?.write_all(text.as_bytes())?;
    }
    Ok(aside)
}
