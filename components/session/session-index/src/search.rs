//! Finds the latest passages that match. Ranking by relevance would have to score every match.

use std::collections::BTreeSet;

use tenon_sdk::Result;
use tenon_sdk::database::Value;
use tenon_sdk::exports::session_query::{Findings, Hit};

use crate::index::{Index, integer};
use crate::{View, words};

const MAX_HITS: usize = 10_000;
const PAGE_ROWS: usize = 500;

const JOINED: &str = "words CROSS JOIN passages ON passages.key = words.rowid
    CROSS JOIN sessions ON sessions.key = passages.session";

pub async fn run(index: &Index, view: &View, query: &Value, limit: usize) -> Result<Findings> {
    let describe = format!(
        "SELECT id, summary ->> 'title', seq, time, type, snippet(words, 0, '', '', '…', 24)
         FROM {JOINED} WHERE words MATCH ? AND words.rowid = ?"
    );
    let mut hits = Vec::new();
    for passage in latest(index, view, query, limit.min(MAX_HITS)).await? {
        let rows = index.query(&describe, vec![query.clone(), integer(passage)]).await?;
        hits.extend(rows.into_iter().map(|mut row| Hit {
            session: row.text(0),
            title: row.text(1),
            seq: row.number(2),
            time_ms: row.number(3),
            type_: row.text(4),
            snippet: words::snippet(&row.text(5)),
        }));
    }
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.time_ms));
    let trimmed = index.number("SELECT time FROM trimmed").await?;
    Ok(Findings { hits, covers_from_ms: (trimmed > 0).then_some(trimmed) })
}

async fn latest(index: &Index, view: &View, query: &Value, limit: usize) -> Result<Vec<u64>> {
    let (condition, parameters) = view.condition();
    let sql = format!(
        "SELECT words.rowid, session FROM {JOINED} WHERE {condition} AND words MATCH ?4 AND words.rowid < ?5
         ORDER BY words.rowid DESC LIMIT {PAGE_ROWS}"
    );
    let (mut found, mut sessions, mut before) = (Vec::new(), BTreeSet::new(), i64::MAX as u64);
    while found.len() < limit {
        let page =
            index.query(&sql, [parameters.clone(), vec![query.clone(), integer(before)]].concat()).await?;
        for row in &page {
            before = row.number(0);
            if sessions.insert(row.number(1)) || view.only.is_some() {
                found.push(before);
            }
        }
        if page.len() < PAGE_ROWS {
            break;
        }
    }
    found.truncate(limit);
    Ok(found)
}
