//! The conversation so far: what has been printed, what is due to be, and what is still under way.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::time::Instant;

use tenon_app::view::{Call, CallState, Level, Part, Prices, Queued, Status, Update, View};
use tenon_sdk::types::{Delta, Event};

use super::call::Shown;
use super::entry::{Detail, Entry, THOUGHT};
use super::stream::Stream;
use crate::draw::text::{Line, Style, hang, inside, paragraph};

/// For the pager. The terminal's own history has the rest, folded.
const MAX_KEPT: usize = 400;
/// Of a session that is resumed.
const MAX_REPLAYED: usize = 60;
const MAX_OPEN_REPLY_ROWS: usize = 8;
const THOUGHT_ROWS: usize = 2;

enum Due {
    Entry(Entry),
    /// Some of it may have been printed.
    Reply(Stream),
}

pub struct Transcript {
    view: View,
    kept: VecDeque<Entry>,
    due: VecDeque<Due>,
    reply: Stream,
    /// The reasoning that is arriving, until the reply's text starts.
    thought: String,
    has_shown_thought: bool,
    calls: Vec<Shown>,
    /// The last thing printed was a call of one row, so another may follow with no gap.
    is_in_run: bool,
    pub turn_started: Option<Instant>,
    /// Each turn that the person started, with their message.
    pub turns: Vec<(u64, String)>,
    turn: u64,
    /// The turn has taken its first step.
    is_under_way: bool,
    /// The title of each subagent's latest call, by its session.
    pub delegated: BTreeMap<String, String>,
}

impl Default for Transcript {
    fn default() -> Self {
        Self::new(Prices::new())
    }
}

impl Transcript {
    pub fn new(prices: Prices) -> Self {
        Self {
            view: View::new(&super::workspace(), prices),
            kept: VecDeque::new(),
            due: VecDeque::new(),
            reply: Stream::default(),
            thought: String::new(),
            has_shown_thought: false,
            calls: Vec::new(),
            is_in_run: false,
            turn_started: None,
            turns: Vec::new(),
            turn: 0,
            is_under_way: false,
            delegated: BTreeMap::new(),
        }
    }

    /// With `reprints`, the end of the other session is printed below this one.
    pub fn replace(&mut self, mut other: Self, reprints: bool) {
        let skipped = other.due.len().saturating_sub(if reprints { MAX_REPLAYED } else { 0 });
        other.due.drain(..skipped);
        if reprints && skipped > 0 {
            let note = "The session is longer than this. Ctrl-O shows more, and `tenon session export` all.";
            other.due.push_front(Due::Entry(Entry::Notice(Level::Info, note.into())));
        }
        other.due = self.due.drain(..).chain(other.due).collect();
        *self = other;
    }

    pub fn status(&self) -> &Status {
        &self.view.status
    }

    pub fn entries(&self) -> Vec<Entry> {
        let open = self.calls.iter().map(|call| Entry::Call(Box::new(call.clone())));
        let thought = (!self.thought.is_empty()).then(|| Entry::Reasoning(self.thought.clone()));
        self.kept.iter().cloned().chain(thought).chain(open).collect()
    }

    pub fn last_reply(&self) -> Option<&str> {
        self.kept
            .iter()
            .rev()
            .find_map(|entry| if let Entry::Reply(text) = entry { Some(&**text) } else { None })
    }

    /// A turn has started, or a message waits for one.
    pub fn is_used(&self) -> bool {
        self.turn > 0 || !self.status().queued.is_empty()
    }

    /// The message that is about to start a turn. It is drawn where it will stay.
    pub fn opening_message(&self) -> Option<&Queued> {
        self.status().queued.first().filter(|message| !message.steers && !self.is_under_way)
    }

    pub fn is_thinking(&self) -> bool {
        !self.thought.is_empty()
    }

    pub fn add(&mut self, entry: Entry) {
        self.keep(entry.clone());
        self.due.push_back(Due::Entry(entry));
        self.due.drain(..self.due.len().saturating_sub(4 * MAX_KEPT));
    }

    pub fn apply(&mut self, event: &Event) {
        self.is_under_way |= event.type_ == "step/start";
        for update in self.view.apply(event) {
            self.update(update);
        }
        if event.type_ == "turn/end" && is_for_a_refused_key(&event.data) {
            self.add(Entry::Notice(Level::Info, "/login stores another key.".into()));
        }
    }

    pub fn apply_of_subagent(&mut self, session: &str, event: &Event) {
        let is_known = self.status().subagents.iter().any(|subagent| subagent.id == session);
        if is_known
            && event.type_ == "tool/call"
            && let Some(Update::CallStarted(call)) =
                View::new(&self.status().cwd, Prices::new()).apply(event).pop()
        {
            self.delegated.insert(session.into(), call.title);
        }
    }

    pub fn stream(&mut self, deltas: Vec<Delta>) {
        if !self.status().running {
            return;
        }
        for delta in deltas {
            match delta {
                Delta::Reasoning(text) if self.reply.text.is_empty() => self.thought += &text,
                Delta::Reasoning(_) => {}
                Delta::Text(text) => {
                    self.end_thought();
                    self.reply.text += &text;
                }
            }
        }
    }

    pub fn end_turn(&mut self) {
        self.end_reply(None);
        self.calls.clear();
        (self.view.status.running, self.is_under_way) = (false, false);
    }

    pub fn printed(&mut self, call_id: &str, text: &str) {
        self.calls.iter_mut().filter(|shown| shown.call.id == call_id).for_each(|shown| shown.print(text));
    }

    pub fn take_finished(&mut self, columns: usize, rows: usize) -> Vec<Line> {
        let mut finished = Vec::new();
        for due in take(&mut self.due) {
            let entry = match due {
                Due::Entry(entry) => entry,
                Due::Reply(mut stream) => {
                    finished.extend(stream.advance(columns, 0));
                    self.is_in_run = false;
                    continue;
                }
            };
            let lines = entry.lines(columns, Detail::Folded);
            let is_short_call = matches!(entry, Entry::Call(_)) && lines.len() == 1;
            let joins = std::mem::replace(&mut self.is_in_run, is_short_call) && is_short_call;
            finished.extend((!joins).then(Line::default));
            finished.extend(lines);
        }
        finished.extend(self.reply.advance(columns, (rows / 3).clamp(1, MAX_OPEN_REPLY_ROWS)));
        finished
    }

    /// The last `height` rows of what is under way.
    pub fn unfinished(&self, columns: usize, height: usize) -> Vec<Line> {
        let mut lines = self.reply.open.clone();
        if let Some(message) = self.opening_message() {
            lines.push(Line::default());
            lines
                .extend(Entry::User { text: message.text.clone(), images: 0 }.lines(columns, Detail::Folded));
        }
        if self.is_thinking() {
            let room = inside(columns, 2);
            let mut thought =
                paragraph(self.thought.trim_end().lines().next_back().unwrap_or(""), THOUGHT, room);
            lines.push(Line::default());
            lines.extend(hang(
                &Line::of("∴ ", Style::DIM),
                thought.split_off(thought.len().saturating_sub(THOUGHT_ROWS)),
            ));
        }
        lines.extend((!self.calls.is_empty()).then(Line::default));
        lines.extend(self.calls.iter().flat_map(|call| call.lines(columns, Detail::Folded)));
        lines.split_off(lines.len().saturating_sub(height))
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::TurnStarted { turn } => (self.turn, self.turn_started) = (turn, Some(Instant::now())),
            Update::TurnEnded { reason, problem, .. } => {
                self.end_turn();
                let level = if reason == "error" { Level::Error } else { Level::Warning };
                problem.into_iter().for_each(|problem| self.add(Entry::Notice(level, problem)));
            }
            Update::User(said) => {
                if self.turns.last().is_none_or(|(turn, _)| *turn != self.turn) {
                    self.turns.push((self.turn, said.text.clone()));
                }
                self.add(Entry::User { text: said.text, images: said.images.len() });
            }
            Update::Reply { reasoning, text, .. } => {
                if !self.has_shown_thought {
                    self.thought = reasoning;
                }
                self.end_reply(Some(text));
            }
            Update::Context { source, text } => {
                news(&source, &text)
                    .into_iter()
                    .for_each(|news| self.add(Entry::Notice(Level::Info, news.into())));
            }
            Update::ReplyDiscarded => self.end_reply(None),
            Update::CallStarted(call) | Update::CallChanged(call) => self.change_call(call),
            Update::Notice { level, text } => self.add(Entry::Notice(level, text)),
            Update::Status { part: Part::Todos } if !self.status().todos.is_empty() => {
                self.add(Entry::Todos(self.status().todos.clone()));
            }
            Update::Status { part: Part::Subagents } => {
                let subagents = &self.view.status.subagents;
                self.delegated.retain(|id, _| subagents.iter().any(|it| it.running && it.id == *id));
            }
            _ => {}
        }
    }

    fn change_call(&mut self, call: Call) {
        let position = |id: &str| self.calls.iter().position(|shown| shown.call.id == id);
        if let Some(parent) = call.parent.as_deref().and_then(position) {
            return self.calls[parent].change_child(call);
        }
        let index = position(&call.id).unwrap_or(self.calls.len());
        match self.calls.get_mut(index) {
            Some(shown) => shown.change(call),
            None => self.calls.push(Shown::new(call)),
        }
        if !self.calls[index].call.state.is_open() {
            let shown = self.calls.remove(index);
            // The list itself has been shown.
            if !(shown.call.tool == "todo_write" && shown.call.state == CallState::Completed) {
                self.add(Entry::Call(Box::new(shown)));
            }
        }
    }

    fn end_thought(&mut self) {
        let thought = take(&mut self.thought);
        if !thought.trim().is_empty() {
            self.has_shown_thought = true;
            self.add(Entry::Reasoning(thought));
        }
    }

    /// `whole` is the reply as it was logged. With none, what has arrived is all there will be.
    fn end_reply(&mut self, whole: Option<String>) {
        self.end_thought();
        self.has_shown_thought = false;
        let mut stream = take(&mut self.reply);
        let whole = whole.unwrap_or_else(|| stream.text.clone());
        if stream.has_begun && stream.leads_to(&whole) {
            self.keep(Entry::Reply(whole.clone()));
            stream.text = whole;
            self.due.push_back(Due::Reply(stream));
        } else if !whole.trim().is_empty() {
            self.add(Entry::Reply(whole));
        }
    }

    fn keep(&mut self, entry: Entry) {
        self.kept.push_back(entry);
        self.kept.drain(..self.kept.len().saturating_sub(MAX_KEPT));
    }
}

/// Why the agent speaks with no word from the person.
fn news<'a>(source: &str, text: &'a str) -> Option<&'a str> {
    match source {
        "job" => text.lines().find(|line| !line.starts_with('<'))?.split(" `job_output`").next(),
        "schedule" => Some("A scheduled prompt has fallen due."),
        "goal" => Some("Going on with the goal."),
        "subagent-settled" => Some("A subagent has reported back."),
        _ => None,
    }
}

fn is_for_a_refused_key(turn_end: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(turn_end)
        .is_ok_and(|end| end["reason"]["error"]["code"] == "AUTH")
}
