//! A tool call and its result under the names that hook scripts expect, and back again.

use tenon_common::paths::as_spelt;
use tenon_sdk::serde_json::{self, Map, Value, json};
use tenon_sdk::types::{Output, ToolCall};

use crate::files::Dialect;

/// Our name of an argument, then theirs.
type Renames = &'static [(&'static str, &'static str)];

const PATCH_TOOL: &str = "apply_patch";
const EDITOR: Renames = &[
    ("command", "editor_command"),
    ("path", "file_path"),
    ("file_text", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
    ("insert_text", "new_string"),
];

pub struct Presented {
    /// The first is the one that a hook is told. A matcher may name any.
    pub names: Vec<String>,
    pub input: Value,
    renames: Renames,
}

fn in_claude_code(tool: &str, arguments: &Value) -> (&'static [&'static str], Renames) {
    match (tool, arguments["command"].as_str()) {
        ("bash", _) => (&["Bash"], &[("timeoutMs", "timeout")]),
        // Or a terminal would be a way round every guard on commands.
        ("terminal_send", _) => (&["Bash"], &[("text", "command")]),
        ("read" | "read_image", _) => (&["Read"], &[]),
        ("write", _) => (&["Write"], &[]),
        ("edit", _) => (&["Edit"], &[]),
        ("str_replace_editor", Some("view")) => (&["Read"], EDITOR),
        ("str_replace_editor", Some("create")) => (&["Write"], EDITOR),
        ("str_replace_editor", _) => (&["Edit"], EDITOR),
        ("glob", _) => (&["Glob"], &[]),
        ("grep", _) => (&["Grep"], &[("include", "glob")]),
        ("web_fetch", _) => (&["WebFetch"], &[]),
        ("web_search", _) => (&["WebSearch"], &[]),
        ("subagent" | "subagent_fork", _) => (&["Agent", "Task"], &[]),
        ("todo_write", _) => (&["TodoWrite"], &[]),
        ("skill", _) => (&["Skill"], &[("name", "skill")]),
        ("ask_user_question", _) => (&["AskUserQuestion"], &[]),
        ("exit_plan_mode", _) => (&["ExitPlanMode"], &[]),
        _ => (&[], &[]),
    }
}

impl Presented {
    /// Relative paths start at `directory`.
    pub fn new(call: &ToolCall, dialect: Dialect, directory: &str) -> Self {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let (aliases, renames) = in_claude_code(&call.name, &arguments);
        let mut input = Map::new();
        let (renamed, kept): (Vec<_>, Vec<_>) = (arguments.as_object().into_iter().flatten())
            .map(|(name, value)| (renames.iter().find(|(ours, _)| ours == name), name, value))
            .partition(|(rename, ..)| rename.is_some());
        // The renamed come last, so that an argument which the tool ignores cannot stand in for one.
        for (rename, name, value) in kept.into_iter().chain(renamed) {
            input.insert(rename.map_or(name.as_str(), |(_, theirs)| theirs).to_owned(), value.clone());
        }
        let mut input = Value::Object(input);
        if let Some(path) = input["file_path"].as_str().filter(|_| !aliases.is_empty()) {
            input["file_path"] = as_spelt(directory, path).into();
        }
        let mut names: Vec<_> =
            aliases.iter().map(|name| name.to_string()).chain([call.name.clone()]).collect();
        if dialect == Dialect::Codex && matches!(aliases, ["Write" | "Edit"]) {
            input["command"] = patch(aliases == ["Write"], &input).into();
            names = [PATCH_TOOL, "Edit", "Write", &call.name].map(String::from).into();
        }
        Self { names, input, renames }
    }

    /// Lays a hook's `updatedInput` over the call. What it does not mention stays as it was.
    pub fn update(&self, call: &mut ToolCall, updated: &Map<String, Value>) -> Result<(), String> {
        let mut arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        for (name, value) in updated.iter().filter(|(name, value)| self.input[name] != **value) {
            if self.names[0] == PATCH_TOOL && name == "command" {
                return Err("it rewrote the patch, which Tenon cannot apply".to_owned());
            }
            let mut ours = self.renames.iter().filter(|(_, theirs)| theirs == name).map(|(ours, _)| *ours);
            let used = ours.clone().find(|ours| !arguments[ours].is_null());
            arguments[used.or(ours.next()).unwrap_or(name)] = value.clone();
        }
        call.arguments = arguments.to_string();
        Ok(())
    }

    pub fn response(&self, output: &Output, dialect: Dialect) -> Value {
        let text = output.to_text();
        match (dialect, self.names[0].as_str()) {
            (Dialect::Codex, _) => text.into(),
            (_, "Bash") => {
                let (stdout, stderr) = text.split_once("[stderr]\n").unwrap_or((&text, ""));
                json!({ "stdout": stdout, "stderr": stderr, "interrupted": false, "isImage": false })
            }
            (_, "Write" | "Edit") => {
                json!({ "filePath": self.input["file_path"], "success": true, "output": text })
            }
            _ => json!({ "output": text }),
        }
    }
}

fn patch(is_whole_file: bool, input: &Value) -> String {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    let marked = |mark: &str, key| text(key).lines().flat_map(|line| [mark, line, "\n"]).collect::<String>();
    let change = match is_whole_file {
        true => format!("Add File: {}\n{}", text("file_path"), marked("+", "content")),
        false => format!(
            "Update File: {}\n@@\n{}{}",
            text("file_path"),
            marked("-", "old_string"),
            marked("+", "new_string")
        ),
    };
    format!("*** Begin Patch\n*** {change}*** End Patch\n")
}
