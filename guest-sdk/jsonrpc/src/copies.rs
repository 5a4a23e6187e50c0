//! One running copy of a server for each ceiling that calls it, however many agents there are.

use std::cell::RefCell;
use std::rc::Rc;

use tenon_common::ceilings::covers;
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::Shared;
use tenon_sdk::scopes::Ceiling;
use tenon_sdk::{Error, Result, Scope, consent};

use crate::Task;

/// Past this, the narrowed copy that was used longest ago is stopped once its calls end.
const MAX_NARROWED: usize = 4;

pub trait Connection: 'static {
    fn is_closed(&self) -> bool;
}

/// A start of a server. It goes on whoever waits for it, for as long as it is held.
pub struct Attempt<T> {
    outcome: Shared<oneshot::Receiver<Result<Rc<T>>>>,
    _task: Task,
}

impl<T: Connection> Attempt<T> {
    fn start(connect: impl Future<Output = Result<T>> + 'static) -> Rc<Self> {
        let (done, outcome) = oneshot::channel();
        let task = Task::spawn(async { drop(done.send(connect.await.map(Rc::new))) });
        Rc::new(Self { outcome: outcome.shared(), _task: task })
    }

    pub async fn outcome(&self) -> Result<Rc<T>> {
        self.outcome.clone().await.unwrap_or(Err(Error::Cancelled))
    }

    /// `None` while it is starting.
    pub fn peek(&self) -> Option<Result<Rc<T>>> {
        self.outcome().now_or_never()
    }

    fn is_spent(&self) -> bool {
        self.peek().is_some_and(|outcome| outcome.map_or(true, |connection| connection.is_closed()))
    }
}

/// With the ceiling that the home was narrowed to, if it was.
type Keyed<T> = (Option<Ceiling>, Rc<Attempt<T>>);

/// Dropping it stops them all.
pub struct Copies<T> {
    home: Scope,
    /// The last was used last.
    copies: RefCell<Vec<Keyed<T>>>,
}

impl<T: Connection> Copies<T> {
    /// `home` is the lasting scope of the agent that the servers belong to.
    pub fn new(home: Scope) -> Self {
        Self { home, copies: RefCell::default() }
    }

    pub fn home(&self) -> &Scope {
        &self.home
    }

    /// The copy that can do nothing beyond what both `scope` and the home allow. If there is none, or it
    /// has ended, `connect` starts one in the scope that it is given.
    pub fn for_scope<F>(&self, scope: &Scope, connect: impl FnOnce(Scope) -> F) -> Rc<Attempt<T>>
    where
        F: Future<Output = Result<T>> + 'static,
    {
        let narrowed = self.narrowed_to(scope);
        let key = narrowed.as_ref().map(Scope::ceiling);
        let mut copies = self.copies.take();
        let known = copies.extract_if(.., |(other, _)| *other == key).next().map(|(_, attempt)| attempt);
        let attempt = known
            .filter(|attempt| !attempt.is_spent())
            .unwrap_or_else(|| Attempt::start(connect(narrowed.unwrap_or_else(|| self.home.share()))));
        copies.push((key, attempt.clone()));
        if copies.iter().filter(|(key, _)| key.is_some()).count() > MAX_NARROWED {
            copies.extract_if(.., |(key, _)| key.is_some()).next();
        }
        self.copies.replace(copies);
        attempt
    }

    /// The latest start under the home's own ceiling, however it went.
    pub fn at_home(&self) -> Option<Rc<Attempt<T>>> {
        self.copies.borrow().iter().find(|(key, _)| key.is_none()).map(|(_, attempt)| attempt.clone())
    }

    /// Forgets every copy, and returns those that were running.
    pub fn take_running(&self) -> Vec<Rc<T>> {
        self.copies.take().iter().filter_map(|(_, attempt)| attempt.peek()?.ok()).collect()
    }

    /// `None` if the scope allows all that the home does.
    fn narrowed_to(&self, scope: &Scope) -> Option<Scope> {
        let (home, wanted) = (self.home.ceiling(), scope.ceiling());
        // A row's `widen` gives less in a scope that was narrowed, even to the same paths.
        let is_narrowed = consent::level_of(scope).is_none() && home != wanted;

        (is_narrowed || !covers(&wanted, &home)).then(|| self.home.narrow(&wanted.writable, wanted.network))
    }
}
