//! `fork` and `recover`. Both only read the original, so it may be running.

use std::ops::ControlFlow;

use tenon_log::line::{self, Envelope};
use tenon_log::{Reader, State, since_epoch};
use tenon_sdk::{Error, Result};

use crate::arguments::{Arguments, workspace};
use crate::copy;
use crate::screen::remark;

pub async fn fork(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["turn=", "here"])?;
    let (id, turn) = (arguments.session().await?, arguments.number::<u32>("turn")?);

    let (mut length, mut last_finished) = (0, None);
    let find_boundary = |state: &mut State, event: &Envelope| {
        if event.kind == "turn/end" {
            last_finished = Some(state.progress.turn);
        }
        if !state.progress.in_turn {
            length = state.next_seq;
        }
        Ok(if turn.is_some() && turn == last_finished {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    };
    Reader::peek(&id).await?.walk(&mut State::default(), find_boundary).await?;

    let message = match (last_finished, turn) {
        (None, _) => {
            format!("session `{id}` has no finished turn; `tenon session recover` copies an unfinished one")
        }
        (Some(last), Some(turn)) if last != turn => {
            format!("session `{id}` has no finished turn {turn}; choose from 1 to {last}")
        }
        _ => return copy_start(&id, length, arguments.has("here")).await,
    };
    Err(Error::failed("NOT_FOUND", message))
}

pub async fn recover(words: Vec<String>) -> Result<()> {
    let id = Arguments::parse(words, &[])?.session().await?;
    let mut state = State::default();
    match Reader::peek(&id)
        .await?
        .walk(&mut state, |_: &mut State, _: &Envelope| Ok(ControlFlow::Continue(())))
        .await
    {
        Err(error) if error.code() == "CORRUPT" => {
            remark(&format!("The first {} events are sound. The rest stays in the old log.", state.next_seq))
                .await;
        }
        walked => walked?,
    }
    copy_start(&id, state.next_seq, false).await
}

pub async fn copy_start(id: &str, length: u64, moves_here: bool) -> Result<()> {
    let mut reader = Reader::peek(id).await?;
    let mut header = reader.header.clone();
    (header.parent_session, header.is_seeded) = (Some(id.into()), true);
    header.created_at = since_epoch().as_millis() as u64;
    header.imported_from = None;
    if moves_here {
        header.cwd = workspace();
    }
    let fill = async |copy: &mut copy::Copy| {
        while copy.next_seq() < length {
            let shortened =
                || Error::failed("CORRUPT", format!("the log of session `{id}` shrank while it was copied"));
            let lines = reader.next_lines().await?.ok_or_else(shortened)?;
            for text in line::split(&lines).take((length - copy.next_seq()) as usize) {
                copy.add(text).await?;
            }
        }
        Ok(())
    };
    copy::make(header, fill).await
}
