//! `verify`: works out again all that a log claims.

use std::ops::ControlFlow;

use serde_json::json;
use tenon_log::line::Envelope;
use tenon_log::progress::{Progress, is_boundary};
use tenon_log::request::Sent;
use tenon_log::{Reader, State, digest};
use tenon_sdk::types::{Message, Role};
use tenon_sdk::{Error, Result, persistence};

use crate::arguments::{self, Arguments, usage};
use crate::screen::{print, print_json, remark};

/// True if every log is sound.
pub async fn run(words: Vec<String>) -> Result<bool> {
    let arguments = Arguments::parse(words, &["all", "json"])?;
    if arguments.has("all") != arguments.words.is_empty() {
        return Err(usage("give the id of each session to verify, or --all"));
    }
    let mut ids = Vec::new();
    for word in &arguments.words {
        ids.push(arguments::session(word).await?);
    }
    if arguments.has("all") {
        let logs: Vec<(String, u64, u64)> = serde_json::from_str(&persistence::catalog(None).await?)
            .map_err(|cause| Error::failed("IO", format!("the list of logs is malformed: {cause}")))?;
        ids.extend(logs.into_iter().map(|(id, ..)| id));
    }
    let mut all_sound = true;
    for id in ids {
        let checked = check(&id).await;
        all_sound &= checked.is_ok();
        match (checked, arguments.has("json")) {
            (Ok((events, hashes)), true) => {
                print_json(&json!({ "id": id, "sound": true, "events": events, "requests": hashes })).await?;
            }
            (Ok((events, hashes)), false) => {
                print(&format!("{id} is sound: {events} events, {hashes} request hashes checked\n")).await?;
            }
            (Err(error), true) => {
                print_json(&json!({ "id": id, "sound": false, "problem": error.to_string() })).await?
            }
            (Err(error), false) => remark(&format!("error: {id}: {error}")).await,
        }
    }
    Ok(all_sound)
}

/// How many events and request hashes it has.
async fn check(id: &str) -> Result<(u64, u64)> {
    let mut reader = Reader::peek(id).await?;
    let (mut state, mut checker) =
        (State { distrusts_digests: true, ..State::default() }, Checker::default());
    let visit = |state: &mut State, event: &Envelope| {
        let checked = checker.check(state, event);
        checked.map_err(|fault| {
            Error::failed("CORRUPT", format!("event {} ({}) {fault}", event.seq, event.kind))
        })?;
        Ok(ControlFlow::Continue(()))
    };
    reader.walk(&mut state, visit).await?;
    state.surface.digest()?;
    if let torn @ 1.. = reader.log.torn_bytes().await? {
        remark(&format!(
            "warning: {id} ends in {torn} bytes of an unfinished write, which a resume cuts off"
        ))
        .await;
    }
    Ok((state.next_seq, checker.hashes))
}

#[derive(Default)]
struct Checker {
    before: Progress,
    hashes: u64,
    replaced_since_request: bool,
}

impl Checker {
    fn check(&mut self, state: &mut State, event: &Envelope) -> Result<(), Box<dyn std::error::Error>> {
        let before = std::mem::replace(&mut self.before, state.progress.clone());
        if is_boundary(&event.kind)
            && let Some(call) = before.open_calls.first()
        {
            return Err(format!("leaves the call `{}` without a result", call.id).into());
        }
        if let Some(message) = event.surface_message() {
            let replaces = event.replaces()?.is_some();
            self.replaced_since_request |= replaces;
            if message.role == Role::Tool && !replaces && before.call_answered_by(&message).is_none() {
                return Err("answers no open call".into());
            }
            if let Some(logged) = event.surface_digest
                && logged != state.surface.digest()?
            {
                return Err("does not match its digest: it, or an entry before it, has been changed".into());
            }
        }
        match Sent::of(event).transpose()? {
            Some(sent) => self.check_request(state, event, sent),
            None => Ok(()),
        }
    }

    fn check_request(
        &mut self,
        state: &mut State,
        event: &Envelope,
        sent: Sent,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let (entries, length) = (sent.entries as usize, state.surface.entries().len());
        let is_aside = event.kind == "request/aside";
        if entries > length || (entries < length && !is_aside) {
            return Err(format!("sent {entries} entries, but the surface had {length}").into());
        }
        if is_aside {
            return Ok(());
        }
        if std::mem::take(&mut self.replaced_since_request) {
            check_pairs(state.surface.entries())?;
        }
        let surface = state.surface.digest()?;
        let header = state.request_header().ok_or("has no `request/header` before it")?;
        if sent.hash != Some(digest::of_request(&surface, header.get())) {
            return Err("does not match its hash: the messages, settings or tools have been changed".into());
        }
        self.hashes += 1;
        Ok(())
    }
}

fn check_pairs(entries: &[(u64, Message)]) -> Result<(), String> {
    let mut progress = Progress::default();
    for (seq, message) in entries {
        if message.role == Role::Tool && progress.call_answered_by(message).is_none() {
            return Err(format!("sent the result {seq}, whose call had been replaced"));
        }
        progress.note_message(message);
    }
    progress
        .open_calls
        .first()
        .map_or(Ok(()), |call| Err(format!("sent the call `{}` without its result", call.id)))
}
