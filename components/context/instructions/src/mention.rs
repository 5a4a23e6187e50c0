//! Finds the `@path` words of a text.

use std::ops::RangeInclusive;

use tenon_sdk::project::join;
use tenon_sdk::types::FileInfo;
use tenon_sdk::{Error, Result, Scope, fs, fs_survey};

const MAX_PATH_BYTES: usize = 1024;
/// What ends a sentence or a bracket rather than a path.
const TRAILING: &str = ".,;:!?)]}>'\"*…";
/// Chinese and Japanese put no space after these.
const WIDE_PUNCTUATION: &str = "，。；：！？、）」』";

#[derive(PartialEq)]
pub struct Mention(pub String);

pub struct Target {
    pub file: FileInfo,
    /// Counting from 1.
    pub lines: Option<RangeInclusive<usize>>,
}

/// Each one once, leaving out code and e-mail addresses. `@"a b"` and `@a\ b` hold a space.
pub fn all(text: &str, most: usize) -> Vec<Mention> {
    let (mut mentions, mut in_fence) = (Vec::new(), false);
    for line in text.lines() {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        in_fence ^= is_fence;
        let prose = line.split('`').step_by(2).filter(|_| !in_fence && !is_fence);
        for mention in prose.flat_map(in_prose) {
            if mentions.len() == most {
                return mentions;
            }
            if !mentions.contains(&mention) {
                mentions.push(mention);
            }
        }
    }
    mentions
}

fn in_prose(text: &str) -> impl Iterator<Item = Mention> {
    let starts_word =
        |before: char| !before.is_ascii() || before.is_whitespace() || "([{,;\"'*".contains(before);
    let signs = text
        .match_indices('@')
        .filter(move |(at, _)| text[..*at].chars().next_back().is_none_or(starts_word));
    signs.filter_map(|(at, _)| word(&text[at + 1..text.floor_char_boundary(at + 1 + MAX_PATH_BYTES)]))
}

fn word(text: &str) -> Option<Mention> {
    let quoted = |quote| Some(text.strip_prefix(quote)?.split_once(quote)?.0.to_owned());
    let path = quoted('"').or_else(|| quoted('\'')).unwrap_or_else(|| {
        let (mut path, mut characters) = (String::new(), text.chars());
        while let Some(character) =
            characters.next().filter(|c| !c.is_whitespace() && !WIDE_PUNCTUATION.contains(*c))
        {
            path.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        path
    });
    path.contains(char::is_alphanumeric).then_some(Mention(path))
}

impl Mention {
    /// What it names from `folder`: as it is spelt, or else without punctuation and line numbers.
    pub async fn resolve(&self, scope: &Scope, folder: &str) -> Result<Option<Target>> {
        let bare = self.bare();
        let mut readings = vec![(self.0.as_str(), None), (bare, None)];
        readings.extend(with_lines(bare).map(|(path, lines)| (path, Some(lines))));
        // Chinese and Japanese go on after a file's extension with no space.
        let ascii_end = bare.trim_end_matches(|character: char| !character.is_ascii());
        let has_extension = ascii_end.contains('.') && ascii_end.ends_with(char::is_alphanumeric);
        readings.extend((has_extension && ascii_end != bare).then_some((ascii_end, None)));
        readings.dedup();
        for (path, lines) in readings {
            let path = match path.strip_prefix("~/") {
                Some(rest) => fs_survey::homes().await?.user.map(|home| join(&home, rest)),
                None => Some(join(folder, path)),
            };
            match fs::stat(scope, path.ok_or_else(|| Error::failed("FS_IO", "HOME is not set"))?).await {
                Ok(file) => return Ok(Some(Target { file, lines })),
                Err(error) if error.code() == "FS_NOT_FOUND" => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Unlike `@someone`, `@Override` and `@types/node`, it can hardly mean anything but a file.
    pub fn looks_like_file(&self) -> bool {
        self.bare().contains('.') && !self.0.contains(['@', '('])
    }

    pub fn bare(&self) -> &str {
        self.0.trim_end_matches(|character| TRAILING.contains(character))
    }
}

/// `path:10-20`, `path#L10-L20` and `path:10`.
fn with_lines(text: &str) -> Option<(&str, RangeInclusive<usize>)> {
    let (path, lines) = text.rsplit_once([':', '#'])?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    let number = |text: &str| text.trim_start_matches('L').parse().ok().filter(|number| *number > 0);
    Some((path, number(first)?..=number(last)?)).filter(|(_, lines)| !lines.is_empty())
}
