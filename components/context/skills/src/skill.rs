//! One skill: what its file says of it, and its instructions.

use std::path::Path;

use tenon_sdk::{Error, Result, Scope, fs, text};

use crate::front_matter::Document;

pub const FILE_NAME: &str = "SKILL.md";
pub const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_NAME_CHARACTERS: usize = 64;
const MAX_DESCRIPTION_CHARACTERS: usize = 500;

pub struct Skill {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub for_model: bool,
    pub for_person: bool,
    /// As it was found, with its links left in.
    pub path: String,
}

impl Skill {
    /// `start` is the file, or enough of it to hold its front matter. The error is why it is skipped.
    pub fn parse(path: &str, start: &str) -> Result<Self, String> {
        if start.contains('\0') {
            return Err("it is not text; save it as UTF-8".into());
        }
        let document = Document::parse(start).ok_or("its front matter has no closing `---`")?;
        if !document.has_header() && !has_own_folder(path) {
            return Err(format!(
                "it has no front matter; add a `description`, or move it to <name>/{FILE_NAME}"
            ));
        }
        let first_line = || {
            let mut lines = document.body.lines().map(|line| line.trim_start_matches('#').trim());
            lines.find(|line| !line.is_empty()).map(String::from)
        };
        let description = document.text("description").or_else(first_line).ok_or("it is empty")?;
        let description = format!("{description} {}", document.text("whentouse").unwrap_or_default());
        let name = document.word("name").map_or_else(|| name_by_path(path), |name| normal_name(&name));
        if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
            return Err(format!("its name must have 1 to {MAX_NAME_CHARACTERS} letters, digits and hyphens"));
        }
        Ok(Self {
            name,
            description: text::one_line(&description, MAX_DESCRIPTION_CHARACTERS),
            argument_hint: document.text("argumenthint").map(|hint| text::one_line(&hint, 60)),
            for_model: !document.switch("disable-model-invocation")?.unwrap_or(false),
            for_person: document.switch("user-invocable")?.unwrap_or(true),
            path: path.to_owned(),
        })
    }

    /// The instructions as they are now, with what the person typed after the name filled in.
    pub async fn load(&self, scope: &Scope, arguments: Option<&str>) -> Result<String> {
        let Self { name, path, .. } = self;
        let file = text::decode(&fs::read(scope, path.clone(), 0, MAX_FILE_BYTES).await?.to_vec());
        let changed = || Error::failed("INVALID_SKILL", format!("{path} is being changed; try again"));
        let folder = Path::new(path).parent().and_then(Path::to_str).unwrap_or_default();
        let mut body =
            Document::parse(&file).ok_or_else(changed)?.body.replace("${CLAUDE_SKILL_DIR}", folder);
        if let Some(arguments) = arguments {
            if body.matches("$ARGUMENTS").count() as u64 * arguments.len() as u64 > 16 * MAX_FILE_BYTES {
                return Err(Error::failed("INVALID_ARGS", format!("the arguments of /{name} are too long")));
            }
            body = body.replace("$ARGUMENTS", arguments);
        }
        Ok(format!("Skill `{name}`. Its relative paths start at {folder}\n\n{body}"))
    }
}

/// In lower case, with a hyphen for whatever a slash command cannot hold.
pub fn normal_name(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// The name of its folder, or of the file if it has none of its own.
pub fn name_by_path(path: &str) -> String {
    let file = Path::new(path);
    let name = if has_own_folder(path) { file.parent().and_then(Path::file_name) } else { file.file_stem() };
    normal_name(&name.unwrap_or_default().to_string_lossy())
}

fn has_own_folder(path: &str) -> bool {
    Path::new(path).file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME))
}
