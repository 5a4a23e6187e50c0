//! What the editor is shown of one session and its subagents, as `session/update` notifications.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_app::view::{Call, CallState, Level, Part, Said, Status, Update, View};
use tenon_sdk::types::{Delta, Event};
use tenon_serve::{desks, notify};

use crate::{CLIENT, CONFIG, content};

const MESSAGE: &str = "agent_message_chunk";
const THOUGHT: &str = "agent_thought_chunk";
/// Each update replaces the last, so only the end of a running command's output is sent.
const PRINTED_BYTES: usize = 4 << 10;

pub struct Screen {
    id: String,
    workspace: String,
    view: View,
    subagents: BTreeMap<String, View>,
    /// What has been sent of the reply that is arriving.
    streamed_text: String,
    streamed_reasoning: String,
    /// The editor joins neighbouring chunks, so a new message needs a break before it.
    ends_in_message: bool,
    /// By the call's id on the wire.
    printed: BTreeMap<String, String>,
    pub context_window: Option<u32>,
    /// How many have started since the session was opened.
    pub turns: u64,
}

impl Screen {
    pub fn new(id: &str, workspace: &str) -> Self {
        Self {
            id: id.into(),
            workspace: workspace.into(),
            view: View::new(workspace, CONFIG.get().prices),
            subagents: BTreeMap::new(),
            streamed_text: String::new(),
            streamed_reasoning: String::new(),
            ends_in_message: false,
            printed: BTreeMap::new(),
            context_window: None,
            turns: 0,
        }
    }

    pub fn status(&self) -> &Status {
        &self.view.status
    }

    pub fn send(&mut self, kind: &str, mut update: Value) {
        if [MESSAGE, THOUGHT, "user_message_chunk", "tool_call"].contains(&kind) {
            self.ends_in_message = kind == MESSAGE;
        }
        update["sessionUpdate"] = kind.into();
        let mut params = json!({ "sessionId": self.id });
        params["update"] = update;
        notify("session/update", params);
    }

    /// The editor has shown the person's prompt by itself.
    pub fn prompted(&mut self) {
        self.ends_in_message = false;
    }

    /// Takes in a page of the stored log. Unless it `is_shown`, it only brings the status up to date.
    pub fn replay(&mut self, lines: &str, is_shown: bool) {
        let mut updates = Vec::new();
        self.view.replay(lines, |_, update| updates.extend(is_shown.then_some(update)));
        let id = self.id.clone();
        for update in updates {
            match update {
                Update::User(said) => self.show_prompt(&said),
                Update::Reply { .. } | Update::CallStarted(_) | Update::CallChanged(_) => {
                    self.show(&id, update)
                }
                _ => {}
            }
        }
    }

    /// `source` is the session that logged it. Returns the parts of the session's own status that changed.
    pub fn apply(&mut self, source: &str, event: &Event) -> Vec<Part> {
        let view = match source == self.id {
            true => &mut self.view,
            false => self
                .subagents
                .entry(source.into())
                .or_insert_with(|| View::new(&self.workspace, <_>::default())),
        };
        let mut parts = Vec::new();
        for update in view.apply(event) {
            match update {
                Update::Status { part } => parts.extend((source == self.id).then_some(part)),
                update => self.show(source, update),
            }
        }
        parts.iter().for_each(|&part| self.show_status(part));
        parts
    }

    pub fn forget_subagent(&mut self, session: &str) {
        self.subagents.remove(session);
    }

    pub fn stream(&mut self, deltas: Vec<Delta>) {
        for delta in deltas {
            match delta {
                Delta::Text(text) => self.stream_text(&text),
                Delta::Reasoning(text) => {
                    self.chunk(THOUGHT, &text);
                    self.streamed_reasoning += &text;
                }
            }
        }
    }

    pub fn print(&mut self, source: &str, call_id: &str, text: &str) {
        let open = self.view_of(source).and_then(|view| view.open_calls().find(|call| call.id == call_id));
        let Some(call) = open.cloned() else { return };
        let id = self.wire_id(source, call_id);
        let printed = self.printed.entry(id.clone()).or_default();
        printed.push_str(text);
        printed.drain(..printed.ceil_char_boundary(printed.len().saturating_sub(PRINTED_BYTES)));
        let content = content::of_call(&call, printed);
        self.send("tool_call_update", json!({ "toolCallId": id, "content": content }));
    }

    /// A message of its own, from Tenon rather than the model.
    pub fn say(&mut self, markdown: &str) {
        let gap = if self.ends_in_message { "\n\n" } else { "" };
        self.chunk(MESSAGE, &format!("{gap}{markdown}"));
    }

    pub fn notice(&mut self, level: Level, text: &str) {
        if CLIENT.get().shows_notices {
            return self.send("notice", json!({ "severity": level, "title": text }));
        }
        self.say(&format!("> {}", text.replace('\n', "\n> ")));
    }

    pub fn show_status(&mut self, part: Part) {
        let Status { todos, title, usage, .. } = &self.view.status;
        match (part, self.context_window) {
            (Part::Todos, _) => {
                let entries = todos
                    .iter()
                    .map(|it| json!({ "content": it.content, "status": it.status, "priority": "medium" }));
                self.send("plan", json!({ "entries": entries.collect::<Vec<_>>() }));
            }
            (Part::Title, _) => self.send("session_info_update", json!({ "title": title })),
            (Part::Usage, Some(size)) => {
                let cost = usage.dollars.map(|amount| json!({ "amount": amount, "currency": "USD" }));
                self.send(
                    "usage_update",
                    json!({ "used": usage.context_tokens, "size": size, "cost": cost }),
                );
            }
            _ => {}
        }
    }

    /// The call that a question from `source` has come from, as on the wire, if there is no doubt of it.
    pub fn asking_call(&self, source: &str) -> Option<Value> {
        Some(self.call(source, desks::asking_call(self.view_of(source)?)?))
    }

    fn show(&mut self, source: &str, update: Update) {
        match update {
            Update::CallStarted(call) => self.send("tool_call", self.call(source, &call)),
            Update::CallChanged(call) => {
                self.printed.remove(&self.wire_id(source, &call.id));
                self.send("tool_call_update", self.call(source, &call));
            }
            Update::Notice { level, text } => self.notice(level, &text),
            _ if source != self.id => {}
            Update::Reply { reasoning, text, .. } => {
                // Deltas may have been missed, and a stored reply had none.
                self.chunk(THOUGHT, unsent(&reasoning, &self.streamed_reasoning));
                self.stream_text(unsent(&text, &self.streamed_text));
                self.end_reply();
            }
            Update::TurnStarted { .. } => self.turns += 1,
            Update::ReplyDiscarded | Update::TurnEnded { .. } => self.end_reply(),
            _ => {}
        }
    }

    fn show_prompt(&mut self, Said { text, images, .. }: &Said) {
        for image in images {
            self.send("user_message_chunk", json!({ "content": content::image(image) }));
        }
        self.chunk("user_message_chunk", text);
    }

    fn stream_text(&mut self, text: &str) {
        match (text, self.streamed_text.as_str()) {
            ("", _) => {}
            (_, "") => self.say(text),
            _ => self.chunk(MESSAGE, text),
        }
        self.streamed_text += text;
    }

    fn end_reply(&mut self) {
        self.streamed_text.clear();
        self.streamed_reasoning.clear();
    }

    fn chunk(&mut self, kind: &str, text: &str) {
        if !text.is_empty() {
            self.send(kind, json!({ "content": content::text(text) }));
        }
    }

    fn view_of(&self, source: &str) -> Option<&View> {
        if source == self.id { Some(&self.view) } else { self.subagents.get(source) }
    }

    /// Each session numbers its own calls.
    fn wire_id(&self, source: &str, call_id: &str) -> String {
        if source == self.id { call_id.into() } else { format!("{source}/{call_id}") }
    }

    fn call(&self, source: &str, call: &Call) -> Value {
        let title = match self.subagents.get(source) {
            Some(subagent) => format!("{}: {}", subagent.status.title, call.title),
            None => call.title.clone(),
        };
        json!({
            "toolCallId": self.wire_id(source, &call.id),
            "title": title,
            "name": call.tool,
            "kind": call.kind,
            "status": match call.state {
                CallState::AwaitingApproval => "pending",
                CallState::Running => "in_progress",
                CallState::Completed => "completed",
                CallState::Failed | CallState::Refused | CallState::Cancelled => "failed",
            },
            "locations": call.locations,
            "rawInput": call.input,
            "content": content::of_call(call, &call.output),
        })
    }
}

/// All of it, if what was streamed has a gap or was something else.
fn unsent<'a>(whole: &'a str, streamed: &str) -> &'a str {
    whole.strip_prefix(streamed).unwrap_or(if whole.trim() == streamed.trim() { "" } else { whole })
}
