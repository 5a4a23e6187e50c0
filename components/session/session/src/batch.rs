//! Turns items into events. Nothing changes until all of them have passed, so an append is whole.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use tenon_log::line::{self, Envelope, MAX_APPEND_BYTES};
use tenon_log::progress::{OpenCall, Progress, is_boundary};
use tenon_log::{LoggedMessage, State, digest, since_epoch, surface};
use tenon_sdk::types::{Event, Item, Message, NewEvent, NewMessage, Output, Role, Span};
use tenon_sdk::{Error, Result};

/// What an append adds, for the listeners and for the disk.
#[derive(Default)]
pub struct Appended {
    pub events: Vec<Event>,
    pub lines: String,
}

pub fn append(state: &mut State, items: Vec<Item>) -> Result<Appended> {
    let mut batch = Batch {
        seq: state.next_seq,
        time: since_epoch().as_millis() as u64,
        progress: state.progress.clone(),
        digest: Some(state.surface.digest()?),
        entries: Vec::new(),
        appended: Appended::default(),
    };
    for item in items {
        match item {
            Item::Event(event) => batch.add_event(event)?,
            Item::Message(message) => batch.add_message(message)?,
        }
    }
    batch.check(state)?;
    batch.commit(state)
}

/// The items that mark a resume, after closing the step and turn that a crash left open.
pub fn repair(progress: &Progress) -> Vec<Item> {
    let Progress { turn, step, in_turn, in_step, .. } = *progress;
    let events = [
        in_step.then(|| ("step/end", json!({ "turn": turn, "step": step }))),
        in_turn.then(|| ("turn/end", json!({ "turn": turn, "reason": { "kind": "interrupted" } }))),
        Some(("session/end-seed", json!({}))),
    ];
    let events = events.into_iter().flatten();
    events.map(|(kind, data)| Item::event(kind, data)).collect()
}

struct Batch {
    seq: u64,
    time: u64,
    progress: Progress,
    /// Unknown from the first replacement on.
    digest: Option<String>,
    entries: Vec<Entry>,
    appended: Appended,
}

struct Entry {
    seq: u64,
    message: Message,
    replaces: Option<Span>,
}

type Fields = BTreeMap<String, Box<RawValue>>;

/// An event's data with the session's position in front.
#[derive(Serialize)]
struct Positioned<'a> {
    turn: u32,
    step: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<LoggedMessage<'a>>,
    #[serde(flatten)]
    fields: Fields,
}

/// The data of `user/message`, which is the message itself.
#[derive(Serialize)]
struct Bare<'a> {
    #[serde(flatten)]
    message: LoggedMessage<'a>,
    #[serde(flatten)]
    fields: Fields,
}

impl Batch {
    fn add_event(&mut self, NewEvent { type_: kind, data }: NewEvent) -> Result<()> {
        if line::is_surface_type(&kind) {
            return Err(line::invalid(format!("`{kind}` is on the surface, so append it as a message")));
        }
        if kind.is_empty() || kind == "session" {
            return Err(line::invalid(format!("`{kind}` is no event type; use one such as `todo/write`")));
        }
        if is_boundary(&kind) {
            for call in self.progress.open_calls.clone() {
                self.add_message(unanswered(call))?;
            }
        }
        let data = match kind.as_str() {
            "tool/call" => self.positioned(None, fields(&data)?)?,
            _ => line::checked_json(&data)?,
        };
        self.progress.note_event(&kind, data.get());
        self.write(kind, data, None)
    }

    fn add_message(&mut self, NewMessage { mut message, details, replaces }: NewMessage) -> Result<()> {
        if message.id.is_empty() {
            message.id = format!("message-{}", self.seq);
        }
        message.source = line::checked_json(&message.source)?.get().into();
        if replaces.is_none() {
            // Providers refuse a history that holds a stray result, and the log cannot take it back.
            if message.role == Role::Tool && self.progress.call_answered_by(&message).is_none() {
                return Err(Error::failed(
                    "NO_OPEN_CALL",
                    "this result answers no open call, so it was not logged",
                ));
            }
            self.progress.note_message(&message);
        }
        let before = self.digest.take().filter(|_| replaces.is_none());
        self.digest = before.map(|before| digest::chain(&before, &message)).transpose()?;

        let logged = LoggedMessage::new(&message)?;
        let mut fields = details.as_deref().map(fields).transpose()?.unwrap_or_default();
        let data = if message.role == Role::User {
            fields.retain(|name, _| !LoggedMessage::FIELDS.contains(&name.as_str()));
            line::raw(&Bare { message: logged, fields })?
        } else {
            self.positioned(Some(logged), fields)?
        };
        let kind = line::surface_type(message.role);
        self.entries.push(Entry { seq: self.seq, message, replaces });
        self.write(kind.into(), data, Some(&line::surface_op(replaces)?))
    }

    fn positioned(&self, message: Option<LoggedMessage>, mut fields: Fields) -> Result<Box<RawValue>> {
        fields.retain(|name, _| !matches!(name.as_str(), "turn" | "step" | "message"));
        line::raw(&Positioned { turn: self.progress.turn, step: self.progress.step, message, fields })
    }

    fn write(&mut self, kind: String, data: Box<RawValue>, surface_op: Option<&RawValue>) -> Result<()> {
        self.appended.lines += &line::encode(&Envelope {
            kind: kind.as_str().into(),
            seq: self.seq,
            time: self.time,
            data: Some(&data),
            surface_op,
            surface_digest: surface_op.and(self.digest.as_deref()),
            text: "",
        })?;
        let data = Box::<str>::from(data).into();
        self.appended.events.push(Event { seq: self.seq, time_ms: self.time, type_: kind, data });
        self.seq += 1;
        Ok(())
    }

    fn check(&self, state: &State) -> Result<()> {
        let bytes = self.appended.lines.len();
        if bytes > MAX_APPEND_BYTES {
            let message = format!(
                "{bytes} bytes cannot be logged at once; the limit is {MAX_APPEND_BYTES}, so pass large text as a file"
            );
            return Err(Error::failed("TOO_LARGE", message));
        }
        if self.entries.iter().all(|entry| entry.replaces.is_none()) {
            return Ok(());
        }
        let mut seqs = state.surface.seqs();
        for entry in &self.entries {
            match entry.replaces {
                Some(span) => drop(seqs.splice(surface::locate(&seqs, span)?, [entry.seq])),
                None => seqs.push(entry.seq),
            }
        }
        Ok(())
    }

    fn commit(self, state: &mut State) -> Result<Appended> {
        for Entry { seq, message, replaces } in self.entries {
            state.surface.put(seq, message, replaces, self.digest.clone())?;
        }
        for event in self.appended.events.iter().filter(|event| !line::is_surface_type(&event.type_)) {
            state.remember(event.clone());
        }
        state.next_seq = self.seq;
        state.progress = self.progress;
        Ok(self.appended)
    }
}

fn fields(object: &str) -> Result<Fields> {
    serde_json::from_str(line::checked_json(object)?.get()).map_err(line::invalid)
}

fn unanswered(OpenCall { id, started }: OpenCall) -> NewMessage {
    let (code, text) = if started {
        (
            "TOOL_OUTCOME_UNKNOWN",
            "this call was interrupted, and may have done all, part or none of its work. \
             Look at the current state before you repeat it.",
        )
    } else {
        ("TOOL_NOT_STARTED", "the step ended before this call ran. Make it again if it is still needed.")
    };
    NewMessage {
        message: Message::tool_result(&id, Output::error(code, text)),
        details: Some(json!({ "error": { "name": "Interrupted", "code": code } }).to_string()),
        replaces: None,
    }
}
