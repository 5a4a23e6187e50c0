//! A server's entry in `.lsp.json`, the format of Claude Code's plugins. Other keys are ignored.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_sdk::settings::{self, Content};
use tenon_sdk::warn;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with `command` and `extensionToLanguage`")]
pub struct Entry {
    #[serde(skip)]
    pub name: String,
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Such as `".py": "python"`.
    pub extension_to_language: BTreeMap<String, String>,
    #[serde(default)]
    pub initialization_options: Value,
    #[serde(default)]
    pub settings: Value,
}

impl Entry {
    pub fn language_of(&self, path: &str) -> Option<&str> {
        let path = path.to_lowercase();
        let fits = |extension: &String| {
            path.ends_with(&format!(".{}", extension.trim_start_matches('.').to_lowercase()))
        };
        let fitting = self.extension_to_language.iter().filter(|(extension, _)| fits(extension));
        fitting.max_by_key(|(extension, _)| extension.len()).map(|(_, language)| language.as_str())
    }
}

/// The first entry of a name wins, so that a project cannot take over what the user gave a server.
pub fn read_all(of_row: &Map<String, Value>) -> Vec<Rc<Entry>> {
    let mut sources = vec![("the row's `config`".to_owned(), of_row.clone())];
    for file in settings::read() {
        match file.content {
            Content::Text(text) => sources.extend(servers_in(&text).map(|servers| (file.path, servers))),
            Content::Unreadable(why) => warn!("{} is ignored, as {why}", file.path),
            Content::Missing | Content::Folder | Content::Untrusted => {}
        }
    }
    let (mut names, mut entries) = (vec!["$schema".to_owned()], Vec::new());
    for (source, servers) in sources {
        for (name, value) in servers {
            if !names.contains(&name) && value["disabled"] != true {
                match Entry::deserialize(value) {
                    Ok(entry) if entry.extension_to_language.is_empty() => {
                        warn!(
                            "the language server {name:?} in {source} is ignored: `extensionToLanguage` is empty"
                        );
                    }
                    Ok(entry) => entries.push(Rc::new(Entry { name: name.clone(), ..entry })),
                    Err(error) => warn!("the language server {name:?} in {source} is ignored: {error}"),
                }
            }
            names.push(name);
        }
    }
    entries
}

fn servers_in(text: &str) -> Option<Map<String, Value>> {
    let mut root: Map<String, Value> = serde_json::from_str(text).ok()?;
    Some(if let Some(Value::Object(servers)) = root.remove("lspServers") { servers } else { root })
}
