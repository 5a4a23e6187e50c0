//! The problems that servers find: on request, and after each edit.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::{Either, join_all, select};
use tenon_sdk::text::one_line;
use tenon_sdk::{PerAgent, Result, Scope, fs};

use crate::client::{Client, failure};
use crate::places::{Start, shortened};
use crate::servers::{self, Server};
use crate::{config, documents, render};

const MAX_AFTER_EDIT: usize = 10;
/// A server that pushes may send a quick verdict, and then a fuller one or those on other files.
const QUIET_MS: u64 = 150;
const SEVERITIES: [&str; 2] = ["error", "warning"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    /// An index of `SEVERITIES`.
    severity: usize,
    start: Start,
    position: String,
    message: String,
}

/// By path, the messages of the errors that the agent has been told of and that remain. Positions
/// move with every edit, so they do not count.
static TOLD: PerAgent<BTreeMap<String, Vec<String>>> = PerAgent::new();

pub fn forget(scope: &Scope) {
    TOLD.remove(scope);
}

/// Errors and warnings, for the tool.
pub async fn of_file(scope: &Scope, servers: &[Rc<Server>], path: &str) -> Result<String> {
    let (limit, mut all) = (config(|config| config.timeout_ms), Vec::new());
    for server in servers {
        let client = server.client(scope).await?;
        documents::synchronize(scope, &client, path).await?;
        let late = || failure(&client.entry, format!("gave no verdict within {limit} ms"));
        all.extend(scope.within(limit, problems(scope, &client, path)).await?.ok_or_else(late)??);
    }
    all.sort();
    let name = shortened(path, &scope.ceiling().workspace);
    let lines: Vec<_> = all
        .iter()
        .map(|it| format!("{name}:{}: {}: {}", it.position, SEVERITIES[it.severity], it.message))
        .collect();
    Ok(if lines.is_empty() {
        format!("No errors or warnings in {name}.")
    } else {
        render::capped(lines, render::MAX_LINES)
    })
}

/// The errors that are news to the agent, in the edited file and in the others that it has edited.
/// Whatever has not arrived in time is left for a later edit.
pub async fn after_edit(scope: &Scope, path: &str) -> Result<Option<String>> {
    let (limit, servers) = (config(|config| config.diagnostics_ms), servers::serving(scope, path).await?);
    if limit == 0 || servers.is_empty() {
        return Ok(None);
    }
    let (path, found) = (fs::stat(scope, path.to_owned()).await?.path, RefCell::default());
    scope.within(limit, join_all(servers.iter().map(|server| check(scope, server, &path, &found)))).await?;

    let mut found: Vec<(String, Vec<Problem>)> = Vec::from_iter::<BTreeMap<_, _>>(found.into_inner());
    found.sort_by_key(|(other, _)| *other != path);
    let (workspace, mut lines, mut remaining) = (scope.ceiling().workspace, Vec::new(), 0);
    for (file, mut problems) in found {
        problems.retain(|problem| problem.severity == 0);
        problems.sort();
        let messages = problems.iter().map(|problem| problem.message.clone()).collect();
        let mut known = TOLD.with(scope, |told| told.insert(file.clone(), messages)).unwrap_or_default();
        for Problem { position, message, .. } in problems {
            match known.iter().position(|other| *other == message) {
                Some(index) => {
                    known.swap_remove(index);
                    remaining += usize::from(file == path);
                }
                None => lines.push(format!("{}:{position}: {message}", shortened(&file, &workspace))),
            }
        }
    }
    let new = (!lines.is_empty())
        .then(|| format!("The language server finds errors:\n{}", render::capped(lines, MAX_AFTER_EDIT)));
    let old = (remaining > 0).then(|| format!("Errors found in this file earlier that remain: {remaining}."));
    Ok(new.into_iter().chain(old).reduce(|new, old| format!("{new}\n{old}")))
}

async fn check(
    scope: &Scope,
    server: &Server,
    path: &str,
    found: &RefCell<BTreeMap<String, Vec<Problem>>>,
) -> Result<()> {
    let client = server.client(scope).await?;
    let text = documents::synchronize(scope, &client, path).await?;
    documents::announce_save(&client, path, &text);
    let mut files = client.documents.lock().await.paths();
    files.retain(|file| file == path || TOLD.with(scope, |told| told.contains_key(file)));
    // The edited file was used last.
    for file in files.into_iter().rev() {
        let problems = problems(scope, &client, &file).await?;
        found.borrow_mut().entry(file).or_default().extend(problems);
    }
    Ok(())
}

/// Waits until the server has judged the text that it was last sent.
async fn problems(scope: &Scope, client: &Client, path: &str) -> Result<Vec<Problem>> {
    let pushed = || client.heard.borrow().verdicts.get(path).and_then(|verdict| verdict.diagnostics.clone());
    let mut all = Vec::new();
    if client.offers("diagnosticProvider") {
        let params = json!({ "textDocument": documents::identifier(path) });
        let report = client.request(scope, "textDocument/diagnostic", params).await?;
        all.extend(report["items"].as_array().into_iter().flatten().cloned());
    } else if pushed().is_none() {
        while pushed().is_none() {
            next_verdict(client).await?;
        }
        while scope.within(QUIET_MS, next_verdict(client)).await?.transpose()?.is_some() {}
    }
    all.extend(pushed().into_iter().flatten());

    let documents = client.documents.lock().await;
    let problem = |diagnostic: &Value| {
        let severity = (diagnostic["severity"].as_u64().unwrap_or(1) as usize).checked_sub(1)?;
        let start = Start::of(&diagnostic["range"]);
        let (position, message) =
            (start.shown(documents.line(path, start.line)), diagnostic["message"].as_str()?);
        (severity < SEVERITIES.len()).then(|| Problem {
            severity,
            start,
            position,
            message: one_line(message, 400),
        })
    };
    let mut problems: Vec<_> = all.iter().filter_map(problem).collect();
    problems.sort();
    problems.dedup();
    Ok(problems)
}

async fn next_verdict(client: &Client) -> Result<()> {
    let (waiter, woken) = oneshot::channel();
    client.heard.borrow_mut().waiting.push(waiter);
    match select(woken, pin!(client.piped.ended())).await {
        Either::Left(_) => Ok(()),
        Either::Right(_) => Err(failure(&client.entry, client.piped.loss().unwrap_or_default())),
    }
}
