//! Where bundles, profiles and presets are found: the home directory first, then the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Location, Result};
use crate::yaml::Node;

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Library {
    /// The built-in files: each one's path under `presets/`, and its text.
    pub files: &'static [(&'static str, &'static str)],
    /// The names of the built-in plugins.
    pub plugins: Vec<&'static str>,
    pub home: PathBuf,
}

/// A subcommand that stands for a profile.
#[derive(Clone, Debug, Deserialize)]
pub struct Alias {
    pub profile: String,
    pub about: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Bundle,
    Profile,
    Preset,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Bundle => "bundle",
            Self::Profile => "profile",
            Self::Preset => "preset",
        }
    }

    fn builtin_folder(self) -> &'static str {
        match self {
            Self::Bundle => "bundles/",
            Self::Profile => "profiles/",
            Self::Preset => "agents/",
        }
    }
}

pub(crate) struct Document {
    pub root: Node,
    /// Where its relative plugin paths start. A built-in file has none.
    pub folder: Option<PathBuf>,
}

impl Library {
    pub fn aliases(&self) -> Result<BTreeMap<String, Alias>> {
        self.builtin("commands.yml")?.map_or(Ok(BTreeMap::new()), |document| document.root.read())
    }

    /// The built-in plugin that runs in the place of a plain component.
    pub fn adapter(&self) -> Result<Option<String>> {
        self.builtin("adapter.yml")?.map(|document| document.root.read()).transpose()
    }

    /// The profile that the subcommand `name` stands for. One of two words, such as `session replay`,
    /// comes first, and takes its second word from `rest`. The error for an unknown one also suggests the
    /// caller's `other_commands`.
    pub fn profile_for(
        &self,
        name: &str,
        rest: &mut Vec<String>,
        other_commands: fn() -> Vec<String>,
    ) -> Result<String> {
        let mut aliases = self.aliases()?;
        if let Some(alias) = rest.first().and_then(|word| aliases.remove(&format!("{name} {word}"))) {
            rest.remove(0);
            return Ok(alias.profile);
        }
        if let Some(alias) = aliases.remove(name) {
            return Ok(alias.profile);
        }
        let known: BTreeSet<String> = aliases.into_keys().chain(other_commands()).collect();
        Err(Error::unknown("command", name, known))
    }

    /// Whether the user has a file that takes the place of the built-in profile.
    pub fn has_own_profile(&self, name: &str) -> bool {
        !spellings(&self.folder(Kind::Profile).join(format!("{name}.yml"))).is_empty()
    }

    pub fn preset_names(&self) -> Vec<String> {
        self.names(Kind::Preset).into_iter().collect()
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Result<Document> {
        let unknown = || Error::unknown(kind.noun(), name, self.names(kind));
        if !is_name(name) {
            return Err(unknown());
        }
        let path = self.folder(kind).join(format!("{name}.yml"));
        // Names are given by hand here, so `Mine` and `mine` may be two.
        let path = if path.exists() { path } else { as_saved(path)? };
        match Document::read_if_present(&path)? {
            Some(document) => Ok(document),
            None => self.builtin(&format!("{}{name}.yml", kind.builtin_folder()))?.ok_or_else(unknown),
        }
    }

    pub(crate) fn names(&self, kind: Kind) -> BTreeSet<String> {
        let builtin = self.files.iter().filter_map(|(path, _)| path.strip_prefix(kind.builtin_folder()));
        let own = fs::read_dir(self.folder(kind)).into_iter().flatten().flatten();
        (builtin.map(str::to_owned).chain(own.filter_map(|entry| entry.file_name().into_string().ok())))
            .filter_map(|file| {
                let (name, ending) = file.rsplit_once('.')?;
                (is_name(name) && ["yml", "yaml"].contains(&&*ending.to_lowercase())).then(|| name.to_owned())
            })
            .collect()
    }

    pub(crate) fn builtin(&self, path: &str) -> Result<Option<Document>> {
        let Some((_, text)) = self.files.iter().find(|(known, _)| *known == path) else { return Ok(None) };
        Ok(Some(Document { root: Node::parse(&format!("presets/{path}"), text)?, folder: None }))
    }

    pub(crate) fn folder(&self, kind: Kind) -> PathBuf {
        self.home.join(format!("{}s", kind.noun()))
    }
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_if_present(path)?.ok_or_else(|| {
            Error::new(format_args!("{} does not exist", path.display())).fix("check the path")
        })
    }

    pub fn read_if_present(path: &Path) -> Result<Option<Self>> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::new(format_args!("cannot read {name}: {error}"))),
            Ok(size) if size as u64 > MAX_FILE_BYTES => {
                Err(Location::whole(&name).error("the file is over 1 MiB").fix("split it up"))
            }
            Ok(_) => Self::parse(path, &bytes).map(Some),
        }
    }

    /// `bytes` were read from `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        let converted = from_utf16(bytes);
        let bytes = converted.as_ref().map_or(bytes, String::as_bytes);
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
            Location { file: name.as_str().into(), line }.error("invalid text").fix("save the file as UTF-8")
        })?;
        let path = std::path::absolute(path).map_err(|error| Location::whole(&name).error(error))?;
        Ok(Self { root: Node::parse(&name, text)?, folder: path.parent().map(Path::to_owned) })
    }
}

/// `None` unless it is UTF-16, as PowerShell's `>` writes. YAML tells that by a mark or by the first zero.
pub(crate) fn from_utf16(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let (units, []) = bytes.as_chunks() else { return None };
    String::from_utf16(&units.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

/// The files in `path`'s folder that have its name, in any case and with `.yaml` or `.yml`. Sorted.
pub(crate) fn spellings(path: &Path) -> Vec<PathBuf> {
    let name_of = |path: &Path| Some(path.file_name()?.to_str()?.to_lowercase().replace(".yaml", ".yml"));
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok());
    let siblings = siblings.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = siblings.filter(|sibling| name_of(sibling) == name_of(path)).collect();
    found.sort();
    found
}

/// `path`, however its name is spelt. Of two such files one would be ignored, which is an error.
pub(crate) fn as_saved(path: PathBuf) -> Result<PathBuf> {
    match &spellings(&path)[..] {
        [] => Ok(path),
        [only] => Ok(only.clone()),
        [one, other, ..] => {
            let both = format_args!("{} and {} go by one name", one.display(), other.display());
            Err(Error::new(both).fix("merge them, or rename one"))
        }
    }
}

/// Any YAML file, under the limits and with the errors of a patch. Variables stay as written.
pub fn read_yaml(path: &Path) -> Result<serde_json::Value> {
    Document::read(path)?.root.read()
}

/// Names and ids become file names, so they hold nothing that a path could misread.
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_character)
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}
