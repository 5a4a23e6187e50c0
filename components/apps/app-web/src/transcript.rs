//! One session as a list of entries, each with the version at which it last changed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_app::view::{Call, Prices, Update, View};
use tenon_sdk::types::{Event, Header};

use crate::markdown;

const PAGE: usize = 60;
/// A page that has missed more than this starts afresh.
const MAX_CHANGES: usize = 600;
/// Of a call's output, arguments and changed lines. The log has the rest.
const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_DIFF_LINES: usize = 400;

enum Content {
    /// Its Markdown is parsed only if a page asks for it.
    Reply {
        text: String,
        reasoning: String,
    },
    Call(Box<Call>),
    /// As the page takes it.
    Ready(Value),
}

struct Entry {
    content: Content,
    seq: u64,
    version: u64,
    images: usize,
    is_cut: bool,
}

pub struct Transcript {
    pub header: Header,
    pub view: View,
    /// Versions count within it.
    pub epoch: u64,
    pub version: u64,
    pub next_seq: u64,
    entries: Vec<Entry>,
    /// The entry of each call that has no outcome yet.
    open_calls: BTreeMap<String, usize>,
    turn_started_ms: u64,
}

/// Says whether anything had to go.
fn shorten(call: &mut Call) -> bool {
    let mut is_cut = false;
    for text in
        [&mut call.output].into_iter().chain(&mut call.body).filter(|text| text.len() > MAX_TEXT_BYTES)
    {
        let (head, tail) = (
            text.floor_char_boundary(MAX_TEXT_BYTES / 2),
            text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2),
        );
        (*text, is_cut) = (format!("{}\n…\n{}", &text[..head], &text[tail..]), true);
    }
    if let Some(diff) = &mut call.diff {
        (diff.before, diff.after) = (None, String::new());
        let mut room = MAX_DIFF_LINES;
        diff.hunks.retain_mut(|hunk| {
            is_cut |= hunk.len() > room;
            hunk.truncate(room);
            room -= hunk.len();
            !hunk.is_empty()
        });
    }
    if call.input.to_string().len() > MAX_TEXT_BYTES {
        (call.input, is_cut) = (Value::Null, true);
    }
    is_cut
}

impl Transcript {
    pub fn new(header: Header, prices: Prices) -> Self {
        Self {
            view: View::new(&header.cwd, prices),
            header,
            epoch: tenon_log::since_epoch().as_micros() as u64,
            version: 0,
            next_seq: 0,
            entries: Vec::new(),
            open_calls: BTreeMap::new(),
            turn_started_ms: 0,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        (self.next_seq, self.version) = (event.seq + 1, self.version + 1);
        for update in self.view.apply(event) {
            match update {
                Update::TurnStarted { .. } => self.turn_started_ms = event.time_ms,
                Update::TurnEnded { turn, reason, problem } => {
                    let took = event.time_ms.saturating_sub(self.turn_started_ms);
                    let ended = json!({ "type": "turnEnded", "turn": turn, "reason": reason, "problem": problem, "durationMs": took });
                    self.entries.push(self.entry(Content::Ready(ended)));
                }
                Update::User(said) => {
                    let entry = self.entry(Content::Ready(json!({ "type": "user", "text": said.text })));
                    self.entries.push(Entry { images: said.images.len(), ..entry });
                }
                Update::CallStarted(call) | Update::CallChanged(call) => self.put_call(call),
                Update::Reply { text, reasoning, .. } if text.trim().is_empty() && reasoning.is_empty() => {}
                Update::Reply { text, reasoning, .. } => {
                    self.entries.push(self.entry(Content::Reply { text, reasoning }));
                }
                Update::Context { .. } | Update::Notice { .. } => {
                    self.entries.push(self.entry(Content::Ready(json!(update))));
                }
                Update::ReplyDiscarded | Update::Status { .. } => {}
            }
        }
    }

    /// Adds what the log does not hold, such as the output of a command.
    pub fn remark(&mut self, item: Value) {
        self.version += 1;
        self.entries.push(self.entry(Content::Ready(item)));
    }

    fn entry(&self, content: Content) -> Entry {
        Entry {
            content,
            seq: self.next_seq.saturating_sub(1),
            version: self.version,
            images: 0,
            is_cut: false,
        }
    }

    fn put_call(&mut self, mut call: Call) {
        let known = self.open_calls.remove(&call.id);
        if call.state.is_open() {
            self.open_calls.insert(call.id.clone(), known.unwrap_or(self.entries.len()));
        }
        let (images, is_cut) = (std::mem::take(&mut call.images).len(), shorten(&mut call));
        let entry = Entry { images, is_cut, ..self.entry(Content::Call(Box::new(call))) };
        match known {
            Some(index) => self.entries[index] = entry,
            None => self.entries.push(entry),
        }
    }

    fn item(&self, index: usize) -> Value {
        let Entry { content, seq, images, is_cut, .. } = &self.entries[index];
        let mut item = match content {
            Content::Ready(item) => item.clone(),
            Content::Reply { text, reasoning } => {
                json!({ "type": "reply", "text": text, "reasoning": reasoning, "markdown": markdown::parse(text) })
            }
            Content::Call(call) => {
                let prose = call.body.as_deref().filter(|_| call.language.as_deref() == Some("markdown"));
                json!({ "type": "call", "call": call, "markdown": prose.map(markdown::parse) })
            }
        };
        (item["index"], item["seq"], item["images"], item["isCut"]) =
            (json!(index), json!(seq), json!(images), json!(is_cut));
        item
    }

    pub fn page_before(&self, end: usize) -> Vec<Value> {
        let end = end.min(self.entries.len());
        (end.saturating_sub(PAGE)..end).map(|index| self.item(index)).collect()
    }

    /// `None` if there is too much.
    pub fn changed_since(&self, version: u64) -> Option<Vec<Value>> {
        let changed: Vec<_> =
            (0..self.entries.len()).filter(|&index| self.entries[index].version > version).collect();
        (changed.len() <= MAX_CHANGES).then(|| changed.into_iter().map(|index| self.item(index)).collect())
    }
}
