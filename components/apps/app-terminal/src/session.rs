//! The agent that is on the screen, and how another takes its place.

use std::rc::Rc;

use tenon_app::workspace::once_unlocked;
use tenon_app::{commands, flags};
use tenon_log::line::{self, Envelope};
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::types::{AgentOptions, Event, History, Route};
use tenon_sdk::{Error, Result, Scope, State, consent, llm_models, scopes, session_archive, session_keeper};

use crate::input::completion;
use crate::show::status::Settings;
use crate::show::transcript::Transcript;
use crate::{conversation, ui};

pub struct Session {
    pub agent: Agent,
    pub id: String,
    pub scope: Scope,
    /// The name of its preset.
    pub preset: String,
    options: AgentOptions,
}

/// What is printed when another agent takes over, with words on why.
pub enum Arrival {
    Quiet(String),
    /// The end of its session comes first.
    Reprinted(String),
}

/// The id of a session, and its new events.
type Appended = (String, Vec<Event>);

static CURRENT: State<Option<Rc<Session>>> = State::new(None);
/// While a session is being opened, events wait here: its id is not known yet, nor its log read.
static WITHHELD: State<Option<Vec<Appended>>> = State::new(None);
/// The sessions that this process has made. One that is left unused is deleted.
static MADE: State<Vec<String>> = State::new(Vec::new());

pub fn current() -> Result<Rc<Session>> {
    CURRENT.get().ok_or_else(|| Error::failed("NO_AGENT", "no session is open; /new starts one"))
}

pub fn is_at(scope: &Scope) -> bool {
    current().is_ok_and(|session| session.scope.place() == scope.place())
}

pub fn is_of_subagent(lineage: &[u64]) -> bool {
    current().is_ok_and(|session| lineage.iter().skip(1).any(|&place| place == session.scope.place()))
}

pub fn observe(id: String, events: Vec<Event>) {
    if WITHHELD.with(|withheld| withheld.is_some()) {
        return WITHHELD.with(|withheld| withheld.get_or_insert_default().push((id, events)));
    }
    let is_own = current().is_ok_and(|session| session.id == id);
    for event in &events {
        ui::with(|ui| {
            if is_own { ui.transcript.apply(event) } else { ui.transcript.apply_of_subagent(&id, event) }
        });
        if is_own && event.type_ == "turn/end" {
            conversation::resume_queue();
        }
    }
}

pub async fn open_first(options: AgentOptions) -> Result<()> {
    open(options, true).await
}

pub fn note_made(id: &str) {
    MADE.with(|made| made.push(id.into()));
}

/// With the model that the session last used.
pub async fn resume(id: String) -> Result<()> {
    let max_steps = current().ok().and_then(|session| session.options.max_steps);
    let options = AgentOptions { history: History::Resume(id), max_steps, ..flags::defaults() };
    arrive(options, Arrival::Reprinted("Resumed.".into())).await
}

/// With the model that is in use. The agent stays as it is if the other cannot start.
pub async fn switch(history: History, preset: Option<String>, arrival: Arrival) -> Result<()> {
    let options = next_options(history).await;
    arrive(AgentOptions { preset: preset.or(options.preset.clone()), ..options }, arrival).await
}

/// An agent keeps the ceiling that it started with, and so does all that it left running. So a new
/// permission takes a new agent on the same session.
pub async fn change_permission(level: &str) -> Result<()> {
    let options = next_options(History::Resume(current()?.id.clone())).await;
    consent::choose_level(level)?;
    reopen(options, commands::permission_changed(level)).await
}

async fn reopen(options: AgentOptions, note: String) -> Result<()> {
    CURRENT.set(None);
    ui::errand("Opening the session", once_unlocked(|| open(options.clone(), false))).await?;
    ui::say(note);
    Ok(())
}

/// An agent ends when a plugin that it stands on fails or is replaced. Its log is enough to go on.
async fn outlive(scope: Scope) -> Result<()> {
    scope.cancelled().await;
    scopes::own().settled().await;
    if !is_at(&scope) {
        return Ok(());
    }
    let Settings { provider, model, effort: reasoning_effort, .. } = ui::peek(|ui| ui.settings.clone());
    let route = Route { provider: Some(provider), model: Some(model), reasoning_effort, ..Route::default() };
    let options = AgentOptions { route, ..next_options(History::Resume(current()?.id.clone())).await };
    ui::with(|ui| ui.transcript.end_turn());
    Box::pin(reopen(options, "The agent was restarted, as a plugin that it needs was.".into())).await
}

/// Ends the agent. Returns its session's id, unless that was never used and has been deleted.
pub async fn close() -> Option<String> {
    let session = CURRENT.with(Option::take)?;
    ui::with(|ui| ui.transcript.end_turn());
    ui::errand("Closing", session.agent.close()).await.ok();
    let (id, is_used) = (session.id.clone(), ui::peek(|ui| ui.transcript.is_used()));
    if !is_used {
        discard(session).await;
    }
    is_used.then_some(id)
}

pub async fn refresh_settings() -> Result<()> {
    let session = current()?;
    let Route { provider, model, reasoning_effort: effort, .. } = session.agent.model().await?;
    let settings = Settings {
        provider: provider.unwrap_or_default(),
        model: model.unwrap_or_default(),
        effort,
        context_window: llm_models::current(&session.scope).await.ok().and_then(|model| model.context_window),
        permission: consent::level_of(&session.scope).unwrap_or_default(),
        preset: Some(session.preset.clone()).filter(|name| name != "standard"),
    };
    ui::with(|ui| ui.settings = settings);
    Ok(())
}

async fn next_options(history: History) -> AgentOptions {
    let Ok(session) = current() else { return AgentOptions { history, ..flags::defaults() } };
    let route = session.agent.model().await.unwrap_or_else(|_| session.options.route.clone());
    AgentOptions { history, route, preset: Some(session.preset.clone()), ..session.options.clone() }
}

async fn arrive(options: AgentOptions, arrival: Arrival) -> Result<()> {
    let unused = current().ok().filter(|_| !ui::peek(|ui| ui.transcript.is_used()));
    let (reprints, note) = match arrival {
        Arrival::Quiet(note) => (false, note),
        Arrival::Reprinted(note) => (true, note),
    };
    ui::errand("Opening the session", open(options, reprints)).await?;
    ui::say(note);
    if let Some(unused) = unused {
        discard(unused).await;
    }
    Ok(())
}

async fn open(options: AgentOptions, reprints: bool) -> Result<()> {
    WITHHELD.set(Some(Vec::new()));
    let opened = start(options).await;
    let mut withheld = WITHHELD.with(Option::take).unwrap_or_default();
    let opened = opened.map(|(session, transcript, next_seq)| {
        for (_, events) in withheld.iter_mut().filter(|(id, _)| *id == session.id) {
            events.retain(|event| event.seq >= next_seq);
        }
        ui::spawn(outlive(session.scope.share()));
        CURRENT.set(Some(Rc::new(session)));
        ui::with(|ui| ui.transcript.replace(transcript, reprints));
    });
    withheld.into_iter().for_each(|(id, events)| observe(id, events));
    opened?;
    completion::fetch_commands().await?;
    refresh_settings().await
}

/// Also gives what the log holds, and the seq that follows it.
async fn start(options: AgentOptions) -> Result<(Session, Transcript, u64)> {
    let agent = agents::start(options.clone()).await?;
    let id = agent.id().await?;
    let scope = agent.scope().await.map_err(|error| {
        Error::Unavailable(format!("{error}; build it against today's WIT, or run `tenon --profile plain`"))
    })?;
    let (mut transcript, mut next_seq) = (Transcript::new(ui::peek(|ui| ui.prices.clone())), 0);
    let mut preset = options.preset.clone();
    if options.history == History::Fresh {
        note_made(&id);
    } else {
        let (header, pages) = session_archive::read(&scope, id.clone(), 0).await?;
        preset.get_or_insert(header.preset);
        while let Some(page) = pages.next().await? {
            for text in line::split(&page) {
                let event = Envelope::parse(text, next_seq)
                    .map_err(|why| Error::failed("CORRUPT", why.to_string()))?;
                let data = event.data().into();
                transcript.apply(&Event {
                    seq: event.seq,
                    time_ms: event.time,
                    type_: event.kind.into(),
                    data,
                });
                next_seq += 1;
            }
        }
    }
    let (preset, _) = scopes::open_preset(preset).await?;
    Ok((Session { agent, id, scope, preset, options }, transcript, next_seq))
}

/// Otherwise `--continue` would find the empty session, and not the one before it.
async fn discard(session: Rc<Session>) {
    let id = session.id.clone();
    drop(session);
    if MADE.get().contains(&id) {
        let scope = scopes::own();
        once_unlocked(|| session_keeper::delete(&scope, id.clone())).await.ok();
    }
}
