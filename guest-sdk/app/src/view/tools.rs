//! What a call to each of Tenon's own tools looks like. Any other tool is shown by its name and arguments.

use serde_json::Value;

use super::call::Folders;
use super::{Diff, Kind, Location};
use crate::glimpse;

pub const WIDTH: usize = 160;

/// The arguments that best say what a call to an unknown tool is about.
const SUBJECTS: [&str; 10] =
    ["command", "pattern", "query", "url", "file_path", "path", "name", "title", "description", "topic"];

pub struct Look {
    pub kind: Kind,
    pub verb: String,
    pub subject: String,
    /// Its language, then its text.
    pub body: Option<(String, String)>,
    pub locations: Vec<Location>,
    pub diff: Option<Diff>,
}

pub fn look(tool: &str, input: &Value, folders: Folders) -> Look {
    let argument = |name: &str| input[name].as_str().unwrap_or_default();
    let file = input["file_path"].as_str().or(input["path"].as_str());
    let on_file = |kind, verb, line| Look {
        locations: Vec::from_iter(file.map(|path| Location { path: folders.absolute(path), line })),
        ..Look::new(kind, verb, &file.map(|path| folders.short(path)).unwrap_or_default())
    };
    let change = |verb, before: Option<&str>, after: &str, line| Look {
        diff: file
            .map(|path| Diff::new(folders.absolute(path), before.map(String::from), after.into(), line)),
        ..on_file(Kind::Edit, verb, None)
    };
    let search = |verb| {
        let place = file.map(|path| format!(" in {}", folders.short(path))).unwrap_or_default();
        Look::new(Kind::Search, verb, &format!("{}{place}", argument("pattern")))
    };
    let other = |verb, name| Look::new(Kind::Other, verb, argument(name));
    match (tool, argument("command")) {
        ("read" | "read_image", _) => on_file(Kind::Read, "Read", input["offset"].as_u64()),
        ("write", _) => change("Write", None, argument("content"), Some(1)),
        ("edit", _) => change("Edit", Some(argument("old_string")), argument("new_string"), None),
        ("str_replace_editor", "view") => on_file(Kind::Read, "Read", input["view_range"][0].as_u64()),
        ("str_replace_editor", "create") => change("Write", None, argument("file_text"), Some(1)),
        ("str_replace_editor", "insert") => change("Edit", Some(""), argument("new_str"), None),
        ("str_replace_editor", _) => change("Edit", Some(argument("old_str")), argument("new_str"), None),
        ("glob", _) => search("Find"),
        ("grep", _) => search("Search"),
        ("bash", command) => Look::new(Kind::Execute, "Run", command).with("bash", command),
        ("run_code", _) => {
            Look::new(Kind::Execute, "Run code", argument("description")).with("typescript", argument("code"))
        }
        ("workflow", _) => {
            Look::new(Kind::Execute, "Run workflow", input["meta"]["name"].as_str().unwrap_or_default())
                .with("javascript", argument("script"))
        }
        ("job_output", _) => other("Check job", "job_id"),
        ("job_kill", _) => other("Stop job", "job_id"),
        ("job_list", _) => other("List jobs", ""),
        ("terminal_open", _) => Look::new(Kind::Execute, "Open terminal", argument("name")),
        ("terminal_send", _) => {
            Look::new(Kind::Execute, "Type", argument("text")).with("bash", argument("text"))
        }
        ("terminal_read", _) => other("Read terminal", "sessionId"),
        ("terminal_signal", _) => other("Signal terminal", "signal"),
        ("terminal_close", _) => other("Close terminal", "sessionId"),
        ("terminal_list", _) => other("List terminals", ""),
        ("schedule_create", _) => other("Schedule", "title").with("markdown", argument("prompt")),
        ("schedule_update", _) => other("Change schedule", "id"),
        ("schedule_delete", _) => other("Delete schedule", "id"),
        ("schedule_list", _) => other("List schedules", ""),
        ("lsp", _) => {
            let look = on_file(Kind::Search, "Look up", input["line"].as_u64());
            let what = format!("{} {}", argument("operation"), argument("symbol"));
            Look { subject: glimpse(&format!("{} in {}", what.trim_end(), look.subject), WIDTH), ..look }
        }
        ("working_directory", _) => other("Working folder", "cd"),
        ("web_fetch", _) => Look::new(Kind::Fetch, "Fetch", argument("url")),
        ("web_search", _) => Look::new(Kind::Fetch, "Search the web", &each(&input["queries"], "")),
        ("todo_write", _) => Look::new(Kind::Think, "Update todos", ""),
        ("exit_plan_mode", _) => {
            Look::new(Kind::SwitchMode, "Propose a plan", "").with("markdown", argument("plan"))
        }
        ("ask_user_question", _) => Look::new(Kind::Other, "Ask", &each(&input["questions"], "question")),
        ("present", _) => Look {
            locations: super::items(&input["files"])
                .filter_map(|file| {
                    Some(Location { path: folders.absolute(file["path"].as_str()?), line: None })
                })
                .collect(),
            ..Look::new(Kind::Other, "Present", &each(&input["files"], "path"))
        },
        ("skill", _) => Look::new(Kind::Read, "Use skill", argument("name")),
        ("subagent" | "subagent_fork", _) => {
            other("Delegate", "description").with("markdown", argument("prompt"))
        }
        ("ralph", _) => other("Work in rounds", "objective").with("markdown", argument("objective")),
        ("send_message", _) => other("Message", "agent_id").with("markdown", argument("message")),
        ("interrupt_agent", _) => other("Interrupt", "agent_id"),
        ("list_agents", _) => other("List agents", ""),
        ("create_goal", _) => Look::new(Kind::Think, "Set goal", argument("objective")),
        ("update_goal", _) => Look::new(Kind::Think, "Update goal", argument("action")),
        ("get_goal", _) => Look::new(Kind::Think, "Check goal", ""),
        ("plugin_mount", _) => other("Mount plugin", "name").with(argument("language"), argument("source")),
        _ => unknown(tool, input),
    }
}

fn unknown(tool: &str, input: &Value) -> Look {
    let name = tool.strip_prefix("mcp__").map_or(tool.into(), |rest| rest.replacen("__", ": ", 1));
    let subject = match SUBJECTS.iter().find_map(|name| input[name].as_str()) {
        Some(subject) => subject.into(),
        None if input.as_object().is_some_and(|fields| fields.is_empty()) => String::new(),
        None => input.to_string(),
    };
    Look::new(Kind::Other, &name, &subject)
}

/// The strings of a list, or that field of each of its objects.
fn each(list: &Value, field: &str) -> String {
    let texts = super::items(list).filter_map(|item| item.as_str().or(item[field].as_str()));
    texts.collect::<Vec<_>>().join("; ")
}

impl Look {
    fn new(kind: Kind, verb: &str, subject: &str) -> Self {
        let (verb, subject) = (glimpse(verb, WIDTH), glimpse(subject, WIDTH));
        Self { kind, verb, subject, body: None, locations: Vec::new(), diff: None }
    }

    /// A body that the subject already shows whole is left out.
    fn with(self, language: &str, body: &str) -> Self {
        let adds = !body.trim().is_empty() && body.trim() != self.subject;
        Self { body: adds.then(|| (language.into(), body.into())), ..self }
    }
}
