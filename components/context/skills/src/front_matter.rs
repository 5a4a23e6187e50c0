//! The header of a skill's file.
//!
//! It looks like YAML, but much of what people write is not, such as `description: Ship it: fast`. So
//! each top-level key is read by itself, as one line of text, and no key can spoil another.

const FENCE: &str = "---";

pub struct Document<'a> {
    /// `None` if the file has no front matter.
    header: Option<&'a str>,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    /// `None` if the front matter is never closed.
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_fence = |line: &str| {
            line.trim_end().starts_with(FENCE) && line.trim_end().bytes().all(|byte| byte == b'-')
        };
        let text = text.trim_start();
        let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| is_fence(first)) else {
            return Some(Self { header: None, body: text.trim_end() });
        };
        let mut end = 0;
        for line in rest.split_inclusive('\n') {
            if is_fence(line) {
                return Some(Self { header: Some(&rest[..end]), body: rest[end + line.len()..].trim() });
            }
            end += line.len();
        }
        None
    }

    pub fn has_header(&self) -> bool {
        self.header.is_some()
    }

    /// `key` has lower-case letters alone, and matches `whenToUse` as well as `when_to_use`.
    pub fn text(&self, key: &str) -> Option<String> {
        let mut lines =
            self.header?.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).peekable();
        let margin = indentation(lines.peek()?);
        let field = |line: &'a str| field(line).filter(|_| indentation(line) <= margin);
        let is_key = |name: &str| {
            name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).eq(key.chars())
        };
        let (_, first) = lines.by_ref().filter_map(field).find(|(name, _)| is_key(name))?;
        let more =
            lines.take_while(|line| field(line).is_none()).map(str::trim).collect::<Vec<_>>().join(" ");
        let value = match is_block_mark(first) {
            true => more,
            false => unquote(format!("{first} {more}").trim()),
        };
        Some(value).filter(|value| !value.is_empty())
    }

    /// A name or a switch, which unlike prose may be followed by a comment.
    pub fn word(&self, key: &str) -> Option<String> {
        self.text(key).map(|text| without_comment(&text).to_owned())
    }

    pub fn switch(&self, key: &str) -> Result<Option<bool>, String> {
        match self.word(&key.replace('-', "")).map(|word| word.to_lowercase()).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on" | "1") => Ok(Some(true)),
            Some("false" | "no" | "off" | "0") => Ok(Some(false)),
            Some(_) => Err(format!("`{key}` must be true or false")),
        }
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once([':', '：'])?;
    let name = name.trim().trim_matches(['"', '\'']);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_name.then(|| (name, value.trim()))
}

fn without_comment(text: &str) -> &str {
    text.split(" #").next().unwrap_or(text).trim()
}

/// Such as `|` and `>-`.
fn is_block_mark(value: &str) -> bool {
    let options = without_comment(value).strip_prefix(['|', '>']);
    options.is_some_and(|options| options.chars().all(|c| c.is_ascii_digit() || "+-".contains(c)))
}

/// Quotes that do not enclose the whole value are part of it.
fn unquote(value: &str) -> String {
    let quoted = |quote: char| {
        let (inner, after) = value.strip_prefix(quote)?.rsplit_once(quote)?;
        (after.is_empty() || after.trim_start().starts_with('#')).then_some(inner)
    };
    match (quoted('"'), quoted('\'')) {
        // YAML's escapes include all of JSON's, and people use no others.
        (Some(inner), _) => {
            tenon_sdk::serde_json::from_str(&format!("\"{inner}\"")).unwrap_or_else(|_| inner.to_owned())
        }
        (_, Some(inner)) => inner.replace("''", "'"),
        _ => value.to_owned(),
    }
}
