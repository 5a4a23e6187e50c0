//! `list`, `search` and `trace`, which the index answers.

use serde_json::{Map, Value, json};
use tenon_app::json_line;
use tenon_log::summary::{Summary, date};
use tenon_sdk::session_query::{self, Reach};
use tenon_sdk::{Result, scopes};

use crate::arguments::{self, Arguments, usage};
use crate::screen::{cells, print, print_json, print_raw, remark, table};

/// How many lines a person is shown without asking for more.
const SCREENFUL: u32 = 20;
const PAGE: u32 = 10_000;

pub async fn list(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["here", "limit=", "json"])?;
    if let Some(word) = arguments.words.first() {
        return Err(usage(format!("`list` takes no `{word}`; to look for words, use `search`")));
    }
    let given = arguments.number("limit")?;
    if arguments.has("json") {
        let summaries = summaries(&arguments, given.unwrap_or(u32::MAX)).await?;
        return print_raw(&summaries.iter().map(|summary| json_line(summary)).collect::<String>()).await;
    }
    let limit = given.unwrap_or(SCREENFUL);
    let found = summaries(&arguments, limit.saturating_add(1)).await?;
    if found.is_empty() {
        remark("There are no sessions yet.").await;
        return Ok(());
    }
    let mut rows = vec![cells([&"SESSION", &"WRITTEN (UTC)", &"TURNS", &"FOLDER", &"TITLE"])];
    for summary in found.iter().take(limit as usize).map(|summary| parse(summary)) {
        let Summary { id, updated_at, turns, cwd, .. } = &summary;
        rows.push(cells([id, &date(*updated_at), turns, cwd, &label(&summary)]));
    }
    print(&table(&rows)).await?;
    if given.is_none() && found.len() > limit as usize {
        remark("There are more; --limit N shows them.").await;
    }
    Ok(())
}

async fn summaries(arguments: &Arguments, limit: u32) -> Result<Vec<String>> {
    let mut found = Vec::new();
    loop {
        let (offset, wanted) = (found.len() as u32, PAGE.min(limit - found.len() as u32));
        found.extend(session_query::summaries(&scopes::own(), reach(arguments), offset, wanted).await?);
        if found.len() as u32 != offset + PAGE {
            return Ok(found);
        }
    }
}

pub async fn search(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["here", "session=", "limit=", "rebuild", "json"])?;
    arguments.refuse_both("here", "session")?;
    let limit = arguments.number("limit")?.unwrap_or(SCREENFUL);
    if arguments.has("rebuild") {
        session_query::rebuild().await?;
        if arguments.words.is_empty() {
            return Ok(());
        }
    }
    let reach = match arguments.text("session") {
        Some(word) => Reach::Session(arguments::session(word).await?),
        None => reach(&arguments),
    };
    let findings = session_query::search(&scopes::own(), reach, arguments.words.join(" "), limit).await?;
    let mut lines = String::new();
    for session_query::Hit { session: id, title, seq, time_ms: time, type_: kind, snippet } in &findings.hits
    {
        lines += &if arguments.has("json") {
            let hit = json!({ "id": id, "title": title, "seq": seq, "time": time, "type": kind, "snippet": snippet });
            json_line(&hit.to_string())
        } else {
            format!("{id}  {}  {title}\n  {seq} {kind}: {snippet}\n", date(*time))
        };
    }
    print(&lines).await?;
    if findings.hits.is_empty() {
        remark("Nothing matches.").await;
    }
    if let Some(time) = findings.covers_from_ms {
        let fix = "raise `max-mb` in the row `session-index`, then search with --rebuild";
        remark(&format!("warning: the index is full, and lacks text from before {}; {fix}", date(time)))
            .await;
    }
    Ok(())
}

pub async fn trace(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["json"])?;
    match arguments.words.as_slice() {
        [id] => family(arguments::session(id).await?, arguments.has("json")).await,
        [id, seq] => {
            event(arguments::session(id).await?, arguments::number(seq, "SEQ")?, arguments.has("json")).await
        }
        _ => Err(usage("give the id of a session, and perhaps the seq of an event")),
    }
}

async fn family(id: String, as_json: bool) -> Result<()> {
    for (depth, summary) in session_query::lineage(&scopes::own(), id.clone()).await? {
        if as_json {
            let mut member = fields(&summary);
            member.insert("depth".into(), depth.into());
            print_json(&member.into()).await?;
        } else {
            let (member, indent) = (parse(&summary), "  ".repeat(depth as usize));
            let marker = if member.id == id { '*' } else { ' ' };
            print(&format!(
                "{marker} {indent}{}  {}  {}\n",
                member.id,
                date(member.created_at),
                label(&member)
            ))
            .await?;
        }
    }
    Ok(())
}

async fn event(id: String, seq: u64, as_json: bool) -> Result<()> {
    let scope = scopes::own();
    let mut trace = fields(&session_query::trace(&scope, id.clone(), seq).await?);
    trace.insert("event".into(), fields(&session_query::event(&scope, id, seq).await?).into());
    if as_json {
        return print_json(&trace.into()).await;
    }
    let known = trace.iter().filter(|(_, value)| !value.is_null());
    let row = |(name, value): (&String, &Value)| {
        cells([name, &value.as_str().map_or(value.to_string(), String::from)])
    };
    print(&table(&known.map(row).collect::<Vec<_>>())).await
}

fn reach(arguments: &Arguments) -> Reach {
    if arguments.has("here") { Reach::Workspace } else { Reach::Everywhere }
}

fn parse(summary: &str) -> Summary {
    serde_json::from_str(summary).unwrap_or_default()
}

fn fields(object: &str) -> Map<String, Value> {
    serde_json::from_str(object).unwrap_or_default()
}

fn label(summary: &Summary) -> String {
    match &summary.problem {
        Some(problem) => format!("{} [unreadable: {problem}]", summary.title).trim_start().into(),
        None => summary.title.clone(),
    }
}
