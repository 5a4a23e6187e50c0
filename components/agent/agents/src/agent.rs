//! One agent: takes input, and runs turns for as long as any is due.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::scopes::{Canceller, Scope};
use tenon_sdk::sessions::Session;
use tenon_sdk::tool_limits::Restriction;
use tenon_sdk::types::{Delivery, Item, Message, Role, Route, TurnEnd};
use tenon_sdk::{Error, Result, agent_closing, agent_disposed, session_writer, spawn_local};
use uuid::Uuid;

use crate::holds::Holds;
use crate::inbox::Inbox;
use crate::turn::{Turn, failed};

pub struct Settings {
    pub id: String,
    /// The agent's own place.
    pub scope: Scope,
    pub route: RefCell<Route>,
    pub max_steps: Option<u32>,
    pub preset: String,
    pub depth: u32,
    pub delegation: Option<Delegation>,
}

/// What an agent has while it works for another.
pub struct Delegation {
    pub parent: Weak<Agent>,
    /// It answers in the place of a loop.
    pub provider: Option<String>,
    pub _restriction: Restriction,
}

pub struct Agent {
    pub settings: Settings,
    pub inbox: RefCell<Inbox>,
    pub holds: Holds,
    /// Held from a change of the inbox until it is logged, so that the log follows the inbox.
    inbox_change: Mutex<()>,
    turns: Cell<u32>,
    running: RefCell<Option<Rc<Turn>>>,
    /// Of the command that is running.
    command: RefCell<Option<Canceller>>,
    /// Input has asked for a turn since that command began.
    woken: Cell<bool>,
    last_end: RefCell<Option<TurnEnd>>,
    idle_waiters: RefCell<Vec<oneshot::Sender<()>>>,
    closing: Cell<bool>,
    /// Locked while it closes.
    pub is_closed: Mutex<bool>,
    session: Cell<Option<Session>>,
    /// Dropping it ends every command that the agent started.
    pub place: Canceller,
}

impl Agent {
    pub fn new(settings: Settings, session: Session, place: Canceller, inbox: Inbox, turns: u32) -> Self {
        Self {
            settings,
            inbox: RefCell::new(inbox),
            holds: Holds::default(),
            inbox_change: Mutex::new(()),
            turns: Cell::new(turns),
            running: RefCell::default(),
            command: RefCell::default(),
            woken: Cell::new(false),
            last_end: RefCell::default(),
            idle_waiters: RefCell::default(),
            closing: Cell::new(false),
            is_closed: Mutex::new(false),
            session: Some(session).into(),
            place,
        }
    }

    /// Lasts as long as the agent, and allows no more than `call` does.
    pub fn lasting_scope(&self, call: &Scope) -> Result<Scope> {
        let (own, lent) = (&self.settings.scope, call.ceiling());
        if call.is_cancelled() {
            return Err(Error::Cancelled);
        }
        // Narrowing to the same would still put an unsandboxed agent in a sandbox.
        let is_as_wide = !lent.sandboxed || lent == own.ceiling();
        Ok(if is_as_wide { own.share() } else { own.narrow(&lent.writable, lent.network) })
    }

    pub fn running_turn(&self) -> Option<Rc<Turn>> {
        self.running.borrow().clone()
    }

    pub async fn send(self: &Rc<Self>, message: Message, delivery: Delivery) -> Result<()> {
        self.receive(message, delivery).await?;
        let synced = self.log(Vec::new(), true).await;
        if delivery != Delivery::Inject {
            self.wake();
        }
        synced
    }

    fn wake(self: &Rc<Self>) {
        self.woken.set(true);
        if !self.is_busy()
            && let Some(turn) = self.begin_due_turn()
        {
            spawn_local(self.clone().drive(turn));
        }
    }

    fn is_busy(&self) -> bool {
        self.running.borrow().is_some() || self.command.borrow().is_some()
    }

    pub async fn between_turns<T>(self: &Rc<Self>, work: impl AsyncFnOnce(&Scope) -> Result<T>) -> Result<T> {
        if self.is_busy() {
            return Err(Error::failed(
                "BUSY",
                "a command runs between turns; wait for this one, or cancel it",
            ));
        }
        let (scope, canceller) = self.settings.scope.cancellable();
        self.woken.set(false);
        self.command.replace(Some(canceller));
        let outcome = work(&scope).await;
        let synced = self.log(Vec::new(), true).await;
        self.command.take();
        // Input that a resume found waits for the next message, not for a command.
        if self.woken.get() {
            self.wake();
        }
        if !self.is_busy() {
            self.wake_idle_waiters();
        }
        synced.and(outcome)
    }

    pub async fn beside_turns<T>(&self, work: impl AsyncFnOnce(&Scope) -> Result<T>) -> Result<T> {
        let (scope, _canceller) = self.settings.scope.cancellable();
        let outcome = work(&scope).await;
        self.log(Vec::new(), true).await.and(outcome)
    }

    fn wake_idle_waiters(&self) {
        for waiter in self.idle_waiters.take() {
            waiter.send(()).ok();
        }
    }

    pub async fn receive(&self, mut message: Message, delivery: Delivery) -> Result<()> {
        if message.role != Role::User || message.content.is_empty() || message.tool_calls().next().is_some() {
            return Err(Error::failed("INVALID_MESSAGE", "the inbox takes user messages of text or images"));
        }
        if message.id.is_empty() {
            message.id = Uuid::new_v4().to_string();
        }
        self.change_inbox(|inbox| Ok(vec![inbox.push(message, delivery)?])).await
    }

    /// Logs the items that `change` returns. The inbox changes only if the log takes them.
    pub async fn change_inbox(&self, change: impl FnOnce(&mut Inbox) -> Result<Vec<Item>>) -> Result<()> {
        let _exclusive = self.inbox_change.lock().await;
        let mut changed = self.inbox.borrow().clone();
        self.log(change(&mut changed)?, false).await?;
        self.inbox.replace(changed);
        Ok(())
    }

    pub async fn log(&self, items: Vec<Item>, sync: bool) -> Result<()> {
        session_writer::append(&self.settings.scope, items, sync).await
    }

    pub fn cancel(&self, reason: String) {
        if let Some(turn) = self.running_turn() {
            turn.cancel(reason);
        }
        self.command.borrow().iter().for_each(Canceller::cancel);
    }

    pub async fn idle(&self) -> Option<TurnEnd> {
        if self.is_busy() {
            let (waiter, woken) = oneshot::channel();
            self.idle_waiters.borrow_mut().push(waiter);
            woken.await.ok();
        }
        self.last_end.borrow().clone()
    }

    pub async fn settled(&self) -> Option<TurnEnd> {
        while self.is_busy() || !self.holds.is_empty() {
            self.idle().await;
            self.holds.released().await;
        }
        self.last_end.borrow().clone()
    }

    /// Input that is still waiting stays in the log, for a resume.
    pub async fn close(&self) {
        self.closing.set(true);
        self.cancel("the agent was closed".into());
        self.idle().await;
        crate::ended::report("agent-closing", agent_closing::closing(&self.settings.scope).await);
        self.holds.clear();
        agent_disposed::disposed(&self.settings.scope).await.ok();
        if let Some(session) = self.session.take() {
            // Awaited, so that the session can be opened again as soon as the agent has gone.
            Session::dispose(session).await;
        }
    }

    fn begin_due_turn(&self) -> Option<Rc<Turn>> {
        let due =
            self.inbox.borrow().wants_turn() && !self.closing.get() && !self.settings.scope.is_cancelled();
        let turn = due.then(|| {
            self.turns.set(self.turns.get() + 1);
            Rc::new(Turn::new(self, self.turns.get()))
        });
        self.running.replace(turn.clone());
        turn
    }

    async fn drive(self: Rc<Self>, first: Rc<Turn>) {
        let mut due = Some(first);
        while let Some(turn) = due {
            let end = turn.run(&self).await;
            due = match turn.close(&self, &end).await {
                Ok(()) => {
                    self.last_end.replace(Some(end.clone()));
                    crate::ended::announce(&self, end).await;
                    self.begin_due_turn()
                }
                // Without a log no turn can run, so waiting input has to wait for the next `send`.
                Err(error) => {
                    self.last_end.replace(Some(failed(error)));
                    self.running.take();
                    None
                }
            };
        }
        self.wake_idle_waiters();
    }
}
