//! A session as every front end shows it. It is made from the log's events alone, so a stored session
//! looks as it did live. All of it serialises, in camel case, for a front end that draws elsewhere.
//!
//! Its texts are as the model or a tool wrote them: pass them through [`crate::printable`] for a terminal.

mod call;
mod diff;
mod status;
mod tools;
mod usage;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tenon_log::line::Envelope;
use tenon_sdk::types::Event;

pub use self::call::{Call, CallState, Kind, Location};
pub use self::diff::{Diff, DiffLine, LineKind};
pub use self::status::{Goal, Job, Part, Queued, Status, Subagent, Todo, TodoState};
pub use self::usage::{Price, Prices, Tokens, Usage};

pub(crate) const COMPACTING: &str = "Summarising the conversation to make room.";

/// How long to wait before drawing a text that is still arriving again. Each drawing takes time in its
/// length, so without this a long reply would cost its length squared.
pub fn redraw_pause(bytes: usize) -> Duration {
    Duration::from_micros(bytes as u64)
}

/// What one event changes.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Update {
    TurnStarted {
        turn: u64,
    },
    TurnEnded {
        turn: u64,
        /// `completed`, `aborted`, `error`, `max-tokens`, `max-steps` or `interrupted`.
        reason: String,
        /// What to tell the person, unless it completed.
        problem: Option<String>,
    },
    /// What the person sent, once a step has taken it. Until then it is in [`Status::queued`].
    User(Said),
    /// What a plugin told the model, such as the instructions or a subagent's answer.
    Context {
        source: String,
        text: String,
    },
    /// A whole reply, which takes the place of the deltas that were streamed of it.
    Reply {
        id: String,
        reasoning: String,
        text: String,
        /// It calls no tool, so it is the answer unless the turn is kept going.
        is_last: bool,
    },
    /// What was streamed since the last reply came to nothing.
    ReplyDiscarded,
    CallStarted(Call),
    /// The call with this id again, whole: it waits for approval, runs on, or has its outcome.
    CallChanged(Call),
    Notice {
        level: Level,
        text: String,
    },
    /// That part of [`View::status`] has changed.
    Status {
        part: Part,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Said {
    pub id: String,
    pub text: String,
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// Holds the status and the open calls. What has passed is the front end's to keep.
pub struct View {
    pub status: Status,
    workspace: String,
    prices: Prices,
    open: BTreeMap<String, Call>,
    /// The id of the call that each open approval is about.
    approvals: BTreeMap<String, String>,
    /// How many of the next messages are shortened copies of earlier ones.
    copies_due: usize,
    /// A summary is being put in place, after copies of the messages that it keeps.
    is_carrying: bool,
}

impl View {
    pub fn new(workspace: &str, prices: Prices) -> Self {
        Self {
            status: Status::new(workspace),
            workspace: workspace.into(),
            prices,
            open: BTreeMap::new(),
            approvals: BTreeMap::new(),
            copies_due: 0,
            is_carrying: false,
        }
    }

    /// Takes a page of stored lines, as `session-archive` gives them, and shows `show` each update.
    pub fn replay(&mut self, lines: &str, mut show: impl FnMut(&Self, Update)) {
        for line in tenon_log::line::split(lines) {
            let Ok(stored) = serde_json::from_str::<Envelope>(line) else { continue };
            let (type_, data) = (stored.kind.to_string(), stored.data().into());
            for update in self.apply(&Event { seq: stored.seq, time_ms: stored.time, type_, data }) {
                show(self, update);
            }
        }
    }

    /// The calls that have no outcome yet.
    pub fn open_calls(&self) -> impl Iterator<Item = &Call> {
        self.open.values()
    }

    /// Takes the session's events in order. One that is unknown or malformed changes nothing.
    pub fn apply(&mut self, event: &Event) -> Vec<Update> {
        let kind = event.type_.as_str();
        if self.copies_due > 0 && tenon_log::line::is_surface_type(kind) {
            self.copies_due -= 1;
            return Vec::new();
        }
        if matches!(kind, "step/start" | "step/end" | "request/sent" | "system/message" | "file/change") {
            return Vec::new();
        }
        let Ok(data) = serde_json::from_str::<Value>(&event.data) else { return Vec::new() };
        let shown = self.show(kind, &data, event.time_ms);
        let parts = self.status.note(kind, &data, &self.prices);
        shown.into_iter().chain(parts.into_iter().map(|part| Update::Status { part })).collect()
    }

    fn show(&mut self, kind: &str, data: &Value, time_ms: u64) -> Option<Update> {
        let notice = |level, text| Update::Notice { level, text };
        Some(match kind {
            "turn/start" => Update::TurnStarted { turn: data["turn"].as_u64()? },
            "turn/end" => {
                self.open.clear();
                self.approvals.clear();
                let reason = &data["reason"];
                Update::TurnEnded {
                    turn: data["turn"].as_u64()?,
                    reason: text(&reason["kind"]),
                    problem: problem(reason),
                }
            }
            "user/message" => match data["source"]["kind"].as_str()? {
                source if self.is_carrying && source != "compact-checkpoint" => return None,
                "user" => Update::User(Said::of(data)),
                source => Update::Context { source: source.into(), text: joined(&data["content"], "text") },
            },
            "assistant/message" => {
                let content = &data["message"]["content"];
                Update::Reply {
                    id: text(&data["message"]["id"]),
                    reasoning: joined(content, "reasoning"),
                    text: joined(content, "text"),
                    is_last: blocks(content, "tool-call").next().is_none(),
                }
            }
            "assistant/attempt" => Update::ReplyDiscarded,
            "tool/call" => {
                let arguments = data["arguments"].as_str()?;
                let input = serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into());
                self.start(text(&data["callId"]), None, data, input, time_ms)
            }
            "tool/ptc-dispatch-start" => {
                let parent = data["parentCallId"].as_str().map(String::from);
                self.start(text(&data["subCallId"]), parent, data, data["arguments"].clone(), time_ms)
            }
            "tool/result" => self.finish(&data["message"]["toolCallId"], &data["message"], data, time_ms)?,
            "tool/ptc-dispatch" => self.finish(&data["subCallId"], data, data, time_ms)?,
            "approval/asked" => {
                self.approvals.insert(text(&data["id"]), text(&data["callId"]));
                self.move_call(data["callId"].as_str()?, CallState::AwaitingApproval)?
            }
            "approval/decided" => {
                let call = self.approvals.remove(data["id"].as_str()?)?;
                self.move_call(&call, CallState::Running)?
            }
            tenon_sdk::notice::EVENT => {
                notice(Level::named(data["level"].as_str()), data["text"].as_str()?.into())
            }
            "llm/retry" => notice(Level::Warning, retry(data)),
            "compaction/start" => notice(Level::Info, COMPACTING.into()),
            "compaction/summary" | "compaction/end" | "session/end-seed" => {
                self.is_carrying = kind == "compaction/summary";
                return None;
            }
            "compaction/prune" => {
                self.copies_due = data["shadowedSeqs"].as_array()?.len();
                return None;
            }
            _ => return None,
        })
    }

    fn start(&mut self, id: String, parent: Option<String>, data: &Value, input: Value, now: u64) -> Update {
        let folders = call::Folders { workspace: &self.workspace, current: &self.status.cwd };
        let call = Call::new(id.clone(), parent, text(&data["name"]), input, folders, now);
        self.open.insert(id, call.clone());
        Update::CallStarted(call)
    }

    fn move_call(&mut self, id: &str, state: CallState) -> Option<Update> {
        let call = self.open.get_mut(id)?;
        call.state = state;
        Some(Update::CallChanged(call.clone()))
    }

    fn finish(&mut self, id: &Value, result: &Value, details: &Value, now: u64) -> Option<Update> {
        let mut call = self.open.remove(id.as_str()?)?;
        call.finish(result, details, now);
        Some(Update::CallChanged(call))
    }
}

impl Said {
    fn of(message: &Value) -> Self {
        let content = &message["content"];
        Self { id: text(&message["id"]), text: joined(content, "text"), images: images(content) }
    }
}

impl Level {
    pub(crate) fn named(name: Option<&str>) -> Self {
        match name {
            Some("error") => Self::Error,
            Some("warn" | "warning") => Self::Warning,
            _ => Self::Info,
        }
    }
}

fn problem(reason: &Value) -> Option<String> {
    Some(match reason["kind"].as_str()? {
        "completed" => return None,
        "aborted" => "Cancelled.".into(),
        "error" => text(&reason["error"]["message"]),
        "max-tokens" => "The reply was cut at the model's output limit.".into(),
        "max-steps" => "The turn has used all the steps that it may.".into(),
        "interrupted" => "Tenon ended in the middle of this turn.".into(),
        other => format!("The turn ended: {other}."),
    })
}

pub(crate) fn subject(tool: &str, input: &Value) -> String {
    tools::look(tool, input, call::Folders { workspace: ".", current: "." }).subject
}

pub(crate) fn retry(data: &Value) -> String {
    let cause = crate::glimpse(data["failure"]["message"].as_str().unwrap_or("the request failed"), 300);
    let number = |name| data[name].as_u64().unwrap_or_default();
    let (count, limit, delay) = (number("retry"), number("maxRetries"), number("delayMs"));
    format!("{cause} (retry {count} of {limit} in {}.{} s)", delay / 1000, delay % 1000 / 100)
}

/// Empty unless it is a string.
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(content).filter(move |block| block["type"] == kind)
}

fn joined(content: &Value, kind: &str) -> String {
    blocks(content, kind).filter_map(|block| block["text"].as_str()).collect()
}

fn images(content: &Value) -> Vec<Image> {
    let image = |block: &Value| {
        Some(Image { media_type: text(&block["mediaType"]), base64: block["base64"].as_str()?.into() })
    };
    blocks(content, "image").filter_map(image).collect()
}
