//! Reads hook files. A mistake that may cost a guard stops the agent; any other costs only its own part.

use std::path::Path;

use serde::Deserialize;
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::settings::{Content, File};

use crate::event::{Event, NEVER_FIRED};
use crate::filter::{Condition, Matcher};

const DEFAULT_TIMEOUT_S: f64 = 600.0;
const MAX_HOOKS: usize = 256;
const MAX_PROBLEMS: usize = 20;
/// In edits. A name further from a guard's may be an event that the other program has gained since.
const MAX_MISSPELLING: usize = 3;
const GROUP: &str = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "…"}]}"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    ClaudeCode,
    Codex,
}

/// A file, or a place in one.
#[derive(Clone)]
pub struct Origin {
    /// The file's name, and any place after a `#`.
    pub id: String,
    /// The folder whose file it is, unless it is the user's.
    pub project: Option<String>,
}

pub struct Hook {
    pub origin: Origin,
    pub event: Event,
    pub dialect: Dialect,
    pub written_matcher: String,
    pub matcher: Matcher,
    pub condition: Option<Condition>,
    pub command: String,
    /// With these, `command` is a program and no shell reads it.
    pub arguments: Option<Vec<String>>,
    pub timeout_ms: u64,
    pub is_async: bool,
    /// It is a guard of a type that cannot run here, so it refuses all that it matches, with these words.
    pub refusal: Option<String>,
}

#[derive(Deserialize)]
struct Handler {
    command: Option<String>,
    args: Option<Vec<String>>,
    #[serde(alias = "timeoutsec")]
    timeout: Option<f64>,
    #[serde(default, rename = "async")]
    is_async: bool,
    #[serde(rename = "if")]
    condition: Option<String>,
}

#[derive(Default)]
pub struct Hooks {
    pub all: Vec<Hook>,
    /// What may be a guard and cannot be read, with the cause and the fix.
    pub faults: Vec<(Origin, String)>,
    /// For the person, when a session starts.
    pub problems: Vec<String>,
    /// What `/hooks` says besides.
    pub remarks: Vec<String>,
    /// The ids and types that the person has chosen to do without.
    skipped: Vec<String>,
}

impl Origin {
    fn new(file: &File, at: &str) -> Self {
        let id = if at.is_empty() { file.name.clone() } else { format!("{}#{at}", file.name) };
        let is_users = file.name.starts_with(['~', '$', '/']);
        let project = file.path.strip_suffix(&format!("/{}", file.name)).filter(|_| !is_users);
        Self { id, project: project.map(String::from) }
    }

    pub fn applies_in(&self, workspace: &str) -> bool {
        self.project.as_ref().is_none_or(|folder| Path::new(workspace).starts_with(folder))
    }
}

impl Hooks {
    pub fn read(files: &[File], skipped: Vec<String>) -> Self {
        let (mut hooks, mut switched_off_by) = (Self { skipped, ..Self::default() }, None);
        for file in files {
            if hooks.skips(&file.name) {
                continue;
            }
            let root = match &file.content {
                Content::Text(text) => serde_json::from_str(text).map_err(|error| error.to_string()),
                Content::Unreadable(why) => Err(why.clone()),
                Content::Untrusted => {
                    hooks.remarks.push(format!("{} is not trusted; run `tenon trust`.", file.name));
                    continue;
                }
                Content::Missing | Content::Folder => continue,
            };
            match root.map(in_lower_case) {
                Ok(root) => {
                    if let Some(is_off) = root["disableallhooks"].as_bool() {
                        switched_off_by = is_off.then(|| Origin::new(file, ""));
                    }
                    hooks.add_file(file, &root);
                }
                Err(why) => hooks.reject(file, "", true, &format!("{why}; correct the file")),
            }
        }
        if let Some(switch) = switched_off_by {
            // A project may switch off its own hooks, but not the user's guards.
            let stays =
                |it: &Origin| !it.id.contains(".claude/") || switch.project.is_some() && it.project.is_none();
            hooks.all.retain(|hook| stays(&hook.origin));
            hooks.faults.retain(|(origin, _)| stays(origin));
            hooks.remarks.push(format!("{} sets disableAllHooks.", switch.id));
        }
        hooks.problems.truncate(MAX_PROBLEMS);
        hooks
    }

    /// Why nothing may run in this workspace.
    pub fn faults_in(&self, workspace: &str) -> Vec<&str> {
        let faults = self.faults.iter().filter(|(origin, _)| origin.applies_in(workspace));
        faults.map(|(_, text)| text.as_str()).take(MAX_PROBLEMS).collect()
    }

    fn add_file(&mut self, file: &File, root: &Value) {
        let is_astray = |(name, value): (&String, &Value)| {
            name != "hooks" && (value.is_array() || value.is_object()) && !is_empty(value)
        };
        let has_strays = root.as_object().is_some_and(|members| members.iter().any(is_astray));
        if has_strays || !(root["hooks"].is_object() || is_empty(&root["hooks"])) {
            let why = format!(r#"it needs the shape {{"hooks": {{"PreToolUse": [{GROUP}]}}}}"#);
            return self.reject(file, "", true, &why);
        }
        // Codex keeps its own record of trust under `state`.
        for (name, groups) in root["hooks"].as_object().into_iter().flatten().filter(|it| it.0 != "state") {
            let (at, plain) = (format!("hooks.{name}"), name.replace(['_', '-', ' '], "").to_lowercase());
            let is_named = |known: &str| known.eq_ignore_ascii_case(&plain);
            match (Event::ALL.into_iter().find(|event| is_named(event.name())), groups.as_array()) {
                _ if is_empty(groups) || self.skips(&Origin::new(file, &at).id) => {}
                (Some(event), Some(groups)) => {
                    for (index, group) in groups.iter().enumerate() {
                        self.add_group(file, &format!("{at}[{index}]"), event, group);
                    }
                }
                (Some(event), None) => {
                    self.reject(file, &at, event.guards(), &format!("it is not a list; write [{GROUP}]"));
                }
                (None, _) if NEVER_FIRED.into_iter().any(is_named) => {
                    self.remarks
                        .push(format!("{} has hooks for {name}, which Tenon never fires.", file.name));
                }
                (None, _) => {
                    let known = Event::ALL.map(Event::name).join(", ");
                    let why = format!("there is no such event; use one of {known}");
                    self.reject(file, &at, is_tenons(file) || resembles_a_guard(&plain), &why);
                }
            }
        }
    }

    fn add_group(&mut self, file: &File, at: &str, event: Event, group: &Value) {
        if self.skips(&Origin::new(file, at).id) {
            return;
        }
        let group = in_lower_case(group.clone());
        let matcher = if group["matcher"].is_null() { Some("") } else { group["matcher"].as_str() };
        let (Some(matcher), Some(handlers)) = (matcher, group["hooks"].as_array()) else {
            return self.reject(file, at, event.guards(), &format!("it needs the shape {GROUP}"));
        };
        for (index, handler) in handlers.iter().enumerate() {
            let (at, handler) = (format!("{at}.hooks[{index}]"), in_lower_case(handler.clone()));
            let kind = handler["type"].as_str().unwrap_or("command").trim().to_lowercase();
            if self.skips(&Origin::new(file, &at).id) || self.skips(&kind) {
                continue;
            }
            let guards = event.guards() && handler["async"] != true;
            let foreign = (kind != "command")
                .then(|| format!("its type is {kind:?}, and Tenon runs only hooks of the type \"command\""));
            let read = match foreign {
                _ if self.all.len() >= MAX_HOOKS => {
                    Err(format!("there are {MAX_HOOKS} hooks already; remove some"))
                }
                Some(why) if !guards => Err(why),
                foreign => {
                    let refusal = foreign.map(|why| complaint(file, &at, &why, &kind));
                    hook(file, &at, event, matcher, &handler, refusal)
                }
            };
            match read {
                Ok(hook) => self.all.push(hook),
                Err(why) => self.reject(file, &at, guards, &why),
            }
        }
    }

    fn skips(&self, name: &str) -> bool {
        self.skipped.iter().any(|skipped| skipped == name)
    }

    fn reject(&mut self, file: &File, at: &str, may_guard: bool, why: &str) {
        if may_guard {
            let origin = Origin::new(file, at);
            let text = complaint(file, at, why, &origin.id);
            self.faults.push((origin, text));
        } else {
            self.problems.push(format!("{at} in {} is skipped: {why}", file.path));
        }
    }
}

/// `name` is what the row's `skip` would take.
fn complaint(file: &File, at: &str, why: &str, name: &str) -> String {
    let place = if at.is_empty() { file.path.clone() } else { format!("{at} in {}", file.path) };
    let patch = format!("- {{ id: hooks, config: {{ skip: [{}] }} }}", json!(name));
    format!("{place}: {why}\n  or, to go on without it, add to a patch: {patch}")
}

fn hook(
    file: &File,
    at: &str,
    event: Event,
    matcher: &str,
    handler: &Value,
    refusal: Option<String>,
) -> Result<Hook, String> {
    let invalid = |why| format!(r#"{why}; write {{"type": "command", "command": "…", "timeout": 30}}"#);
    let Handler { command, args, timeout, is_async, condition } =
        Handler::deserialize(handler).map_err(|error| invalid(error.to_string()))?;
    let command = command.filter(|command| !command.trim().is_empty());
    if command.is_none() && refusal.is_none() {
        return Err(invalid("it has no `command`".into()));
    }
    Ok(Hook {
        origin: Origin::new(file, at),
        event,
        dialect: if file.name.contains(".codex/") { Dialect::Codex } else { Dialect::ClaudeCode },
        written_matcher: matcher.to_owned(),
        matcher: Matcher::new(matcher)?,
        condition: condition.as_deref().map(Condition::new).transpose()?,
        command: command.unwrap_or_default().replace("\r\n", "\n"),
        arguments: args,
        timeout_ms: (timeout.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_TIMEOUT_S) * 1000.0) as u64,
        is_async,
        refusal,
    })
}

/// The names of an object's own members.
fn in_lower_case(value: Value) -> Value {
    let Value::Object(members) = value else { return value };
    members.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect()
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == json!([]) || *value == json!({})
}

fn is_tenons(file: &File) -> bool {
    !file.name.contains(".claude/") && !file.name.contains(".codex/")
}

fn resembles_a_guard(name: &str) -> bool {
    let distance = |event: &Event| strsim::osa_distance(name, &event.name().to_lowercase());
    let nearest = Event::ALL.into_iter().min_by_key(distance);
    nearest.is_some_and(|event| event.guards() && distance(&event) <= MAX_MISSPELLING)
        || name.starts_with("pretool")
}
