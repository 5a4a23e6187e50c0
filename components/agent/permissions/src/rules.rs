//! The rules in the row's configuration.

use std::fmt::{self, Display};
use std::path::Path;

use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use serde_json::Value;
use tenon_sdk::{Error, Result, Scope, consent};

use crate::command::{self, Words};
use crate::origins::{self, OriginRules};
use crate::request::{Request, Target};

/// Leaving the sandbox has to be spelt out.
const DEFAULT_LEVEL: &str = "workspace-write";

/// Each rule is read apart, so that an error can name it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    allow: Vec<Value>,
    ask: Vec<Value>,
    deny: Vec<Value>,
}

pub struct Rules {
    allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub origins: OriginRules,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule such as `{ tool: bash, command: git push }`")]
struct Fields {
    tool: Option<String>,
    command: Option<String>,
    path: Option<String>,
    permission: Option<String>,
}

pub struct Rule {
    name: String,
    tool: Option<String>,
    command: Option<Words>,
    path: Option<PathPattern>,
    /// The most that an `allow` rule gives.
    level: String,
}

impl Rules {
    pub fn new(config: Config) -> Result<Self> {
        let read = |list: &str, rules: Vec<Value>| {
            let rules = rules.into_iter().zip(1..).filter(|(rule, _)| !origins::is_origin_rule(rule));
            let rules = rules.map(|(rule, number)| {
                let name = format!("{list} rule {number}, {rule}");
                Rule::new(name.clone(), rule, list == "allow")
                    .map_err(|why| Error::failed("INVALID_CONFIG", format!("{name}: {why}")))
            });
            rules.collect::<Result<_>>()
        };
        Ok(Self {
            origins: OriginRules::new(&config.allow, &config.ask, &config.deny)?,
            allow: read("allow", config.allow)?,
            ask: read("ask", config.ask)?,
            deny: read("deny", config.deny)?,
        })
    }

    /// Whether the `allow` rules cover all of the call. Each part of a compound command needs one.
    pub fn cover(&self, request: &Request) -> bool {
        let rules: Vec<_> = self.allow.iter().filter(|rule| rule.reaches(request)).collect();
        if rules.iter().any(|rule| rule.command.is_none() && rule.path.is_none()) {
            return true;
        }
        match &request.target {
            Target::Command { text, directory } => {
                let starts = || rules.iter().filter_map(|rule| rule.command.as_ref());
                let is_allowed = |words: &Words| starts().any(|start| words.starts_with(start));
                directory.as_ref().is_none_or(|path| Path::new(path).starts_with(&request.workspace))
                    && command::certain(text).is_some_and(|commands| commands.iter().all(is_allowed))
            }
            // Links in the rule's own path are not followed, since the model may have made them.
            Target::File { path, .. } => (rules.iter().filter_map(|rule| rule.path.as_ref()))
                .any(|pattern| pattern.covers(&pattern.root_in(&request.workspace), path)),
            Target::Origin { .. } | Target::Other { .. } => false,
        }
    }
}

impl Rule {
    fn new(name: String, rule: Value, allows: bool) -> Result<Self, String> {
        let Fields { tool, command, path, permission } =
            serde_json::from_value(rule).map_err(|error| error.to_string())?;
        let is_name = |tool: &String| {
            !tool.is_empty() && tool.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let levels = consent::levels();
        match (&tool, &command, &path, &permission) {
            (None, None, None, _) => Err("give it a `tool`, a `command` or a `path`".into()),
            (_, Some(_), Some(_), _) => Err("give it a `command` or a `path`, not both".into()),
            (Some(tool), ..) if !is_name(tool) => Err("`tool` is one tool's name, such as bash".into()),
            (.., Some(_)) if !allows => Err("only an allow rule has a `permission`".into()),
            (.., Some(level)) if !levels.contains(level) => {
                Err(format!("`permission` is one of: {}", levels.join(", ")))
            }
            _ => Ok(Self {
                name,
                tool,
                command: command.map(|text| command_pattern(&text, allows)).transpose()?,
                path: path.map(|text| PathPattern::new(&text)).transpose()?,
                level: permission.unwrap_or_else(|| DEFAULT_LEVEL.into()),
            }),
        }
    }

    /// For `deny` and `ask`: whether the call might be what the rule describes.
    pub fn catches(&self, scope: &Scope, request: &Request) -> bool {
        let runs =
            |pattern: &Words| request.command.as_ref().is_some_and(|text| command::may_run(text, pattern));
        let touches = |pattern: &PathPattern| {
            let spelt = pattern.root_in(&request.workspace);
            let mut roots = [consent::locate(scope, &spelt).ok(), Some(spelt)].into_iter().flatten();
            roots.any(|root| request.paths.iter().any(|path| pattern.covers(&root, path)))
        };
        (self.names(&request.tool) || request.stands_for.is_some_and(|tool| self.names(tool)))
            && self.command.as_ref().is_none_or(runs)
            && self.path.as_ref().is_none_or(touches)
    }

    /// For `allow`: whether it is about the call's tool, and gives the level that the call asks for.
    fn reaches(&self, request: &Request) -> bool {
        let levels = consent::levels();
        let mut given = levels.iter().rev().skip_while(|level| **level != self.level);
        self.names(&request.tool) && given.any(|level| Some(level) == request.raise.as_ref())
    }

    fn names(&self, tool: &str) -> bool {
        self.tool.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(tool))
    }
}

impl Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

fn command_pattern(text: &str, allows: bool) -> Result<Words, &'static str> {
    // Text from a web page has no-break spaces, with which a rule would match nothing.
    match command::literal(&text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ")) {
        None => Err(
            "`command` is the first words of one command, with no wildcards or operators, such as git push",
        ),
        Some(words) if allows && command::is_indirect(&words) => {
            Err("this would allow any command; name the program that it is to run")
        }
        Some(words) => Ok(words),
    }
}

/// A glob, split where its wildcards start.
struct PathPattern {
    root: String,
    rest: Option<Pattern>,
}

impl PathPattern {
    fn new(text: &str) -> Result<Self, String> {
        if text.is_empty()
            || text.starts_with('~')
            || text.contains('{')
            || text.split('/').any(|part| part == "..")
        {
            return Err(
                "`path` is a glob with no `..`, braces or `~`; for your home, write ${env:HOME}".into()
            );
        }
        let anywhere = !text.trim_end_matches('/').contains('/') && !matches!(text, "." | "./" | "/");
        let names = text.split('/').filter(|part| !matches!(*part, "" | "."));
        let parts: Vec<_> = anywhere.then_some("**").into_iter().chain(names).collect();
        let (root, rest) =
            parts.split_at(parts.iter().take_while(|part| !part.contains(['*', '?', '['])).count());
        let rest = (!rest.is_empty()).then(|| Pattern::new(&rest.join("/"))).transpose();
        Ok(Self {
            root: format!("{}{}", if text.starts_with('/') { "/" } else { "" }, root.join("/")),
            rest: rest.map_err(|error| format!("`path` is not a glob: {}", error.msg))?,
        })
    }

    fn root_in(&self, workspace: &str) -> String {
        Path::new(workspace).join(&self.root).to_string_lossy().into_owned()
    }

    /// What matches a folder covers all that is in it.
    fn covers(&self, root: &str, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let Ok(inside) = Path::new(path).strip_prefix(root) else { return false };
        let folders = || inside.ancestors().filter(|part| *part == inside || !part.as_os_str().is_empty());
        self.rest.as_ref().is_none_or(|rest| folders().any(|part| rest.matches_path_with(part, options)))
    }
}
