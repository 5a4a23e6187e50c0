//! The changes to files that a session and its subagents have logged since a turn.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, RangeInclusive};

use serde_json::Value;
use tenon_log::change::{self, FileChange};
use tenon_log::line::Envelope;
use tenon_log::{Reader, State};
use tenon_sdk::{Error, Result};

use crate::fork::no_such_turn;

#[derive(Default)]
struct Found {
    /// Each with its time, which is all that orders those of two logs.
    changes: Vec<(u64, FileChange)>,
    /// Subagents whose logs are still to be read, each with the last time that counts there.
    unread: BTreeMap<String, u64>,
}

/// By path, the oldest first.
pub async fn after(mut reader: Reader, turn: u32) -> Result<BTreeMap<String, Vec<FileChange>>> {
    let (mut found, mut since, mut state) = (Found::default(), (turn == 0).then_some(0), State::default());
    let visit = |state: &mut State, event: &Envelope| {
        if since.is_none() && event.kind == "turn/end" && state.progress.turn == turn {
            since = Some(event.time);
        }
        found.note(event, since.is_some(), u64::MAX)
    };
    reader.walk(&mut state, visit).await?;
    let since = since.ok_or_else(|| no_such_turn(&reader.id, turn, &state))?;

    let mut read = BTreeSet::from([reader.id.clone()]);
    while let Some((id, until)) = found.unread.pop_first() {
        if read.insert(id.clone()) {
            found.add_subagent(&id, &reader.header.cwd, since..=until).await?;
        }
    }
    if read.len() > 1 {
        found.changes.sort_by_key(|(time, _)| *time);
    }
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for (_, change) in found.changes {
        by_path.entry(change.path.clone()).or_default().push(change);
    }
    Ok(by_path)
}

impl Found {
    async fn add_subagent(&mut self, id: &str, folder: &str, times: RangeInclusive<u64>) -> Result<()> {
        let mut reader = match Reader::peek(id).await {
            Ok(reader) if reader.header.cwd == folder => reader,
            Err(error) if !["NOT_FOUND", "INVALID_ID"].contains(&error.code()) => return Err(error),
            _ => return Ok(()),
        };
        let visit =
            |_: &mut State, event: &Envelope| self.note(event, times.contains(&event.time), *times.end());
        reader.walk(&mut State::default(), visit).await.map(drop)
    }

    fn note(&mut self, event: &Envelope, counts: bool, until: u64) -> Result<ControlFlow<()>> {
        let corrupt = |cause| Error::failed("CORRUPT", format!("event {}: {cause}", event.seq));
        let data = || serde_json::from_str::<Value>(event.data()).unwrap_or_default();
        match &*event.kind {
            change::TYPE if counts => {
                self.changes.push((event.time, serde_json::from_str(event.data()).map_err(corrupt)?));
            }
            "subagent/catalog" | "tool-workflow/agent-start" => {
                self.unread.extend(data()["childId"].as_str().map(|id| (id.to_owned(), until)));
            }
            // This is a copy. What those subagents did from here on, they did for the original.
            "session/end-seed" if data()["inherited"] == true => {
                self.unread.values_mut().for_each(|until| *until = event.time.min(*until));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }
}
