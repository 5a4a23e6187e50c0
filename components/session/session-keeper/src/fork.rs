//! Copies the start of a session into a new one.

use std::ops::ControlFlow;

use tenon_log::line::{self, Envelope};
use tenon_log::{Reader, State, copy, since_epoch};
use tenon_sdk::types::{Copied, Cut, ForkOptions};
use tenon_sdk::{Error, Result, Scope};

pub async fn run(scope: &Scope, mut original: Reader, options: ForkOptions) -> Result<Copied> {
    let (length, remark) = match options.cut {
        Cut::LastTurn => (finished_length(&mut original, None).await?, None),
        Cut::Turn(0) => (0, None),
        Cut::Turn(turn) => (finished_length(&mut original, Some(turn)).await?, None),
        Cut::Damage => sound_length(&mut original).await?,
    };
    let (id, mut header) = (original.id, original.header);
    (header.parent_session, header.is_seeded) = (Some(id.clone()), true);
    header.created_at = since_epoch().as_millis() as u64;
    header.imported_from = None;
    header.agent_preset = options.preset.unwrap_or(header.agent_preset);
    header.delegation_depth = options.delegation_depth.unwrap_or(header.delegation_depth);
    if options.moves_here {
        header.cwd = scope.ceiling().workspace;
    }

    let mut reader = Reader::peek(&id).await?;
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
    let mut copied = copy::make(header, fill).await?;
    copied.remarks.extend(remark);
    Ok(copied)
}

/// How many events lie up to the end of `turn`, or before any turn that is unfinished.
async fn finished_length(reader: &mut Reader, turn: Option<u32>) -> Result<u64> {
    let (mut length, mut last_finished) = (0, None);
    let find_boundary = |state: &mut State, event: &Envelope| {
        if event.kind == "turn/end" {
            last_finished = Some(state.progress.turn);
        }
        if !state.progress.in_turn {
            length = state.next_seq;
        }
        let is_found = turn.is_some() && turn == last_finished;
        Ok(if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    let mut state = State::default();
    reader.walk(&mut state, find_boundary).await?;
    match last_finished {
        Some(last) if turn.is_none_or(|turn| turn == last) => Ok(length),
        _ => Err(no_such_turn(&reader.id, turn.unwrap_or(1), &state)),
    }
}

async fn sound_length(reader: &mut Reader) -> Result<(u64, Option<String>)> {
    let mut state = State::default();
    let walked = reader.walk(&mut state, |_: &mut State, _: &Envelope| Ok(ControlFlow::Continue(()))).await;
    let length = state.next_seq;
    match walked {
        Err(error) if error.code() == "CORRUPT" => {
            Ok((length, Some(format!("The first {length} events are sound. The rest stays in the old log."))))
        }
        walked => walked.map(|()| (length, None)),
    }
}

/// `state` is that at the end of the log.
pub fn no_such_turn(id: &str, turn: u32, state: &State) -> Error {
    let message = match state.progress.turn.saturating_sub(state.progress.in_turn.into()) {
        0 => format!("session `{id}` has no finished turn; `tenon session recover` copies an unfinished one"),
        last => format!("session `{id}` has no finished turn {turn}; choose from 1 to {last}"),
    };
    Error::failed("NOT_FOUND", message)
}
