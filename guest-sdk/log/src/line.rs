//! One event as a line of the log.

use std::borrow::Cow;
use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tenon_sdk::types::{Message, Role, Span};
use tenon_sdk::{Error, Result};

use crate::LoggedMessage;

/// Half of the default limit on a call between plugins, so that what is accepted can be stored and read.
pub const MAX_APPEND_BYTES: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    pub seq: u64,
    #[serde(default)]
    pub time: u64,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub surface_op: Option<&'a RawValue>,
    /// The surface's digest with this entry in it, so that opening a log need not hash it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface_digest: Option<&'a str>,
    /// The line that it was read from.
    #[serde(skip)]
    pub text: &'a str,
}

impl<'a> Envelope<'a> {
    /// `due` is the seq that it must have.
    pub fn parse(text: &'a str, due: u64) -> Result<Self, Box<dyn std::error::Error>> {
        let envelope = Self { text, ..serde_json::from_str(text)? };
        if envelope.seq != due {
            return Err(format!("seq {} where {due} was due", envelope.seq).into());
        }
        Ok(envelope)
    }

    pub fn data(&self) -> &'a str {
        self.data.map_or("null", RawValue::get)
    }

    /// The message of a surface event.
    pub fn message(&self) -> serde_json::Result<Message> {
        #[derive(Deserialize)]
        struct Wrapped<'a> {
            #[serde(borrow)]
            message: LoggedMessage<'a>,
        }
        Ok(if self.kind == surface_type(Role::User) {
            serde_json::from_str::<LoggedMessage>(self.data())?.into()
        } else {
            serde_json::from_str::<Wrapped>(self.data())?.message.into()
        })
    }

    /// `None` for an event that is not on the surface.
    pub fn surface_message(&self) -> Option<Message> {
        is_surface_type(&self.kind).then(|| self.message().ok())?
    }

    /// The span that a surface event takes the place of.
    pub fn replaces(&self) -> serde_json::Result<Option<Span>> {
        let Some(op) = self.surface_op.filter(|op| op.get() != r#""append""#) else { return Ok(None) };
        let Replace { start_seq, end_seq } = serde_json::from_str(op.get())?;
        Ok(Some(Span { first_seq: start_seq, last_seq: end_seq }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "op", rename = "replace", rename_all = "camelCase")]
struct Replace {
    start_seq: u64,
    end_seq: u64,
}

pub fn surface_op(replaces: Option<Span>) -> Result<Box<RawValue>> {
    match replaces {
        None => raw(&"append"),
        Some(span) => raw(&Replace { start_seq: span.first_seq, end_seq: span.last_seq }),
    }
}

pub fn surface_type(role: Role) -> &'static str {
    match role {
        Role::System => "system/message",
        Role::User => "user/message",
        Role::Assistant => "assistant/message",
        Role::Tool => "tool/result",
    }
}

pub fn is_surface_type(kind: &str) -> bool {
    [Role::System, Role::User, Role::Assistant, Role::Tool].map(surface_type).contains(&kind)
}

/// Checks a plugin's JSON and puts it on one line: in valid JSON a line break is only ever white space.
pub fn checked_json(text: &str) -> Result<Box<RawValue>> {
    let value: &RawValue = serde_json::from_str(text).map_err(invalid)?;
    if !value.get().bytes().any(|byte| matches!(byte, b'\n' | b'\r')) {
        return Ok(value.to_owned());
    }
    RawValue::from_string(value.get().replace(['\n', '\r'], " ")).map_err(invalid)
}

pub fn raw(value: &impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(value).map_err(invalid)
}

pub fn encode(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(invalid)? + "\n")
}

pub fn invalid(cause: impl Display) -> Error {
    Error::failed("INVALID_EVENT", format!("nothing was logged: {cause}"))
}

/// The lines of a batch, without any that an editor has left blank.
pub fn split(lines: &str) -> impl Iterator<Item = &str> {
    lines.lines().filter(|line| !line.trim_start().is_empty())
}

/// For the line where the event `seq` was due.
pub fn corrupt(id: &str, seq: u64, cause: impl Display) -> Error {
    // The header is line 1, and seqs count from 0.
    let (line, way_out) = (seq + 2, way_out(id));
    let message = format!(
        "line {line} of the log of session `{id}` is damaged ({cause}); it was left as it is. {way_out}"
    );
    Error::failed("CORRUPT", message)
}

pub(crate) fn way_out(id: &str) -> String {
    format!("`tenon session recover {id}` copies all that comes before into a new session")
}
