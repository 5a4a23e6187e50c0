//! What a list shows of a session.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenon_sdk::types::Message;
use time::{Duration, UtcDateTime};

use crate::header::HeaderLine;
use crate::line::Envelope;

pub const TITLE_EVENT: &str = "session/title";
pub const MAX_TITLE_CHARACTERS: usize = 80;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub cwd: String,
    pub created_at: u64,
    pub updated_at: u64,
    pub turns: u64,
    pub events: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its parent is the agent that it works for, and not a session that it was forked from.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_subagent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_from: Option<String>,
    /// Why the log could not be read to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Summary {
    pub fn new(id: &str, header: &HeaderLine) -> Self {
        let HeaderLine { cwd, created_at, parent_session: parent, imported_from, .. } = header.clone();
        Self {
            id: id.into(),
            cwd,
            created_at,
            updated_at: created_at,
            parent,
            is_subagent: header.delegation_depth > 0,
            imported_from,
            ..Self::default()
        }
    }

    pub fn note(&mut self, event: &Envelope) {
        let data = || serde_json::from_str::<Value>(event.data()).unwrap_or_default();
        self.events += 1;
        self.updated_at = self.updated_at.max(event.time);
        match &*event.kind {
            "turn/start" => self.turns += 1,
            TITLE_EVENT => self.title = title(data()["title"].as_str().unwrap_or_default()),
            "user/message" if self.title.is_empty() => {
                let task = event.message().ok().filter(|message| message.source_kind() == "user");
                self.title = title(&task.as_ref().map(Message::text).unwrap_or_default());
            }
            "request/header" => self.model = model_named(&data()["header"]["config"]),
            _ => {}
        }
    }
}

/// `provider/model`, from an object that has both.
pub fn model_named(fields: &Value) -> Option<String> {
    Some(format!("{}/{}", fields["provider"].as_str()?, fields["model"].as_str()?))
}

/// The first words of a text, on one line.
pub fn title(text: &str) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start: String = characters.by_ref().take(MAX_TITLE_CHARACTERS).collect();
    let is_cut = characters.any(|character| character != ' ');
    start.trim_end().to_owned() + if is_cut { "…" } else { "" }
}

/// As `2026-03-09 14:05`, in UTC.
pub fn date(time_ms: u64) -> String {
    let time = UtcDateTime::UNIX_EPOCH.saturating_add(Duration::seconds((time_ms / 1000) as i64));
    format!("{} {:02}:{:02}", time.date(), time.hour(), time.minute())
}
