//! The session log, and the surface of it that the model sees.

mod batch;
mod journal;

use std::rc::Rc;

use tenon_log::{Reader, line};
use tenon_sdk::exports::{session_reader, session_writer, sessions};
use tenon_sdk::types::{Event, Head, Header, Item, Message, Position, SurfaceRange};
use tenon_sdk::{Error, NoConfig, PerAgent, Plugin, Result, Scope, plugins};

use crate::journal::Journal;

static OPEN: PerAgent<Rc<Journal>> = PerAgent::new();

struct Sessions;

tenon_sdk::plugin!(Sessions, exports: [sessions, session_reader, session_writer]);

impl Plugin for Sessions {
    type Config = NoConfig;
}

impl sessions::Guest for Sessions {
    type Session = Attachment;

    async fn create(scope: &Scope, header: Header) -> Result<sessions::Session> {
        attach(scope, Journal::create(header).await?)
    }

    async fn open(scope: &Scope, id: String) -> Result<sessions::Session> {
        attach(scope, Journal::open(id).await?)
    }

    async fn describe(id: String) -> Result<Header> {
        Ok(Reader::peek(&id).await?.header.into())
    }

    async fn latest(cwd: String) -> Result<Option<String>> {
        tenon_log::latest(cwd).await
    }
}

/// The place that a session is attached to.
struct Attachment(Scope);

impl sessions::GuestSession for Attachment {
    async fn dispose(this: sessions::Session) {
        if let Some(journal) = OPEN.close(&this.get::<Self>().0)
            && let Err(error) = journal.sync().await
        {
            tenon_sdk::warn!("the last events of session `{}` were not stored: {error}", journal.id);
        }
    }
}

impl session_reader::Guest for Sessions {
    async fn current(scope: &Scope) -> Result<Head> {
        let journal = journal_of(scope)?;
        let mut state = journal.state.borrow_mut();
        Ok(Head {
            session: journal.id.clone(),
            surface: state.surface.range(),
            digest: state.surface.digest()?,
            estimated_tokens: state.surface.tokens(),
            position: Position { turn: state.progress.turn, step: state.progress.step },
        })
    }

    async fn surface(scope: &Scope, range: SurfaceRange, start: u32) -> Result<Vec<(u64, Message)>> {
        journal_of(scope)?.state.borrow().surface.page(range, start)
    }

    async fn last_message(scope: &Scope, source_kind: String) -> Result<Option<Message>> {
        Ok(journal_of(scope)?.state.borrow_mut().surface.last_message(&source_kind).cloned())
    }

    async fn last_event(scope: &Scope, kind: String) -> Result<Option<Event>> {
        Ok(journal_of(scope)?.state.borrow().last_events.get(&kind).cloned())
    }
}

impl session_writer::Guest for Sessions {
    async fn append(scope: &Scope, items: Vec<Item>, sync: bool) -> Result<()> {
        let caller = plugins::caller().ok_or_else(|| Error::Denied("only a plugin may append".into()))?;
        for item in &items {
            match item {
                Item::Event(new) => caller.may("append", &new.type_)?,
                Item::Message(new) => {
                    let grant = if new.replaces.is_some() { "replace" } else { "append" };
                    caller.may(grant, line::surface_type(new.message.role))?;
                }
            }
        }
        journal_of(scope)?.append(scope, items, sync).await
    }
}

fn attach(scope: &Scope, journal: Journal) -> Result<sessions::Session> {
    if let Some(other) = OPEN.get(scope) {
        let message = format!("session `{}` is attached to this place already; nest a new scope", other.id);
        return Err(Error::failed("PLACE_TAKEN", message));
    }
    OPEN.insert(scope, Rc::new(journal));
    Ok(sessions::Session::new(Attachment(scope.share())))
}

fn journal_of(scope: &Scope) -> Result<Rc<Journal>> {
    OPEN.nearest(scope).ok_or_else(|| Error::failed("NO_SESSION", "this scope belongs to no open session"))
}
