//! Reads hook files. A mistake costs only the part that it is in.

use serde::Deserialize;
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::settings::{Content, File};

use crate::event::{Event, NEVER_FIRED};
use crate::filter::{Condition, Matcher};

const DEFAULT_TIMEOUT_S: f64 = 600.0;
const MAX_HOOKS: usize = 256;
const MAX_PROBLEMS: usize = 20;
const GROUP: &str = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "…"}]}"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    ClaudeCode,
    Codex,
}

pub struct Hook {
    /// Its file's name and its place there.
    pub id: String,
    pub event: Event,
    pub dialect: Dialect,
    /// The folder whose file it is, unless it is the user's.
    pub project: Option<String>,
    pub written_matcher: String,
    pub matcher: Matcher,
    pub condition: Option<Condition>,
    pub command: String,
    /// With these, `command` is a program and no shell reads it.
    pub arguments: Option<Vec<String>>,
    pub timeout_ms: u64,
    pub is_async: bool,
}

#[derive(Deserialize)]
struct Handler {
    command: String,
    args: Option<Vec<String>>,
    #[serde(alias = "timeoutSec")]
    timeout: Option<f64>,
    #[serde(default, rename = "async")]
    is_async: bool,
    #[serde(rename = "if")]
    condition: Option<String>,
}

#[derive(Default)]
pub struct Hooks {
    pub all: Vec<Hook>,
    /// For the person, when a session starts.
    pub problems: Vec<String>,
    /// What `/hooks` says besides.
    pub remarks: Vec<String>,
}

impl Hooks {
    pub fn read(files: &[File]) -> Self {
        let (mut hooks, mut switched_off_by) = (Self::default(), None);
        for file in files {
            let root = match &file.content {
                Content::Text(text) if text.trim().is_empty() => continue,
                Content::Text(text) => {
                    serde_json::from_str::<Value>(text).map_err(|error| format!("it is not JSON: {error}"))
                }
                Content::Unreadable(why) => Err(why.clone()),
                Content::Untrusted => {
                    hooks.remarks.push(format!("{} is not trusted; run `tenon trust`.", file.name));
                    continue;
                }
                Content::Missing | Content::Folder => continue,
            };
            match root {
                Ok(root)
                    if root.is_array() || Event::ALL.iter().any(|event| root.get(event.name()).is_some()) =>
                {
                    let shape = format!(r#"{{"hooks": {{"PreToolUse": [{GROUP}]}}}}"#);
                    hooks.problems.push(format!("no hook of {} runs: it needs the shape {shape}", file.path));
                }
                Ok(root) => {
                    if let Some(is_off) = root["disableAllHooks"].as_bool() {
                        switched_off_by = is_off.then_some(file);
                    }
                    hooks.add_file(file, &root["hooks"]);
                }
                Err(why) => {
                    hooks.problems.push(format!("no hook of {} runs: {why}. Correct the file", file.path))
                }
            }
        }
        if let Some(file) = switched_off_by {
            // A project may switch off its own hooks, but not the user's guards.
            let is_spared = |hook: &Hook| project_of(file).is_some() && hook.project.is_none();
            hooks.all.retain(|hook| !hook.id.contains(".claude/") || is_spared(hook));
            hooks.remarks.push(format!("{} sets disableAllHooks.", file.name));
        }
        hooks.problems.truncate(MAX_PROBLEMS);
        hooks
    }

    fn add_file(&mut self, file: &File, events: &Value) {
        let Some(events) = events.as_object() else {
            let why = format!(r#"it is not an object; write {{"PreToolUse": [{GROUP}]}}"#);
            return if !events.is_null() {
                self.skip(file, "hooks", &why)
            };
        };
        // Codex keeps its own record of trust under `state`.
        for (name, groups) in events.iter().filter(|(name, _)| *name != "state") {
            let at = format!("hooks.{name}");
            let is_named = |known: &str| known.eq_ignore_ascii_case(&name.replace('_', ""));
            match (Event::ALL.into_iter().find(|event| is_named(event.name())), groups.as_array()) {
                (Some(event), Some(groups)) => {
                    for (index, group) in groups.iter().enumerate() {
                        self.add_group(file, &format!("{at}[{index}]"), event, group);
                    }
                }
                (Some(_), None) => self.skip(file, &at, &format!("it is not a list; write [{GROUP}]")),
                (None, _) if NEVER_FIRED.into_iter().any(is_named) => {
                    self.remarks
                        .push(format!("{} has hooks for {name}, which Tenon never fires.", file.name));
                }
                (None, _) => {
                    let known = Event::ALL.map(Event::name).join(", ");
                    self.skip(file, &at, &format!("there is no such event; use one of {known}"));
                }
            }
        }
    }

    fn add_group(&mut self, file: &File, at: &str, event: Event, group: &Value) {
        let matcher = if group["matcher"].is_null() { Some("") } else { group["matcher"].as_str() };
        let (Some(matcher), Some(handlers)) = (matcher, group["hooks"].as_array()) else {
            return self.skip(file, at, &format!("it needs the shape {GROUP}"));
        };
        for (index, handler) in handlers.iter().enumerate() {
            let at = format!("{at}.hooks[{index}]");
            if self.all.len() >= MAX_HOOKS {
                return self.skip(file, &at, &format!("there are {MAX_HOOKS} hooks already; remove some"));
            }
            match hook(file, &at, event, matcher, handler) {
                Ok(hook) => self.all.push(hook),
                Err(why) => self.skip(file, &at, &why),
            }
        }
    }

    fn skip(&mut self, file: &File, at: &str, why: &str) {
        self.problems.push(format!("{at} in {} is skipped: {why}", file.path));
    }
}

fn hook(file: &File, at: &str, event: Event, matcher: &str, handler: &Value) -> Result<Hook, String> {
    if let Some(kind) = handler["type"].as_str().filter(|kind| !kind.eq_ignore_ascii_case("command")) {
        return Err(format!("its type is {kind:?}, and Tenon runs only hooks of the type \"command\""));
    }
    let Handler { command, args, timeout, is_async, condition } = Handler::deserialize(handler)
        .map_err(|error| format!(r#"{error}; write {{"type": "command", "command": "…", "timeout": 30}}"#))?;
    Ok(Hook {
        id: format!("{}#{at}", file.name),
        event,
        dialect: if file.name.contains(".codex/") { Dialect::Codex } else { Dialect::ClaudeCode },
        project: project_of(file),
        written_matcher: matcher.to_owned(),
        matcher: Matcher::new(matcher)?,
        condition: condition.as_deref().map(Condition::new).transpose()?,
        command: command.replace("\r\n", "\n"),
        arguments: args,
        timeout_ms: (timeout.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_TIMEOUT_S) * 1000.0) as u64,
        is_async,
    })
}

fn project_of(file: &File) -> Option<String> {
    let is_users = file.name.starts_with(['~', '$', '/']);
    file.path.strip_suffix(&format!("/{}", file.name)).filter(|_| !is_users).map(String::from)
}
