//! All that the prompt prints.

use std::mem::take;

use tenon_app::view::{Prices, Status, View};
use tenon_app::{Happening, Style, printable, progress};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{Result, Scope, State, scopes};

struct Screen {
    session: String,
    /// The session's, learnt from its events, since deltas name no session.
    place: Option<u64>,
    /// Some of the reply that is arriving has been shown.
    streamed: bool,
    mid_line: bool,
    /// What arrives while a question is open, which nothing may print over.
    withheld: Option<String>,
    view: Option<View>,
    turns_ended: u64,
}

static SCREEN: State<Screen> = State::new(Screen {
    session: String::new(),
    place: None,
    streamed: false,
    mid_line: false,
    withheld: None,
    view: None,
    turns_ended: 0,
});

pub fn follow(session: &str) {
    let view = View::new(&scopes::own().ceiling().workspace, Prices::new());
    SCREEN.with(|screen| (screen.session, screen.view) = (session.to_owned(), Some(view)));
}

/// Since the prompt started.
pub fn status() -> Status {
    SCREEN.with(|screen| screen.view.as_ref().map(|view| view.status.clone())).unwrap_or_default()
}

/// Says so if what follows comes from inside the session's place.
pub async fn name_any_subagent(lineage: &[u64]) -> Result<()> {
    let own = SCREEN.with(|screen| screen.place);
    let is_inside = lineage.iter().skip(1).any(|place| Some(*place) == own);
    if is_inside { say("\nFor a subagent:").await } else { Ok(()) }
}

pub fn turns_ended() -> u64 {
    SCREEN.with(|screen| screen.turns_ended)
}

pub async fn print(text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    SCREEN.with(|screen| screen.mid_line = !text.ends_with('\n'));
    console::write(Channel::Stdout, printable(text)).await
}

/// Prints from the start of a line.
pub async fn begin(text: &str) -> Result<()> {
    print(&SCREEN.with(|screen| format!("{}{text}", screen.line_break()))).await
}

pub async fn say(line: &str) -> Result<()> {
    begin(&format!("{line}\n")).await
}

/// The terminal has echoed the person's Enter.
pub fn line_entered() {
    SCREEN.with(|screen| screen.mid_line = false);
}

pub fn withhold_work() {
    SCREEN.with(|screen| _ = screen.withheld.get_or_insert_default());
}

pub async fn release_work() -> Result<()> {
    begin(&SCREEN.with(|screen| screen.withheld.take()).unwrap_or_default()).await
}

pub async fn show_deltas(scope: &Scope, deltas: &[Delta]) -> Result<()> {
    let texts =
        deltas.iter().filter_map(|delta| if let Delta::Text(text) = delta { Some(&**text) } else { None });
    let text: String = texts.collect();
    if text.is_empty() || SCREEN.with(|screen| screen.place) != Some(scope.place()) {
        return Ok(());
    }
    SCREEN.with(|screen| screen.streamed = true);
    show_work(&text).await
}

pub async fn show_events(scope: &Scope, session: &str, events: &[Event]) -> Result<()> {
    let text = SCREEN.with(|screen| {
        if screen.session != session {
            return String::new();
        }
        screen.place = Some(scope.place());
        for event in events {
            screen.view.as_mut().map(|view| view.apply(event));
            screen.turns_ended += u64::from(event.type_ == "turn/end");
        }
        let happenings = events.iter().filter_map(|event| Happening::of(event, Style::Progress));
        let lines: String = happenings.map(|happening| screen.describe(&happening)).collect();
        if lines.is_empty() { lines } else { format!("{}{lines}", screen.line_break()) }
    });
    show_work(&text).await
}

async fn show_work(text: &str) -> Result<()> {
    match SCREEN.with(|screen| screen.withheld.as_mut().map(|withheld| withheld.push_str(text))) {
        Some(()) => Ok(()),
        None => print(text).await,
    }
}

impl Screen {
    fn line_break(&self) -> &'static str {
        if self.mid_line { "\n" } else { "" }
    }

    fn describe(&mut self, happening: &Happening) -> String {
        let was_streamed = take(&mut self.streamed);
        match happening {
            Happening::Replied { reply, .. } => match reply.text().trim() {
                text if was_streamed || text.is_empty() => String::new(),
                text => format!("{text}\n"),
            },
            _ => progress::warning(happening) + &progress::work(happening),
        }
    }
}
