//! Brings the index up to date, reading only what the logs have gained.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use tenon_log::Reader;
use tenon_log::line::{self, Envelope};
use tenon_log::summary::Summary;
use tenon_sdk::database::Statement;
use tenon_sdk::{Error, Result, persistence};

use crate::index::{Index, integer, optional, statement, text};
use crate::{MAX_BYTES, words};

/// About this much is written in one transaction.
const BATCH_BYTES: usize = 1 << 20;

/// With a fingerprint that fits no log, until the log has been read to its end.
const ADD_SESSION: &str = "INSERT OR IGNORE INTO sessions (id, fingerprint) VALUES (?, 1)";
const ADD_PASSAGES: &str = "INSERT OR IGNORE INTO passages (session, seq, time, type, text)
    SELECT sessions.key, value ->> 0, value ->> 1, value ->> 2, value ->> 3
    FROM sessions, json_each(?2) WHERE sessions.id = ?1";
const DESCRIBE: &str = "UPDATE sessions
    SET (cwd, parent, imported_from, modified, size, mark, summary, fingerprint) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
    WHERE id = ?1";
const DROP_PASSAGES: &str = "DELETE FROM passages WHERE session = (SELECT key FROM sessions WHERE id = ?)";
const DROP_SESSION: &str = "DELETE FROM sessions WHERE id = ?";
const TRIM: [&str; 2] = [
    "INSERT INTO trimmed SELECT 1, max(time) FROM (SELECT time FROM passages ORDER BY key LIMIT 100) WHERE true
     ON CONFLICT DO UPDATE SET time = max(time, excluded.time)",
    "DELETE FROM passages WHERE key IN (SELECT key FROM passages ORDER BY key LIMIT 100)",
];

/// Seq, time, type and text.
#[derive(Serialize)]
struct Passage<'a>(u64, u64, Cow<'a, str>, String);

struct Writer<'a> {
    index: &'a Index,
    statements: Vec<Statement>,
    bytes: usize,
}

/// A log as the catalog lists it: its id, when it was written, and its size.
#[derive(Deserialize)]
struct Listed<'a>(#[serde(borrow)] Cow<'a, str>, u64, u64);

/// For the logs of `cwd`, or for all.
pub async fn run(index: &Index, cwd: Option<&str>) -> Result<()> {
    let catalog = persistence::catalog(cwd.map(String::from)).await?;
    let logs: Vec<Listed> = serde_json::from_str(&catalog).map_err(|cause| {
        Error::failed("INVALID_CATALOG", format!("the list of logs is malformed: {cause}"))
    })?;
    let select = async |columns: &str| match cwd {
        Some(cwd) => {
            index.query(&format!("SELECT {columns} FROM sessions WHERE cwd = ?"), vec![text(cwd)]).await
        }
        None => index.query(&format!("SELECT {columns} FROM sessions"), Vec::new()).await,
    };
    let number =
        async |column: &str| Ok::<_, Error>(select(column).await?.first().map_or(0, |row| row.number(0)));
    let mut writer = Writer { index, statements: Vec::new(), bytes: 0 };

    // As a rule, all that has happened is that a few logs were written.
    let latest = number("max(modified)").await?;
    writer.read_all(logs.iter().filter(|Listed(_, modified, _)| *modified > latest).collect(), cwd).await?;
    if number("sum(fingerprint)").await? == logs.iter().map(Listed::fingerprint).sum::<u64>() {
        return Ok(());
    }

    let mut stale: HashMap<_, _> = logs.iter().map(|log| (&*log.0, log)).collect();
    for mut row in select("id, fingerprint").await? {
        let id = row.text(0);
        match stale.get(&*id) {
            Some(log) if log.fingerprint() == row.number(1) => drop(stale.remove(&*id)),
            Some(_) => {}
            None => writer
                .statements
                .extend([DROP_PASSAGES, DROP_SESSION].map(|sql| statement(sql, vec![text(&id)]))),
        }
    }
    writer.read_all(stale.into_values().collect(), cwd).await
}

impl Listed<'_> {
    /// 40 bits, so that SQLite can add up millions.
    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.0, self.1, self.2).hash(&mut hasher);
        hasher.finish() >> 24
    }
}

impl Writer<'_> {
    /// The oldest first, so that the order of passages is that of time.
    async fn read_all(&mut self, mut logs: Vec<&Listed<'_>>, cwd: Option<&str>) -> Result<()> {
        logs.sort_unstable_by_key(|Listed(_, modified, _)| *modified);
        for log in logs {
            self.read(log, cwd).await?;
        }
        self.flush().await
    }

    /// What is wrong with a log goes into its summary. Only the index's own failures are errors.
    async fn read(&mut self, log: &Listed<'_>, cwd: Option<&str>) -> Result<()> {
        let (id, modified, size) = (&*log.0, log.1, log.2);
        self.statements.push(statement(ADD_SESSION, vec![text(id)]));
        let (mut summary, mark) = match Reader::peek(id).await {
            Ok(mut reader) => {
                let mut summary = self.catch_up(&mut reader, size).await?;
                while self.read_more(&mut reader, &mut summary).await? {}
                let mark = reader.log.mark().await.ok().filter(|_| summary.problem.is_none());
                (summary, mark)
            }
            Err(error) => {
                self.statements.push(statement(DROP_PASSAGES, vec![text(id)]));
                let (cwd, problem) = (cwd.unwrap_or_default().into(), Some(error.to_string()));
                (Summary { id: id.into(), cwd, problem, ..Summary::default() }, None)
            }
        };
        summary.updated_at = modified;
        let json = line::raw(&summary)?;
        let parameters = vec![
            text(id),
            text(&summary.cwd),
            optional(summary.parent.as_deref()),
            optional(summary.imported_from.as_deref()),
            integer(modified),
            integer(size),
            optional(mark.as_deref()),
            text(json.get()),
            integer(log.fingerprint()),
        ];
        self.add(statement(DESCRIBE, parameters), json.get().len()).await
    }

    /// Moves the reader past what the index has of its log, if the log has only grown since.
    async fn catch_up(&mut self, reader: &mut Reader, size: u64) -> Result<Summary> {
        let sql = "SELECT mark, summary, size FROM sessions WHERE id = ?";
        if let Some(mut row) = self.index.query(sql, vec![text(&reader.id)]).await?.pop() {
            if row.number(2) < size
                && let Ok(summary) = serde_json::from_str(&row.text(1))
                && reader.skip_to(row.text(0)).await?
            {
                return Ok(summary);
            }
            self.statements.push(statement(DROP_PASSAGES, vec![text(&reader.id)]));
        }
        Ok(Summary::new(&reader.id, &reader.header))
    }

    /// False at the end of the log, or of its sound part.
    async fn read_more(&mut self, reader: &mut Reader, summary: &mut Summary) -> Result<bool> {
        let lines = reader.next_lines().await.inspect_err(|error| summary.problem = Some(error.to_string()));
        let Ok(Some(lines)) = lines else { return Ok(false) };
        let mut passages = Vec::new();
        for text in line::split(&lines) {
            match Envelope::parse(text, summary.events) {
                Ok(event) => {
                    summary.note(&event);
                    let found = words::of(&event);
                    passages.extend(found.map(|words| Passage(event.seq, event.time, event.kind, words)));
                }
                Err(cause) => {
                    summary.problem = Some(line::corrupt(&reader.id, summary.events, cause).to_string());
                    break;
                }
            }
        }
        let json = line::raw(&passages)?;
        self.add(statement(ADD_PASSAGES, vec![text(&reader.id), text(json.get())]), json.get().len()).await?;
        Ok(summary.problem.is_none())
    }

    async fn add(&mut self, statement: Statement, bytes: usize) -> Result<()> {
        self.statements.push(statement);
        self.bytes += bytes;
        if self.bytes > BATCH_BYTES { self.flush().await } else { Ok(()) }
    }

    async fn flush(&mut self) -> Result<()> {
        if self.statements.is_empty() {
            return Ok(());
        }
        self.bytes = 0;
        self.index.transact(std::mem::take(&mut self.statements)).await?;
        while self.index.bytes_used().await? > MAX_BYTES.get()
            && self.index.number("SELECT EXISTS (SELECT 1 FROM passages)").await? == 1
        {
            self.index.transact(TRIM.map(|sql| statement(sql, Vec::new())).into()).await?;
        }
        Ok(())
    }
}
