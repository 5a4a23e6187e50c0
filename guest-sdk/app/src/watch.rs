//! Shows a running task on the console, and keeps its answer.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use tenon_log::LoggedMessage;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::types::{Event, Message};
use tenon_sdk::{Result, State};

use crate::view::{Level, Prices, Update, View};
use crate::{Answer, Happening, Outcome, Style, glimpse, json, progress};

const LABEL_WIDTH: usize = 30;
const JOB_WIDTH: usize = 80;

static WATCH: State<Option<Watch>> = State::new(None);

#[derive(Clone)]
pub struct Watch(Rc<RefCell<Watched>>);

struct Watched {
    style: Style,
    /// The task's session and its workspace, once the agent has started.
    session: Option<(String, String)>,
    /// What was logged while it started.
    early: Vec<(String, Vec<Event>)>,
    /// By session: the task's, and those of its subagents.
    views: BTreeMap<String, View>,
    json: json::Lines,
    last_reply: String,
    answer: Option<Answer>,
    has_had_a_turn: bool,
    /// A schedule started the running turn, so its reply does not answer the task.
    is_scheduled: bool,
    /// A command's own words, which are the answer unless it has started a turn.
    said: Option<String>,
    on_reader_left: Option<oneshot::Sender<()>>,
    reader_left: bool,
    /// Not yet written to standard output and to standard error.
    lines: String,
    remarks: String,
}

/// Shows what was appended to a session, while a task runs.
pub async fn observe(session: &str, events: &[Event]) -> Result<()> {
    let Some(watch) = WATCH.get() else { return Ok(()) };
    watch.show(|watched| watched.note(session, events)).await
}

impl Watch {
    pub fn begin(style: Style) -> Self {
        let watch = Self(Rc::new(RefCell::new(Watched {
            style,
            session: None,
            early: Vec::new(),
            views: BTreeMap::new(),
            json: json::Lines::default(),
            last_reply: String::new(),
            answer: None,
            has_had_a_turn: false,
            is_scheduled: false,
            said: None,
            on_reader_left: None,
            reader_left: false,
            lines: String::new(),
            remarks: String::new(),
        })));
        WATCH.set(Some(watch.clone()));
        watch
    }

    pub async fn follow(&self, session: String, workspace: &str) -> Result<()> {
        let followed = self.show(|watched| {
            if watched.style == Style::Json {
                watched.lines += &json::session(&session, workspace);
            }
            watched.session = Some((session, workspace.into()));
            for (session, events) in std::mem::take(&mut watched.early) {
                watched.note(&session, &events);
            }
        });
        followed.await
    }

    pub fn last_reply(&self) -> String {
        self.0.borrow().last_reply.clone()
    }

    pub fn set_answer(&self, answer: Answer) {
        self.0.borrow_mut().answer = Some(answer);
    }

    /// No later reply counts.
    pub fn keep_answer(&self) {
        let watched = &mut *self.0.borrow_mut();
        watched.answer.get_or_insert_with(|| Answer::Text(watched.last_reply.clone()));
    }

    pub async fn tell_if_a_turn_starts(&self, text: &str) -> Result<()> {
        let told = self.show(|watched| match watched.has_had_a_turn {
            _ if text.is_empty() => {}
            true => watched.tell(Level::Info, text),
            false => watched.said = Some(text.into()),
        });
        told.await
    }

    pub async fn waits_for(&self, holds: &[String]) -> Result<()> {
        let shown = self.show(|watched| {
            if watched.style == Style::Progress && !holds.is_empty() {
                watched.remarks += &crate::printable(&format!("Waiting for {}.\n", holds.join(", ")));
            }
        });
        shown.await
    }

    pub async fn tell_what_ends(&self) -> Result<()> {
        let told = self.show(|watched| {
            let jobs = watched.views.values().flat_map(|view| &view.status.jobs).filter(|job| job.running);
            let jobs: Vec<_> =
                jobs.map(|job| format!("{} ({})", job.id, glimpse(&job.label, JOB_WIDTH))).collect();
            for job in jobs {
                watched.tell(Level::Warning, &format!("the run is over, so the job {job} is stopped"));
            }
        });
        told.await
    }

    pub async fn reader_left(&self) {
        let (sender, left) = oneshot::channel();
        self.0.borrow_mut().on_reader_left = Some(sender);
        left.await.ok();
    }

    /// Says the last words, and returns the exit code.
    pub async fn end(self, outcome: Outcome) -> u8 {
        WATCH.set(None);
        self.show(Watched::sum_up).await.ok();
        let (style, reader_left, answer) = {
            let watched = &mut *self.0.borrow_mut();
            (watched.style, watched.reader_left, watched.answer.take())
        };
        match reader_left {
            true => outcome.exit_code,
            false => outcome.report(style, &answer.unwrap_or(Answer::Text(String::new()))).await,
        }
    }

    async fn show(&self, change: impl FnOnce(&mut Watched)) -> Result<()> {
        let [lines, remarks] = {
            let watched = &mut *self.0.borrow_mut();
            change(watched);
            [&mut watched.lines, &mut watched.remarks].map(std::mem::take)
        };
        if !lines.is_empty() {
            match console::write(Channel::Stdout, lines).await {
                Err(error) if error.code() == "CLOSED" => {
                    let watched = &mut *self.0.borrow_mut();
                    (watched.reader_left, watched.on_reader_left) = (true, None);
                }
                written => written?,
            }
        }
        if !remarks.is_empty() {
            // The work is worth more than the commentary on it.
            console::write(Channel::Stderr, remarks).await.ok();
        }
        Ok(())
    }
}

impl Watched {
    fn note(&mut self, session: &str, events: &[Event]) {
        let Some((own, workspace)) = self.session.clone() else {
            return self.early.push((session.into(), events.into()));
        };
        let view = self.views.remove(session);
        let mut view = view.unwrap_or_else(|| View::new(&workspace, Prices::new()));
        // What a resume has repaired belongs to an earlier run.
        let resumed = events.iter().rposition(|event| event.type_ == "session/end-seed");
        for event in &events[resumed.unwrap_or(0)..] {
            if session == own {
                self.note_own(event);
            }
            // The rest is not even parsed, unless it is to be shown.
            let is_told = ["job/", "notice/", "llm/retry"].iter().any(|start| event.type_.starts_with(start));
            if is_told || self.style == Style::Progress {
                for update in view.apply(event) {
                    self.note_update(&update, &view, session == own);
                }
            }
        }
        self.views.insert(session.into(), view);
    }

    fn note_own(&mut self, event: &Event) {
        if event.type_ == "turn/start" {
            (self.has_had_a_turn, self.is_scheduled) = (true, false);
            if let Some(said) = self.said.take() {
                self.tell(Level::Info, &said);
            }
        }
        if event.type_ == "user/message"
            && let Ok(message) = serde_json::from_str::<LoggedMessage>(&event.data)
        {
            match Message::from(message).source_kind().as_str() {
                "schedule" => self.is_scheduled = true,
                "user" | "stdin" => self.is_scheduled = false,
                _ => {}
            }
        }
        let style = if self.style == Style::Json { Style::Json } else { Style::Plain };
        let Some(happening) = Happening::of(event, style) else { return };
        if let Happening::Replied { reply, .. } = &happening
            && !self.is_scheduled
        {
            self.last_reply = reply.text();
        }
        if style == Style::Json {
            self.lines += &self.json.of(&happening);
        }
    }

    fn note_update(&mut self, update: &Update, view: &View, is_own: bool) {
        match update {
            Update::Notice { level, text } => self.tell(*level, text),
            _ if self.style != Style::Progress => {}
            _ if is_own => self.remarks += &progress::update(update, &view.status),
            Update::CallStarted(_) | Update::CallChanged(_) => {
                let label = glimpse(&view.status.title, LABEL_WIDTH);
                let lines = progress::update(update, &view.status);
                self.remarks.extend(lines.lines().map(|line| format!("  {label} | {line}\n")));
            }
            _ => {}
        }
    }

    fn tell(&mut self, level: Level, text: &str) {
        if self.style == Style::Json {
            self.lines += &json::notice(level, text);
        }
        self.remarks += &progress::notice(level, text);
    }

    fn sum_up(&mut self) {
        let Some((session, _)) = self.session.as_ref().filter(|_| self.style == Style::Progress) else {
            return;
        };
        let mut usage = crate::view::Usage::default();
        self.views.values().for_each(|view| usage.add(view.status.usage.total, None));
        if usage.total.prompt() > 0 {
            self.remarks += &format!("{usage}; {session}\n");
        }
    }
}
