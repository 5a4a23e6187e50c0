//! `rewind`: goes back to the end of a turn, in a copy of the session and, if asked, in the files.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use tenon_log::change::{self, FileChange};
use tenon_log::line::Envelope;
use tenon_log::{Reader, State};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::{Error, Result, persistence};

use crate::arguments::{Arguments, usage, workspace};
use crate::fork::copy_start;
use crate::restore::Plan;
use crate::screen::remark;

pub async fn run(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["turn=", "files", "yes"])?;
    let id = arguments.session().await?;
    let turn =
        arguments.number::<u32>("turn")?.ok_or_else(|| usage("give the last turn to keep, as --turn N"))?;
    // Its lock keeps an agent from changing the same files meanwhile.
    let _idle = if arguments.has("files") { Some(persistence::open(id.clone()).await?) } else { None };

    let mut reader = Reader::peek(&id).await?;
    let folder = reader.header.cwd.clone();
    let (mut length, mut changes) = ((turn == 0).then_some(0), BTreeMap::<String, Vec<FileChange>>::new());
    let visit = |state: &mut State, event: &Envelope| {
        if event.kind == "turn/end" && state.progress.turn == turn {
            length = Some(state.next_seq);
        }
        if length.is_some() && event.kind == change::TYPE {
            let change: FileChange = serde_json::from_str(event.data())
                .map_err(|cause| Error::failed("CORRUPT", format!("event {}: {cause}", event.seq)))?;
            changes.entry(change.path.clone()).or_default().push(change);
        }
        Ok(ControlFlow::Continue(()))
    };
    let mut state = State::default();
    reader.walk(&mut state, visit).await?;
    let length = length.ok_or_else(|| {
        let last = state.progress.turn;
        Error::failed("NOT_FOUND", format!("session `{id}` has no finished turn {turn}; its last is {last}"))
    })?;

    if arguments.has("files") {
        if folder != workspace() {
            return Err(Error::failed(
                "WRONG_FOLDER",
                format!("its files are in {folder}; rewind it from there"),
            ));
        }
        let plan = Plan::new(changes).await;
        remark(&plan.to_string()).await;
        if plan.has_work() && !arguments.has("yes") {
            confirm().await?;
        }
        plan.carry_out().await?;
    } else if !changes.is_empty() {
        remark(&format!("{} changed files stay as they are; --files restores them.", changes.len())).await;
    }
    copy_start(&id, length, false).await
}

async fn confirm() -> Result<()> {
    if !console::is_terminal(Channel::Stdin) {
        return Err(usage("nothing was changed; to go ahead without a terminal, add --yes"));
    }
    console::write(Channel::Stderr, "Go ahead? [y/N] ".into()).await?;
    match String::from_utf8_lossy(&console::read().await?).trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::failed("DECLINED", "nothing was changed")),
    }
}
