//! Scopes and timers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tenon_os::Ceiling;
use wasmtime::component::{Accessor, Resource};
use wasmtime::{Result, ensure};

use super::bindings::tenon::kernel::{scopes as wit, timers};
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Fiber, Guest};
use crate::graph::State;
use crate::scope::{Canceller, Place, Scope};
use crate::shared::Core;

/// Of a row with the default budget. A loop's may last an hour.
const LONGER_THAN_A_DRAIN: Duration = Duration::from_secs(6);
const MAX_DEPTH: usize = 64;

/// Without the grant the ceiling is empty, so a plugin cannot get round a narrow scope that it was
/// lent by using its own.
fn own_scope(core: &Core, fiber: &Fiber) -> Scope {
    let ceiling = match fiber.row.grants.scopes {
        true => core.consent.chosen().unwrap_or_else(|| core.ceiling.clone()),
        false => Arc::new(Ceiling { workspace: "/".into(), hidden: vec!["/".into()], ..Ceiling::default() }),
    };
    Scope { place: fiber.place.clone(), ceiling, signal: fiber.gone.clone() }
}

impl Guest {
    fn branch(
        &mut self,
        mut scope: Scope,
        place: Option<Arc<Place>>,
    ) -> Result<(Resource<Scope>, Resource<Canceller>)> {
        scope.signal = scope.signal.child_token();
        scope.place = place.clone().unwrap_or(scope.place);
        ensure!(scope.place.lineage.len() <= MAX_DEPTH, "it nested scopes more than {MAX_DEPTH} deep");
        let canceller = self.ledger.add(Canceller { signal: scope.signal.clone(), place })?;
        Ok((self.ledger.add(scope)?, canceller))
    }
}

impl wit::Host for Guest {
    fn own(&mut self) -> Result<Resource<Scope>> {
        self.ledger.add(own_scope(&self.core, &self.fiber))
    }

    fn preset_names(&mut self) -> Answer<Vec<String>> {
        let allowed = self.fiber.require(self.fiber.row.grants.scopes, "list presets", "scopes: true");
        answer(
            allowed
                .map(|()| self.core.library.get().map(|library| library.preset_names()).unwrap_or_default()),
        )
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn open_preset(
        store: &Accessor<T, Self>,
        name: Option<String>,
    ) -> Answer<(String, Resource<Scope>)> {
        let (core, fiber) = (store.core(), store.fiber());
        let opened = async {
            fiber.require(fiber.row.grants.scopes, "open presets", "scopes: true")?;
            let mut scope = own_scope(&core, &fiber);
            if core.opener.is_offered() {
                (_, scope.ceiling, _) = core.workspace_scope(&core.ceiling.workspace, None).await?;
            }
            let (name, place) = core.open_preset(&scope.ceiling.workspace, name.as_deref()).await?;
            Ok((name, Scope { place, ..scope }))
        };
        match opened.await {
            Ok((name, scope)) => Ok(store.hand_over(Ok(scope))?.map(|scope| (name, scope))),
            Err(error) => answer(Err(error)),
        }
    }

    async fn nest_in_preset(
        store: &Accessor<T, Self>,
        outer: Resource<Scope>,
        name: String,
    ) -> Answer<(Resource<Scope>, Resource<Canceller>)> {
        let (core, fiber, outer) = (store.core(), store.fiber(), store.held(&outer)?);
        let opened = async {
            fiber.require(fiber.row.grants.scopes, "open presets", "scopes: true")?;
            core.open_preset(&outer.ceiling.workspace, Some(&name)).await
        };
        match opened.await {
            Ok((_, preset)) => {
                let place = outer.place.nest_in(&preset);
                Ok(Ok(store.with(|mut store| store.get().branch(outer, Some(place)))?))
            }
            Err(error) => answer(Err(error)),
        }
    }
}

impl wit::HostScope for Guest {
    fn lineage(&mut self, scope: Resource<Scope>) -> Result<Vec<u64>> {
        Ok(self.ledger.get(&scope)?.place.lineage.clone())
    }

    fn ceiling(&mut self, scope: Resource<Scope>) -> Result<wit::Ceiling> {
        let ceiling = self.present_scope(&scope)?.ceiling;
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        Ok(wit::Ceiling {
            workspace: text(&ceiling.workspace),
            temp: text(&ceiling.temp),
            writable: ceiling.writable.iter().map(text).collect(),
            network: ceiling.network,
            sandboxed: !ceiling.unconfined,
        })
    }

    fn share(&mut self, scope: Resource<Scope>) -> Result<Resource<Scope>> {
        self.ledger.add(self.ledger.get(&scope)?.clone())
    }

    fn cancellable(&mut self, scope: Resource<Scope>) -> Result<(Resource<Scope>, Resource<Canceller>)> {
        self.branch(self.ledger.get(&scope)?.clone(), None)
    }

    fn nest(&mut self, scope: Resource<Scope>) -> Result<(Resource<Scope>, Resource<Canceller>)> {
        let scope = self.ledger.get(&scope)?.clone();
        let place = Place::new(Some(&scope.place));
        self.branch(scope, Some(place))
    }

    fn narrow(
        &mut self,
        scope: Resource<Scope>,
        writable: Vec<String>,
        network: bool,
    ) -> Result<Resource<Scope>> {
        let (present, scope) = (self.present_scope(&scope)?, self.ledger.get(&scope)?);
        // Resolved first: a root spelt with `..` or through a link could lie outside the ceiling.
        let resolve =
            |root: &String| tenon_os::files::resolve(&present.ceiling, root).ok().map(PathBuf::from);
        let mut ceiling =
            scope.ceiling.writing_only(&writable.iter().filter_map(resolve).collect::<Vec<_>>());
        ceiling.network &= network;
        ceiling.narrowed = true;
        self.ledger.add(Scope { ceiling: Arc::new(ceiling), ..scope.clone() })
    }

    fn lasting_as(
        &mut self,
        scope: Resource<Scope>,
        outer: Resource<Scope>,
    ) -> Result<Option<Resource<Scope>>> {
        let (scope, outer) = (self.ledger.get(&scope)?, self.ledger.get(&outer)?);
        // A permit's place has the id of the one that it was asked for, but is another.
        let fits = Arc::ptr_eq(&scope.place, &outer.place) && scope.ceiling.is_within(&outer.ceiling);
        let lasting = fits.then(|| Scope { ceiling: scope.ceiling.clone(), ..outer.clone() });
        lasting.map(|scope| self.ledger.add(scope)).transpose()
    }

    fn is_cancelled(&mut self, scope: Resource<Scope>) -> Result<bool> {
        Ok(self.ledger.get(&scope)?.signal.is_cancelled())
    }

    fn drop(&mut self, scope: Resource<Scope>) -> Result<()> {
        self.ledger.remove(scope)
    }
}

impl<T> wit::HostScopeWithStore<T> for Host {
    async fn cancelled(store: &Accessor<T, Self>, scope: Resource<Scope>) -> Result<()> {
        store.held(&scope)?.signal.cancelled().await;
        Ok(())
    }

    async fn settled(store: &Accessor<T, Self>, scope: Resource<Scope>) -> Result<()> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let caller = store.with(|mut store| super::plugins::caller_of(&mut store))?;
        let settled = core.until(|graph| {
            // A plugin that is coming or going cannot settle until this very call returns.
            let is_in_the_way = [&fiber].into_iter().chain(&caller).any(|fiber| !graph.is_serving(fiber));
            is_in_the_way || (!graph.is_changing && graph.is_ready_for(&scope.place))
        });
        // So may one further up the chain of callers, which the kernel cannot see.
        let stuck = async {
            tokio::time::sleep(LONGER_THAN_A_DRAIN).await;
            core.until(|graph| graph.statuses(None).iter().any(|it| it.state == State::Unloading)).await;
        };
        tokio::select! {
            biased;
            () = settled => {}
            () = scope.signal.cancelled() => {}
            () = stuck, if caller.is_some() => {}
        }
        Ok(())
    }
}

impl wit::HostCanceller for Guest {
    fn cancel(&mut self, canceller: Resource<Canceller>) -> Result<()> {
        self.ledger.get(&canceller).map(Canceller::cancel)
    }

    fn drop(&mut self, canceller: Resource<Canceller>) -> Result<()> {
        self.ledger.remove(canceller)
    }
}

impl timers::Host for Guest {}

impl<T> timers::HostWithStore<T> for Host {
    async fn sleep(store: &Accessor<T, Self>, scope: Resource<Scope>, milliseconds: u64) -> Answer<()> {
        let slept = async {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
            Ok(())
        };
        answer(store.held(&scope)?.run(slept).await)
    }
}
