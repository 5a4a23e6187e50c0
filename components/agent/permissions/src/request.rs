//! What a call asks for, in the terms that rules and questions use.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tenon_common::paths::as_spelt;
use tenon_sdk::consent::{self, Act, Wish};
use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, Result, Scope, places, text};

use crate::command;

pub const LEVEL_ARGUMENT: &str = "sandbox_permissions";
const PATH_ARGUMENTS: [&str; 3] = ["file_path", "path", "workdir"];

#[derive(PartialEq)]
pub struct Request {
    pub tool: String,
    /// Another tool that does the same, whose `deny` and `ask` rules this one must not get round.
    pub stands_for: Option<&'static str>,
    pub workspace: String,
    /// The level that the call has.
    held: Option<String>,
    /// The level that it asks for, if that is more.
    pub raise: Option<String>,
    pub reason: Option<String>,
    pub target: Target,
    /// Whatever looks like a command or a path, in any tool. Enough to stop a call, but not to allow
    /// one, since a tool ignores arguments that it does not have.
    pub command: Option<String>,
    pub paths: BTreeSet<String>,
}

/// What the call acts on, where the tool is known. Paths are resolved.
#[derive(PartialEq)]
pub enum Target {
    Command { text: String, directory: Option<String> },
    File { path: String, change: Option<String> },
    Origin { origin: String, url: String, referrer: Option<String> },
    Other { arguments: String },
}

impl Request {
    pub fn of(scope: &Scope, call: &ToolCall) -> Result<Self> {
        let mut arguments: Map<String, Value> = serde_json::from_str(&call.arguments).map_err(|error| {
            Error::failed("INVALID_ARGS", format!("the arguments are not an object: {error}"))
        })?;
        let mut take = |name| Some(arguments.remove(name)?.as_str()?.to_owned());
        let (level, reason) = (take(LEVEL_ARGUMENT), take("justification"));
        let raise = match level {
            // It does not offer the argument, and a scope cannot be held to reading one file.
            _ if call.name == "read" => None,
            Some(level) if !consent::has_level(scope, &level)? => Some(level),
            _ => None,
        };

        let (workspace, start) = (scope.ceiling().workspace, places::directory(scope));
        // What a person allowed in one folder means something else in another.
        let moved_to = (start != workspace).then(|| consent::locate(scope, ".")).transpose()?;
        let text = |name: &str| arguments.get(name).and_then(Value::as_str);
        let locate = |name: &str| text(name).map(|path| consent::locate(scope, path)).transpose();
        let mut paths = BTreeSet::new();
        for name in PATH_ARGUMENTS {
            paths.extend(text(name).map(|path| as_spelt(&start, path)));
            paths.extend(locate(name)?);
        }
        let stands_for = match (call.name.as_str(), text("command")) {
            ("terminal_send", _) => Some("bash"),
            ("str_replace_editor", Some("view")) => Some("read"),
            ("str_replace_editor", Some("create")) => Some("write"),
            ("str_replace_editor", _) => Some("edit"),
            _ => None,
        };
        let command = text(if stands_for == Some("bash") { "text" } else { "command" }).map(String::from);
        let directory = as_spelt(&start, text("workdir").unwrap_or_default());
        let operands = command.iter().flat_map(|script| command::operands(script));
        paths.extend(operands.map(|word| as_spelt(&directory, &word)));
        let target = match (call.name.as_str(), &command, locate("file_path")?) {
            ("bash", Some(text), _) => {
                Target::Command { text: text.clone(), directory: locate("workdir")?.or(moved_to) }
            }
            ("read" | "write" | "edit", _, Some(path)) => {
                let shown = ["content", "old_string", "new_string"].into_iter();
                let shown = shown.filter_map(|name| Some(format!("{name}: {}", text(name)?)));
                Target::File { path, change: shown.reduce(|all, next| format!("{all} · {next}")) }
            }
            _ => {
                let folder = moved_to.map(|folder| format!(" in {folder}")).unwrap_or_default();
                Target::Other { arguments: format!("{}{folder}", Value::Object(arguments.clone())) }
            }
        };
        let (held, reason) = (consent::level_of(scope), reason.filter(|reason| !reason.trim().is_empty()));
        Ok(Self {
            tool: call.name.clone(),
            stands_for,
            workspace,
            held,
            raise,
            reason,
            target,
            command,
            paths,
        })
    }

    pub fn subject(&self) -> String {
        match &self.target {
            Target::Command { text, directory: Some(directory) } => {
                format!("cd '{}'\n{text}", directory.replace('\'', r"'\''"))
            }
            Target::Command { text, .. } | Target::File { path: text, .. } => text.clone(),
            Target::Origin { url, .. } => url.clone(),
            Target::Other { arguments } => arguments.clone(),
        }
    }

    /// All that a remembered answer is bound to.
    pub fn description(&self) -> String {
        if let Target::Origin { origin, .. } = &self.target {
            return format!("{} to {origin}", self.tool);
        }
        let held = self.held.as_deref().unwrap_or("narrowed permissions");
        let raise = self.raise.as_ref().map(|level| format!(", raised to {level}")).unwrap_or_default();
        format!("{} under {held}{raise}: {}", self.tool, self.subject())
    }

    pub fn wish(&self) -> Wish {
        let (action, detail) = match &self.target {
            Target::Origin { origin, referrer, .. } => (
                format!("`{}` to reach {}, starting with", self.tool, text::one_line(origin, 100)),
                referrer.as_ref().map(|referrer| format!("a redirect from {referrer}")),
            ),
            Target::File { change, .. } => (format!("this call of `{}`", self.tool), change.clone()),
            _ => (format!("this call of `{}`", self.tool), None),
        };
        Wish::Act(Act {
            level: self.raise.clone(),
            action,
            subject: self.subject(),
            detail,
            reason: self.reason.clone(),
        })
    }
}
