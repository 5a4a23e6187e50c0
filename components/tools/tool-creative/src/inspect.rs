//! `plugin_inspect`. All but the guide is made from the running plugins and the WIT and SDKs of this build.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_common::plugins::state_name;
use tenon_sdk::plugins::{self, Wiring};
use tenon_sdk::serde_json::{self, Map, Value};
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool, compiler, tools};

use crate::{bench, wit_text};

const PAGE_BYTES: usize = 6 << 10;
const TOPICS: &str = "guide, plugins, services, events, tools, grants, typescript, rust, \
    or the name of a plugin, a tool or an interface";

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// guide (the default), plugins, services, events, tools, grants, typescript, rust, or the name of a
    /// plugin, a tool or an interface.
    topic: Option<String>,
    page: Option<usize>,
}

pub struct Inspect;

impl Tool for Inspect {
    const NAME: &str = "plugin_inspect";
    const DESCRIPTION: &str = "Describes the runtime that you run in, and how to write plugins for it.";
    const CONCURRENT: bool = true;
    type Args = Args;

    async fn run(scope: &Scope, Args { topic, page }: Args) -> Result<Output> {
        let rows = plugins::wirings(scope)?;
        let text = match topic.as_deref().map_or("guide", str::trim) {
            "guide" | "" => include_str!("guide.md").to_owned(),
            "grants" => include_str!("grants.md").to_owned(),
            "rust" => include_str!("../../../../guest-sdk/rust/README.md").to_owned(),
            "typescript" => compiler::script_declarations().await?,
            "plugins" => rows.iter().map(headline).collect(),
            "services" => listing(&rows, false),
            "events" => listing(&rows, true),
            "tools" => {
                let schemas = tools::schemas(scope).await?;
                let summary = |text: &str| text.split_inclusive(". ").next().unwrap_or_default().to_owned();
                schemas.iter().map(|it| format!("{}: {}\n", it.name, summary(&it.description))).collect()
            }
            name => named(scope, &rows, name).await?,
        };
        paged(&text, page.unwrap_or(1)).map(Output::text)
    }
}

fn headline(Wiring { status, .. }: &Wiring) -> String {
    let state = state_name(status.state);
    let detail = status.detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    format!("{}: {state}{detail}\n", status.id)
}

/// The events that some row can emit, or the services that some row provides, with those rows.
fn listing(rows: &[Wiring], of_events: bool) -> String {
    let known = wit_text::all();
    let names: BTreeSet<_> =
        rows.iter().flat_map(|row| [&row.provides, &row.listens, &row.imports]).flatten().collect();
    let line = |name: &String| {
        let summary = known.iter().find(|it| it.name == *name).map(|it| it.summary()).unwrap_or_default();
        let having = |list: fn(&Wiring) -> &Vec<String>| -> Vec<&str> {
            rows.iter().filter(|row| list(row).contains(name)).map(|row| row.status.id.as_str()).collect()
        };
        let (providers, listeners) = (having(|row| &row.provides), having(|row| &row.listens));
        let is_event = summary.starts_with("Event") || !listeners.is_empty();
        let ids = if is_event { listeners } else { providers };
        (is_event == of_events && (is_event || !ids.is_empty()))
            .then(|| format!("{name} [{}] {summary}\n", ids.join(", ")))
    };
    names.into_iter().filter_map(line).collect()
}

async fn named(scope: &Scope, rows: &[Wiring], name: &str) -> Result<String> {
    let is_called = |full: &str| full == name || full.rsplit('/').next() == Some(name);
    let mut parts: Vec<_> = rows.iter().filter(|row| is_called(&row.status.id)).map(details).collect();
    parts.extend(bench::recipes(scope).into_iter().filter(|it| it.name == name).map(|it| it.source));
    let schemas = tools::schemas(scope).await?.into_iter().filter(|tool| tool.name == name);
    parts.extend(schemas.map(|tool| format!("Tool {name}: {}\n{}", tool.description, tool.parameters)));
    let known: Vec<_> = wit_text::all().into_iter().filter(|it| is_called(&it.name)).collect();
    parts.extend(known.iter().map(|it| format!("// {}\n{}", it.name, it.text)));
    if known.is_empty() {
        parts.extend(plugins::signatures(scope, name)?);
    }
    if parts.is_empty() {
        return Err(Error::failed("UNKNOWN_TOPIC", format!("nothing is called `{name}`. Use {TOPICS}")));
    }
    Ok(parts.join("\n\n"))
}

fn details(row: &Wiring) -> String {
    let mut grants: Map<String, Value> = serde_json::from_str(&row.grants).unwrap_or_default();
    grants.retain(|_, value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        other => !matches!(other, Value::Null | Value::Bool(false)),
    });
    format!("Plugin {}grants: {}", headline(row), Value::Object(grants))
}

fn paged(text: &str, number: usize) -> Result<String> {
    let mut pages = vec![String::new()];
    for line in text.split_inclusive('\n') {
        match pages.last_mut() {
            Some(page) if page.is_empty() || page.len() + line.len() <= PAGE_BYTES => page.push_str(line),
            _ => pages.push(line.to_owned()),
        }
    }
    let count = pages.len();
    let page = number.checked_sub(1).and_then(|index| pages.get(index));
    let page = page.ok_or_else(|| Error::failed("INVALID_ARGS", format!("`page` is from 1 to {count}")))?;
    Ok(if count == 1 { page.clone() } else { format!("{page}\n[Page {number} of {count}]") })
}
