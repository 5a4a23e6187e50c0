//! Which occasions a hook is for: its group's `matcher`, and its own `if`.

use regex_lite::{Regex, escape};
use tenon_sdk::serde_json::Value;

pub enum Matcher {
    Any,
    Names(Vec<String>),
    Pattern(Regex),
}

impl Matcher {
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if matches!(text, "" | "*") {
            return Ok(Self::Any);
        }
        if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c)) {
            return Ok(Self::Names(text.split(['|', ',']).map(|name| name.trim().to_owned()).collect()));
        }
        // The next two may be regular expressions, but not ones that match the name that was meant.
        if !text.is_ascii() {
            return Err(format!("its matcher {text:?} has a character that is not ASCII; type it again"));
        }
        let pattern = Regex::new(text);
        if let Some((tool @ ("Bash" | "Read" | "Edit" | "Write" | "WebFetch"), _)) = text.split_once('(')
            && text.ends_with(')')
            && !pattern.as_ref().is_ok_and(|pattern| pattern.is_match(tool))
        {
            return Err(format!(
                "its matcher {text:?} is a rule; write {tool:?}, and give the rule as the hook's `if`"
            ));
        }
        let invalid = |error| {
            format!("its matcher {text:?} is not a regular expression that Tenon takes ({error}); rewrite it")
        };
        pattern.map(Self::Pattern).map_err(invalid)
    }

    /// One thing may go by several `names`. An event that has none has no use for a matcher.
    pub fn matches(&self, names: &[&str]) -> bool {
        names.is_empty()
            || names.iter().any(|name| match self {
                Self::Any => true,
                Self::Names(wanted) => wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)),
                Self::Pattern(pattern) => pattern.is_match(name),
            })
    }
}

/// A permission rule, such as `Bash(git push *)` or `Edit(*.rs)`.
pub struct Condition {
    tool: Matcher,
    subject: Option<Regex>,
}

impl Condition {
    pub fn new(text: &str) -> Result<Self, String> {
        let invalid = || format!("its `if` {text:?} is not a rule; write one such as \"Bash(git push *)\"");
        let (tool, glob) = match text.trim().split_once('(') {
            Some((tool, rest)) => (tool, Some(rest.strip_suffix(')').ok_or_else(invalid)?)),
            None => (text, None),
        };
        let subject = glob.map(|glob| {
            let (glob, rest) = match glob.strip_suffix(" *").or(glob.strip_suffix(":*")) {
                Some(start) => (start, r"(\s.*)?"),
                None => (glob, ""),
            };
            let glob =
                glob.trim_start_matches("domain:").trim_start_matches(['.', '~']).trim_start_matches('/');
            let body = glob.replace("**/", "*").split('*').map(escape).collect::<Vec<_>>().join(".*");
            // It may start at any word or folder, so that a guard runs too often rather than too seldom.
            Regex::new(&format!(r"(?s)(^|\W){body}{rest}($|[\s;&|)`/])"))
        });
        // A rule for edits covers every tool that changes a file.
        let tool = Matcher::new(if tool == "Edit" { "Edit|Write" } else { tool })?;
        Ok(Self { tool, subject: subject.transpose().map_err(|_| invalid())? })
    }

    pub fn holds(&self, names: &[&str], input: &Value) -> bool {
        let subject = ["command", "file_path", "path", "url"].iter().find_map(|key| input[key].as_str());
        self.tool.matches(names)
            && self.subject.as_ref().zip(subject).is_none_or(|(glob, text)| glob.is_match(text))
    }
}
