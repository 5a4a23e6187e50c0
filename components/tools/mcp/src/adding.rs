//! `/mcp add`: asks what a server needs, and writes its entry into the project's `.mcp.json`. That
//! gives it nothing: only `tenon trust` does.

use serde_json::{Map, Value, json};
use tenon_sdk::types::{Choice, Question};
use tenon_sdk::{Blob, Error, Result, Scope, fs, fs_writer, questions, settings, text};

use crate::entry::list_key;

const FILE: &str = ".mcp.json";
const MAX_FILE_BYTES: u64 = 4 << 20;
const NETWORK: &str = "The network";
const CACHE: &str = "Its package cache";
const EVERYTHING: &str = "No sandbox";
/// Where programs that fetch a package and run it keep what they fetched.
const CACHES: [(&str, &str); 4] =
    [("npx", "~/.npm"), ("uvx", "~/.cache/uv"), ("uv", "~/.cache/uv"), ("bunx", "~/.bun/install/cache")];

pub async fn run(scope: &Scope, line: &str) -> Result<String> {
    let invalid = |why: String| Error::failed("INVALID_ARGS", format!("nothing was added: {why}"));
    let mut words = shlex::split(line).ok_or_else(|| invalid("a quote is not closed".into()))?;
    if words.get(1).is_some_and(|word| word == "--") {
        words.remove(1);
    }
    let [name, program, arguments @ ..] = words.as_slice() else {
        return Err(invalid("write /mcp add NAME COMMAND…, or /mcp add NAME URL".into()));
    };
    let entry = match program.starts_with("http://") || program.starts_with("https://") {
        true if arguments.is_empty() => json!({ "type": "http", "url": program }),
        true => return Err(invalid(format!("a URL stands alone; write its `headers` into {FILE}"))),
        false => local_entry(scope, name, program, arguments).await?,
    };

    let granted = settings::read().into_iter().find(|file| file.name == FILE);
    let path = granted.ok_or_else(|| invalid(format!("this row is not granted {FILE}")))?.path;
    let mut root =
        read(scope, &path).await.map_err(|why| invalid(format!("{FILE} cannot be read: {why}")))?;
    let key = list_key(&root).or(root.keys().all(|key| key == "$schema").then_some("mcpServers"));
    let servers = match key {
        Some(key) => root.entry(key).or_insert(json!({})).as_object_mut(),
        None => Some(&mut root),
    };
    let servers = servers.ok_or_else(|| invalid(format!("the servers in {FILE} are not an object")))?;
    if servers.insert(name.clone(), entry).is_some() {
        return Err(invalid(format!("{FILE} already has {name:?}")));
    }
    fs_writer::write(scope, path, &Blob::from_bytes(format!("{:#}\n", Value::Object(root)).as_bytes())?)
        .await?;
    Ok(format!(
        "Added {name:?} to {FILE}. It starts once you run `tenon trust` in this folder, with no restart."
    ))
}

async fn read(scope: &Scope, path: &str) -> Result<Map<String, Value>, String> {
    match fs::read(scope, path.into(), 0, MAX_FILE_BYTES).await.map(|blob| text::decode(&blob.to_vec())) {
        Ok(text) if text.trim().is_empty() => Ok(Map::new()),
        Ok(text) => serde_json::from_str(&text).map_err(|error| error.to_string()),
        Err(error) if error.code() == "FS_NOT_FOUND" => Ok(Map::new()),
        Err(error) => Err(error.to_string()),
    }
}

async fn local_entry(scope: &Scope, name: &str, program: &str, arguments: &[String]) -> Result<Value> {
    let cache = CACHES.iter().find(|(runner, _)| program.rsplit('/').next() == Some(runner)).map(|it| it.1);
    let choice = |label: &str, description: &str| Choice {
        label: label.into(),
        description: Some(description.into()),
    };
    let options = [
        Some(choice(NETWORK, "To reach a service, or to fetch its own package")),
        cache.map(|cache| choice(CACHE, &format!("To write in {cache}, as {program} does"))),
        Some(choice(EVERYTHING, "All your rights, as for Docker or a desktop program")),
    ];
    let question = Question {
        id: "needs".into(),
        header: Some("MCP server".into()),
        text: format!(
            "{name} will run in the agent's sandbox. What else does it need? Skip this for nothing."
        ),
        detail: None,
        options: options.into_iter().flatten().collect(),
        multi_select: true,
    };
    let selected = match questions::ask(scope, vec![question]).await {
        Ok(answers) => answers.into_iter().flat_map(|answer| answer.selected).collect(),
        Err(error) if ["NOBODY_ATTENDS", "UNAVAILABLE"].contains(&error.code()) => Vec::new(),
        Err(error) => return Err(error),
    };
    let need = |label: &String| match label.as_str() {
        NETWORK => Some(("network".to_owned(), json!(true))),
        CACHE => Some(("writable".to_owned(), json!([cache?]))),
        EVERYTHING => Some(("unsandboxed".to_owned(), json!(true))),
        _ => None,
    };
    let mut entry = json!({ "command": program, "args": arguments });
    if !selected.is_empty() {
        entry["widen"] = Value::Object(selected.iter().filter_map(need).collect());
    }
    Ok(entry)
}
