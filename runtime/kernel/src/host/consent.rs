//! The one way to widen a scope: with a person's yes.

pub(super) mod wording;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tenon_os::process::Sandboxes;
use tenon_os::{Ceiling, Error, files};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::consent as wit;
use super::{Answer, Calling, Host, Places, answer};
use crate::fiber::{Fiber, Guest};
use crate::scope::{Canceller, Place, Scope};

/// A ceiling that a person can choose by name.
#[derive(Clone)]
pub struct Level {
    pub name: String,
    pub ceiling: Arc<Ceiling>,
}

impl From<(String, Ceiling)> for Level {
    fn from((name, ceiling): (String, Ceiling)) -> Self {
        Self { name, ceiling: Arc::new(ceiling) }
    }
}

#[derive(Default)]
pub struct Consent {
    /// The narrowest first.
    pub levels: OnceLock<Vec<Level>>,
    /// Those of each workspace that an app has opened.
    elsewhere: Mutex<HashMap<PathBuf, Vec<Level>>>,
    /// What a person has put in the place of the launch's ceiling.
    chosen: Mutex<Option<Arc<Ceiling>>>,
    desk: Mutex<Option<mpsc::UnboundedSender<Question>>>,
}

pub type Desk = Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<Question>>>;

pub struct Question {
    text: String,
    lineage: Vec<u64>,
    may_last: bool,
    reply: Mutex<Option<oneshot::Sender<wit::Answer>>>,
    closed: CancellationToken,
}

type Permit = (Resource<Scope>, Resource<Canceller>);

impl Consent {
    pub fn chosen(&self) -> Option<Arc<Ceiling>> {
        self.chosen.lock().clone()
    }

    fn levels(&self) -> &[Level] {
        self.levels.get().map_or(&[], Vec::as_slice)
    }

    pub fn add_workspace(&self, folder: PathBuf, levels: Vec<Level>) {
        self.elsewhere.lock().insert(folder, levels);
    }

    /// Among the levels of a workspace, and then the launch's.
    fn find(&self, workspace: &Path, is_wanted: impl Fn(&&Level) -> bool) -> Option<Level> {
        let elsewhere = self.elsewhere.lock();
        elsewhere.get(workspace).into_iter().flatten().chain(self.levels()).find(is_wanted).cloned()
    }

    pub fn level(&self, workspace: &Path, name: &str) -> tenon_os::Result<Level> {
        self.find(workspace, |level| level.name == name).ok_or_else(|| {
            let names: Vec<_> = self.levels().iter().map(|level| level.name.as_str()).collect();
            let message = format!("{name:?} is not a permission; use one of: {}", names.join(", "));
            Error::failed("UNKNOWN_LEVEL", message)
        })
    }

    pub fn level_of(&self, ceiling: &Ceiling) -> Option<Level> {
        let ceiling = ceiling.unmoved();
        self.find(&ceiling.workspace, |level| *level.ceiling == ceiling)
    }

    pub fn narrowest(&self, workspace: &Path) -> Arc<Ceiling> {
        self.find(workspace, |_| true).map(|level| level.ceiling).unwrap_or_default()
    }

    pub fn is_narrowed(&self, scope: &Scope) -> bool {
        self.level_of(&scope.ceiling).is_none()
    }

    /// The level that granting `wish` would raise `scope` to, if it would raise it.
    fn raise(&self, places: &Places, scope: &Scope, wish: &wit::Wish) -> tenon_os::Result<Option<Level>> {
        let wit::Wish::Act(act) = wish;
        let level =
            act.level.as_deref().map(|name| self.level(&scope.ceiling.workspace, name)).transpose()?;
        match level.filter(|level| !includes(&scope.ceiling, &level.ceiling)) {
            Some(_) if places.is_read_only(&scope.place) => {
                Err(Error::Denied("this place is read-only for now, so no permission can be raised".into()))
            }
            raise => Ok(raise),
        }
    }

    /// Puts a question whose answer counts for this once. `None` if nobody attends.
    pub async fn agrees(&self, text: String, scope: &Scope) -> Option<bool> {
        Some(self.put(text, scope, false).await? != wit::Answer::No)
    }

    /// `None` if nobody attends, or the attendant leaves without answering.
    async fn put(&self, text: String, scope: &Scope, may_last: bool) -> Option<wit::Answer> {
        let (reply, replied) = oneshot::channel();
        let closed = CancellationToken::new();
        let _closes = closed.clone().drop_guard();
        let lineage = scope.place.lineage.clone();
        let question = Question { text, lineage, may_last, reply: Mutex::new(Some(reply)), closed };
        self.desk.lock().as_ref()?.send(question).ok()?;
        replied.await.ok()
    }
}

fn includes(held: &Ceiling, wanted: &Ceiling) -> bool {
    let is_writable = |path: &PathBuf| held.writable.iter().any(|root| path.starts_with(root));
    held.unconfined
        || (!wanted.unconfined && wanted.network <= held.network && wanted.writable.iter().all(is_writable))
}

fn require(fiber: &Fiber) -> tenon_os::Result<()> {
    fiber.require(fiber.row.grants.consent, "ask for or give consent", "consent: true")
}

impl Guest {
    /// A raised scope is the same place to plugins, but its commands get sandboxes of their own, so
    /// that cancelling it ends what they left running and nothing else.
    fn permit(&mut self, scope: &Scope, raise: Option<&Level>) -> Result<Permit> {
        let mut scope = Scope { signal: scope.signal.child_token(), ..scope.clone() };
        if let Some(level) = raise {
            let lineage = scope.place.lineage.clone();
            scope.place = Arc::new(Place { lineage, sandboxes: Sandboxes::default() });
            scope.ceiling = level.ceiling.clone();
        }
        let canceller = Canceller { signal: scope.signal.clone(), place: raise.map(|_| scope.place.clone()) };
        Ok((self.ledger.add(scope)?, self.ledger.add(canceller)?))
    }
}

impl wit::Host for Guest {
    fn level_of(&mut self, scope: Resource<Scope>) -> Result<Option<String>> {
        Ok(self.core.consent.level_of(&self.ledger.get(&scope)?.ceiling).map(|level| level.name))
    }

    fn levels(&mut self) -> Result<Vec<String>> {
        Ok(self.core.consent.levels().iter().map(|level| level.name.clone()).collect())
    }

    fn has_level(&mut self, scope: Resource<Scope>, level: String) -> Answer<bool> {
        let held = &self.present_scope(&scope)?.ceiling;
        answer(self.core.consent.level(&held.workspace, &level).map(|level| includes(held, &level.ceiling)))
    }

    fn locate(&mut self, scope: Resource<Scope>, path: String) -> Answer<String> {
        let ceiling = Ceiling { hidden: Vec::new(), ..Ceiling::clone(&self.present_scope(&scope)?.ceiling) };
        answer(require(&self.fiber).and_then(|()| files::resolve(&ceiling, &path)))
    }

    fn assume(&mut self, scope: Resource<Scope>, wish: wit::Wish) -> Answer<Option<Permit>> {
        let (core, scope) = (self.core.clone(), self.present_scope(&scope)?);
        match require(&self.fiber).and_then(|()| core.consent.raise(&core.places, &scope, &wish)) {
            Err(error) => answer(Err(error)),
            // Whoever narrowed this scope meant it, and no standing rule knew of that.
            Ok(Some(_)) if core.consent.level_of(&scope.ceiling).is_none() => answer(Ok(None)),
            Ok(raise) => answer(Ok(Some(self.permit(&scope, raise.as_ref())?))),
        }
    }

    fn choose_level(&mut self, level: String) -> Answer<()> {
        let consent = &self.core.consent;
        let level = require(&self.fiber).and_then(|()| consent.level(&self.core.ceiling.workspace, &level));
        answer(level.map(|level| *consent.chosen.lock() = Some(level.ceiling)))
    }

    fn attend(&mut self) -> Answer<Resource<Desk>> {
        if let Err(error) = require(&self.fiber) {
            return answer(Err(error));
        }
        let mut desk = self.core.consent.desk.lock();
        if desk.as_ref().is_some_and(|desk| !desk.is_closed()) {
            return answer(Err(Error::Denied("another plugin already takes the questions".into())));
        }
        let (sender, questions) = mpsc::unbounded_channel();
        *desk = Some(sender);
        Ok(Ok(self.ledger.add(Desk::new(questions.into()))?))
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn ask(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        wish: wit::Wish,
    ) -> Answer<(Option<wit::Answer>, Option<Permit>)> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let asked = scope.run(async {
            require(&fiber)?;
            let raise = core.consent.raise(&core.places, &scope, &wish)?;
            let text = wording::question(&fiber.row.id, &wish, &scope.ceiling, raise.as_ref())?;
            Ok((core.consent.put(text, &scope, true).await, raise))
        });
        match asked.await {
            Err(error) => answer(Err(error)),
            Ok((given @ (None | Some(wit::Answer::No)), _)) => answer(Ok((given, None))),
            Ok((given, raise)) => {
                let permit = store.with(|mut store| store.get().permit(&scope, raise.as_ref()))?;
                answer(Ok((given, Some(permit))))
            }
        }
    }
}

impl wit::HostDesk for Guest {
    fn drop(&mut self, desk: Resource<Desk>) -> Result<()> {
        self.ledger.remove(desk)
    }
}

impl<T> wit::HostDeskWithStore<T> for Host {
    async fn next_question(store: &Accessor<T, Self>, desk: Resource<Desk>) -> Answer<Resource<Question>> {
        let mut questions = store.held(&desk)?.lock_owned().await;
        loop {
            match questions.recv().await {
                Some(question) if question.closed.is_cancelled() => {}
                question => return store.hand_over(question.ok_or(Error::Cancelled)),
            }
        }
    }
}

impl wit::HostQuestion for Guest {
    fn text(&mut self, question: Resource<Question>) -> Result<String> {
        Ok(self.ledger.get(&question)?.text.clone())
    }

    fn lineage(&mut self, question: Resource<Question>) -> Result<Vec<u64>> {
        Ok(self.ledger.get(&question)?.lineage.clone())
    }

    fn may_last(&mut self, question: Resource<Question>) -> Result<bool> {
        Ok(self.ledger.get(&question)?.may_last)
    }

    fn reply(&mut self, question: Resource<Question>, given: wit::Answer) -> Result<()> {
        if let Some(reply) = self.ledger.get(&question)?.reply.lock().take() {
            reply.send(given).ok();
        }
        Ok(())
    }

    fn drop(&mut self, question: Resource<Question>) -> Result<()> {
        self.ledger.remove(question)
    }
}

impl<T> wit::HostQuestionWithStore<T> for Host {
    async fn closed(store: &Accessor<T, Self>, question: Resource<Question>) -> Result<()> {
        let closed = store.with(|mut store| store.get().ledger.get(&question).map(|q| q.closed.clone()))?;
        closed.cancelled().await;
        Ok(())
    }
}
