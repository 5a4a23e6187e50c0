//! The servers of one agent and all its subagents. Each starts when a file of its kind is first used.

use std::cell::RefCell;
use std::rc::Rc;

use tenon_jsonrpc::{Attempt, Copies};
use tenon_sdk::futures::future::join_all;
use tenon_sdk::{Error, PerAgent, Result, Scope, agent_scopes, notice};

use crate::client::Client;
use crate::config;
use crate::entry::Entry;

/// After this many failed starts in a row a server is left alone, or it would slow every edit.
const MAX_FAILURES: usize = 3;

pub struct Server {
    entry: Rc<Entry>,
    copies: Copies<Client>,
    failures: Rc<RefCell<Vec<Error>>>,
}

static SESSIONS: PerAgent<Vec<Rc<Server>>> = PerAgent::new();

impl Server {
    fn attempt(&self, scope: &Scope) -> Result<Rc<Attempt<Client>>> {
        if let Some(last) = self.failures.borrow().get(MAX_FAILURES - 1) {
            return Err(last.clone());
        }
        let (entry, failures) = (self.entry.clone(), self.failures.clone());
        Ok(self.copies.for_scope(scope, async move |scope: Scope| {
            let started = Client::start(scope.share(), entry).await;
            match &started {
                Ok(_) | Err(Error::Cancelled) => failures.borrow_mut().clear(),
                Err(error) => {
                    failures.borrow_mut().push(error.clone());
                    if failures.borrow().len() == 1 {
                        notice::warn(&scope, error.to_string()).await;
                    }
                }
            }
            started
        }))
    }

    pub async fn client(&self, scope: &Scope) -> Result<Rc<Client>> {
        scope.until_cancelled(self.attempt(scope)?.outcome()).await?
    }
}

/// Those for a file, in the order of their entries.
pub async fn serving(scope: &Scope, path: &str) -> Result<Vec<Rc<Server>>> {
    let serves = |entry: &Entry| entry.language_of(path).is_some();
    if SESSIONS.nearest(scope).is_none() && config(|config| config.entries.iter().any(|entry| serves(entry)))
    {
        let home = agent_scopes::topmost(scope).await?;
        let server =
            |entry| Rc::new(Server { entry, copies: Copies::new(home.share()), failures: Rc::default() });
        // Another call may have come first meanwhile.
        if SESSIONS.get(&home).is_none() {
            SESSIONS.insert(&home, config(|config| config.entries.clone()).into_iter().map(server).collect());
        }
    }
    Ok(SESSIONS.nearest(scope).into_iter().flatten().filter(|server| serves(&server.entry)).collect())
}

/// A file is read before it is edited, which is time for its servers to start.
pub async fn warm_up(scope: &Scope, path: &str) -> Result<()> {
    serving(scope, path).await?.iter().for_each(|server| drop(server.attempt(scope)));
    Ok(())
}

pub async fn close(scope: &Scope) {
    let running: Vec<_> =
        SESSIONS.get(scope).iter().flatten().flat_map(|it| it.copies.take_running()).collect();
    join_all(running.iter().map(|client| client.close(scope))).await;
}

pub fn forget(scope: &Scope) {
    SESSIONS.remove(scope);
}
