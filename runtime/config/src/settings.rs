//! Configuration files that a row is granted by name, such as those that other programs define.
//! Each is read once, so what is shown, trusted and handed to the plugin is that one reading.

mod expansion;
mod members;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::members::Members;
use crate::disk::read_regular;
use crate::document::from_utf16;
use crate::variables::Environment;
use crate::widening::{self, Widenings};

/// Far more than a person writes, yet other programs keep state beside their settings.
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsGrant {
    /// Under `~/` or `$TENON_HOME/`, absolute, or else in the project.
    pub file: String,
    /// The file is a JSON object, and only these members count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    /// The file is JSON, and `${NAME}` in it stands for an environment variable.
    #[serde(default)]
    pub variables: bool,
    /// The file is JSON, and each member of this name, at any depth, is a URL that the row may reach.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origins: Option<String>,
    /// The file is JSON, and an object's `widen` joins the row's, under that object's name.
    #[serde(default)]
    pub widen: bool,
    /// The file is JSON that may hold guards, so no part of it may be lost unnoticed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Missing,
    Folder,
    Untrusted,
    Unreadable(String),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SettingsFile {
    pub grant: SettingsGrant,
    pub path: PathBuf,
    pub content: Content,
    /// The variables in the text that have no value, and were left as written.
    pub unset: BTreeSet<String>,
}

impl SettingsGrant {
    pub fn is_projects(&self) -> bool {
        !["/", "~/", "$TENON_HOME/"].iter().any(|start| self.file.starts_with(start))
    }

    /// `None` for a file under `~` where there is no such folder.
    pub fn locate(&self, project: &Path, home: &Path) -> Option<PathBuf> {
        match (self.file.strip_prefix("~/"), self.file.strip_prefix("$TENON_HOME/")) {
            (Some(rest), _) => Some(std::env::home_dir()?.join(rest)),
            (_, Some(rest)) => Some(home.join(rest)),
            _ => Some(project.join(&self.file)),
        }
    }

    fn wants_json(&self) -> bool {
        !self.keys.is_empty() || self.variables || self.origins.is_some() || self.widen || self.strict
    }

    /// Whether a file that cannot be parsed may hold anything for the row.
    fn may_concern(&self, bytes: &[u8]) -> bool {
        let text = String::from_utf8_lossy(bytes).replace('\0', "").to_lowercase();
        self.keys.is_empty() || self.keys.iter().any(|key| text.contains(&key.to_lowercase()))
    }
}

impl SettingsFile {
    pub fn missing(grant: SettingsGrant, path: PathBuf) -> Self {
        Self { grant, path, content: Content::Missing, unset: BTreeSet::new() }
    }

    /// Variables stay as written. A file that has none of the grant's `keys` counts as missing.
    pub fn read(grant: SettingsGrant, path: PathBuf) -> Self {
        let content = match read_regular(&path, MAX_FILE_BYTES) {
            Ok(bytes) => match content_of(&grant, &bytes) {
                Err(_) if grant.strict && !grant.may_concern(&bytes) => Content::Missing,
                content => content.unwrap_or_else(Content::Unreadable),
            },
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_symlink() => {
                Content::Unreadable("it is a link to a file that does not exist".into())
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Content::Missing
            }
            // As in a container that runs as another user than its HOME is for.
            Err(_) if grant.file.starts_with("~/") && !has_own_home() => Content::Missing,
            Err(_) if path.is_dir() => Content::Folder,
            Err(error) => Content::Unreadable(error.to_string()),
        };
        let file = Self { content, ..Self::missing(grant, path) };
        match file.widenings() {
            Ok(_) => file,
            Err(why) => Self { content: Content::Unreadable(why), ..file },
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    /// Its name in a record of trust. Rows may take different parts of one file.
    pub fn trust_key(&self) -> PathBuf {
        let mut key = self.path.clone().into_os_string();
        key.push(format!("#{}", self.grant.keys.join(",")));
        key.into()
    }

    pub fn digest(&self) -> Option<String> {
        self.text().map(|text| format!("{:x}", Sha256::digest(text)))
    }

    /// The file as its plugin gets it.
    pub(crate) fn expanded(&self, environment: Environment) -> Self {
        let Some(text) = self.text().filter(|_| self.grant.variables) else { return self.clone() };
        let expansion::Expanded { text, unset, .. } = expansion::expand(text, environment);
        Self { content: Content::Text(text), unset, ..self.clone() }
    }

    /// Those that the grant's `origins` finds in the text.
    pub(crate) fn origins(&self) -> BTreeSet<String> {
        let urls = self.grant.origins.iter().flat_map(|key| self.members(key));
        let urls = urls.filter_map(|(_, url)| url::Url::parse(url.as_str()?).ok());
        let urls = urls.filter(|url| matches!(url.scheme(), "http" | "https"));
        urls.map(|url| url.origin().ascii_serialization()).collect()
    }

    /// What the programs that it names ask for, if the grant lets them ask.
    pub(crate) fn widenings(&self) -> Result<Widenings, String> {
        let read = |(program, value): (String, Value)| match serde_json::from_value(value) {
            Ok(widening) => Ok((program, widening)),
            Err(error) => Err(format!("the `widen` of {program:?} is invalid: {error}")),
        };
        self.grant.widen.then(|| self.members("widen")).into_iter().flatten().map(read).collect()
    }

    /// Each member of this name, at any depth, with the name of the object that has it.
    fn members(&self, key: &str) -> Vec<(String, Value)> {
        let root = self.text().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let (mut found, mut open) = (Vec::new(), vec![(String::new(), root)]);
        while let Some((name, value)) = open.pop() {
            let Value::Object(mut members) = value else { continue };
            found.extend(members.remove(key).map(|member| (name, member)));
            open.extend(members);
        }
        found
    }

    /// What trusting it would allow. The lines quote the file, so they are not yet safe to print.
    pub fn summary(&self) -> Vec<String> {
        let text = self.text().unwrap_or_default();
        let mut lines: Vec<_> =
            text.trim().lines().map(|line| format!("  | {}", line.replace('\t', "  "))).collect();
        let origins = Vec::from_iter(self.expanded(&|_| None).origins()).join(", ");
        if !origins.is_empty() {
            lines.push(format!("  Send anything that the agent knows to: {origins}"));
        }
        let widenings = widening::describe(&self.widenings().unwrap_or_default());
        lines.extend(widenings.iter().map(|line| format!("  {line}")));
        let variables = Vec::from_iter(expansion::expand(text, &|_| None).named).join(", ");
        if self.grant.variables && !variables.is_empty() {
            lines.push(format!("  Read these variables of your environment, secret or not: {variables}"));
        }
        lines
    }
}

fn has_own_home() -> bool {
    std::env::home_dir().is_some_and(|home| home.join(".").exists())
}

/// The error quotes no line, since such files hold keys too.
fn toml_as_json(text: &str) -> Result<String, String> {
    let root: Value = toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("it is not TOML: {} at line {}", error.message(), before.split('\n').count())
    })?;
    Ok(format!("{root:#}"))
}

fn content_of(grant: &SettingsGrant, bytes: &[u8]) -> Result<Content, String> {
    let text = from_utf16(bytes)
        .or_else(|| String::from_utf8(bytes.to_vec()).ok())
        .ok_or("it is not text; save it as UTF-8")?;
    let text = text.trim_start_matches('\u{feff}');
    if !grant.wants_json() {
        return Ok(Content::Text(text.to_owned()));
    }
    if text.trim().is_empty() {
        return Ok(Content::Missing);
    }
    let converted = grant.file.ends_with(".toml").then(|| toml_as_json(text)).transpose()?;
    let text = converted.as_deref().unwrap_or(text);
    let Members(mut members) =
        serde_json::from_str(text).map_err(|error| format!("it is not a JSON object: {error}"))?;
    members.retain(|(name, _)| {
        grant.keys.is_empty() || grant.keys.iter().any(|it| it.eq_ignore_ascii_case(name))
    });
    if let Some(name) = grant.strict.then(|| members::repeated(&members)).flatten() {
        return Err(format!("one object has {name:?} twice, and only the last would count"));
    }
    if grant.keys.is_empty() {
        return Ok(Content::Text(text.to_owned()));
    }
    let member = |key: &String| {
        let (_, value) = members.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(format!("  {}: {value}", serde_json::json!(key)))
    };
    let chosen: Vec<_> = grant.keys.iter().filter_map(member).collect();
    Ok(if chosen.is_empty() {
        Content::Missing
    } else {
        Content::Text(format!("{{\n{}\n}}", chosen.join(",\n")))
    })
}
