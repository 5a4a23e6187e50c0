//! A server's entry in `.mcp.json`. Other programs keep keys of their own there, so those are ignored.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_sdk::settings::{self, Content};

pub const MAX_SERVERS: usize = 64;
/// Other programs set these to the project's folder.
const WORKSPACE_VARIABLES: [&str; 2] = ["workspaceFolder", "CLAUDE_PROJECT_DIR"];

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// Where it is written.
    pub source: String,
    pub is_disabled: bool,
    /// The error completes a sentence that names the server.
    pub setup: Result<Setup, String>,
}

#[derive(Clone)]
pub struct Setup {
    pub transport: Transport,
    pub call_ms: Option<u64>,
    /// The person says that none of its tools changes anything.
    pub is_read_only: bool,
}

#[derive(Clone)]
pub enum Transport {
    Stdio {
        program: String,
        arguments: Vec<String>,
        environment: Pairs,
        directory: Option<String>,
    },
    /// `is_sse` is the transport of 2024, with one stream for all answers.
    Http {
        url: String,
        headers: Pairs,
        is_sse: bool,
    },
}

pub type Pairs = Vec<(String, String)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with a `command` or a `url`")]
struct Written {
    #[serde(rename = "type", alias = "transport")]
    kind: Option<String>,
    command: Option<String>,
    args: Option<Vec<Value>>,
    env: Option<Map<String, Value>>,
    cwd: Option<String>,
    url: Option<String>,
    headers: Option<Map<String, Value>>,
    timeout: Option<u64>,
    read_only: Option<bool>,
}

/// What every session starts with.
#[derive(Clone, Default)]
pub struct Configured {
    pub entries: Vec<Entry>,
    /// Files that cannot be used.
    pub problems: Vec<String>,
    pub untrusted: Vec<String>,
}

impl Configured {
    /// The first entry of a name wins, so that a project cannot take over what the user gave a server.
    pub fn read(of_row: &Map<String, Value>) -> Self {
        let mut all = Self { entries: entries(of_row, "the row's `config`", &[]), ..Self::default() };
        for file in settings::read() {
            let parsed = match file.content {
                Content::Text(text) => parse_all(&text, &file.path, &file.unset),
                Content::Unreadable(why) => Err(why),
                Content::Untrusted => {
                    all.untrusted.push(file.path);
                    continue;
                }
                Content::Missing | Content::Folder => continue,
            };
            match parsed {
                Ok(entries) => all.entries.extend(entries),
                Err(why) => all.problems.push(format!("{} is ignored, as {why}", file.path)),
            }
        }
        all.entries.sort_by(|a, b| a.name.cmp(&b.name));
        all.entries.dedup_by(|later, first| later.name == first.name);
        all
    }
}

/// `unset` are the variables that were left as written.
pub fn parse_all(text: &str, source: &str, unset: &[String]) -> Result<Vec<Entry>, String> {
    let mut root: Map<String, Value> =
        serde_json::from_str(text).map_err(|error| format!("it is not a JSON object: {error}"))?;
    root.shift_remove("$schema");
    let servers = match list_key(&root) {
        Some(key) => {
            root[key].as_object().ok_or(format!("its `{key}` is not an object of servers by name"))?
        }
        None => &root,
    };
    if servers.len() > MAX_SERVERS {
        return Err(format!("it names over {MAX_SERVERS} servers; remove some"));
    }
    Ok(entries(servers, source, unset))
}

/// `None` if the servers stand at the top, as in a plugin of Claude Code's.
pub fn list_key(root: &Map<String, Value>) -> Option<&'static str> {
    ["mcpServers", "servers"].into_iter().find(|key| root.contains_key(*key))
}

fn entries(servers: &Map<String, Value>, source: &str, unset: &[String]) -> Vec<Entry> {
    let entry = |(name, value): (&String, &Value)| Entry {
        name: name.clone(),
        source: source.to_owned(),
        is_disabled: value["disabled"] == true || value["enabled"] == false,
        setup: setup(value, unset),
    };
    servers.iter().map(entry).collect()
}

fn setup(value: &Value, unset: &[String]) -> Result<Setup, String> {
    let text = value.to_string();
    let is_used = |name: &&String| ["", "env:"].iter().any(|it| text.contains(&format!("${{{it}{name}}}")));
    if let Some(name) = unset.iter().filter(is_used).find(|it| !WORKSPACE_VARIABLES.contains(&it.as_str())) {
        return Err(format!("needs the variable {name}; set it, or write ${{{name}:-default}}"));
    }
    let written =
        Written::deserialize(value).map_err(|error| format!("has a mistake in its entry: {error}"))?;
    let kind = written.kind.map(|kind| kind.to_lowercase().replace(['-', '_'], ""));
    let transport = match (kind.as_deref(), written.command, written.url) {
        (None | Some("stdio"), Some(program), _) => Transport::Stdio {
            program,
            arguments: written.args.iter().flatten().map(plain).collect(),
            environment: pairs(written.env),
            directory: written.cwd,
        },
        (kind @ (None | Some("http" | "streamablehttp" | "sse")), _, Some(url)) => {
            Transport::Http { url, headers: pairs(written.headers), is_sse: kind == Some("sse") }
        }
        _ => return Err("needs a `command`, or a `url` with the `type` \"http\" or \"sse\"".to_owned()),
    };
    // Some programs count it in seconds, and none means a limit this short.
    let call_ms = written.timeout.filter(|&limit| limit >= 1_000);
    Ok(Setup { transport, call_ms, is_read_only: written.read_only == Some(true) })
}

/// People write a port or a switch without quotes.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn pairs(members: Option<Map<String, Value>>) -> Pairs {
    let members = members.iter().flatten().filter(|(_, value)| !value.is_null());
    let sorted: BTreeMap<_, _> = members.map(|(name, value)| (name.clone(), plain(value))).collect();
    sorted.into_iter().collect()
}

pub fn in_workspace(text: &str, workspace: &str) -> String {
    let fill = |text: String, name: &&str| text.replace(&format!("${{{name}}}"), workspace);
    WORKSPACE_VARIABLES.iter().fold(text.to_owned(), fill)
}
