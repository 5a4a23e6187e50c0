//! `show`.

use std::mem::take;
use std::ops::ControlFlow;

use serde_json::json;
use tenon_log::line::Envelope;
use tenon_log::summary::{Summary, date};
use tenon_log::{Reader, State};
use tenon_sdk::Result;

use crate::arguments::Arguments;
use crate::screen::{cells, print, print_json, table};
use crate::totals::Totals;
use crate::{prompt, timeline};

pub async fn run(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["full", "step=", "request=", "json"])?;
    let (wanted, as_json) = (prompt::Wanted::of(&arguments)?, arguments.has("json"));
    let mut reader = Reader::peek(&arguments.session().await?).await?;
    if let Some(wanted) = wanted {
        return prompt::show(reader, wanted, as_json).await;
    }

    let (mut state, mut totals) = (State::default(), Totals::default());
    let mut summary = Summary::new(&reader.id, &reader.header);
    let mut lines = if as_json { String::new() } else { heading(&reader) };
    loop {
        let visit = |state: &mut State, event: &Envelope| {
            summary.note(event);
            totals.note(event);
            if !as_json {
                lines += &timeline::lines(state, event, arguments.has("full"));
            }
            Ok(ControlFlow::Continue(()))
        };
        // What comes before any damage is shown too.
        let more = reader.advance(&mut state, visit).await;
        print(&take(&mut lines)).await?;
        if !more? {
            break;
        }
    }
    totals.note_context(&state);
    if !as_json {
        return print(&totals.tables()).await;
    }
    let mut report = json!(summary);
    report["totals"] = json!(totals);
    print_json(&report).await
}

fn heading(Reader { id, header, .. }: &Reader) -> String {
    let mut rows = vec![
        cells([&"session", id]),
        cells([&"folder", &header.cwd]),
        cells([&"preset", &header.agent_preset]),
        cells([&"created", &format!("{} UTC", date(header.created_at))]),
    ];
    let relation = if header.is_seeded { "forked from" } else { "started by" };
    rows.extend(header.parent_session.as_ref().map(|parent| cells([&relation, parent])));
    rows.extend(header.imported_from.as_ref().map(|origin| cells([&"imported from", origin])));
    table(&rows) + "\n"
}
