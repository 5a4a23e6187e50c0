//! Plugins made from source while Tenon runs, and the consent that gives them more than the defaults.

mod draft;
mod keeping;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tenon_os::Error;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::workshop as wit;
use super::{Answer, Calling, Child, Host, answer, blocking};
use crate::fiber::Guest;
use crate::scope::Scope;
use crate::shared::Core;
use draft::Draft;
use keeping::Keeping;

pub type DraftHandle = Arc<Draft>;

async fn obtain_consent(core: &Core, scope: &Scope, question: String, what: &str) -> tenon_os::Result<()> {
    match core.consent.agrees(question, scope).await {
        Some(true) => Ok(()),
        Some(false) => Err(Error::failed("CONSENT_REFUSED", format!("the user refused {what}"))),
        None => Err(Error::failed(
            "CONSENT_UNAVAILABLE",
            format!("a person must agree to {what}, and there is nobody to ask; bare `tenon` can ask"),
        )),
    }
}

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn build(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        name: String,
        language: wit::Language,
        source: String,
        grants: String,
    ) -> Answer<Resource<DraftHandle>> {
        let (core, parent, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let built = scope.run(Draft::build(&core, &parent, name, (language, source), &grants)).await;
        store.hand_over(built.map(Arc::new))
    }

    async fn keep(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        drafts: Vec<Resource<DraftHandle>>,
        preset: Option<wit::NewPreset>,
    ) -> Answer<Vec<String>> {
        let (core, scope) = (store.core(), store.held(&scope)?);
        let drafts = drafts.iter().map(|draft| store.held(draft)).collect::<Result<_>>()?;
        let kept = async {
            let keeping = Keeping::plan(&core, &scope, drafts, preset).await?;
            scope.run(obtain_consent(&core, &scope, keeping.question(), "keeping it")).await?;
            blocking(move || keeping.save()).await
        };
        answer(kept.await)
    }
}

impl wit::HostDraft for Guest {
    fn digest(&mut self, draft: Resource<DraftHandle>) -> Result<String> {
        Ok(self.ledger.get(&draft)?.digest())
    }

    fn needs_consent(&mut self, draft: Resource<DraftHandle>) -> Result<bool> {
        Ok(self.ledger.get(&draft)?.needs_consent())
    }

    fn is_installed(&mut self, draft: Resource<DraftHandle>) -> Result<bool> {
        Ok(self.ledger.get(&draft)?.is_installed.load(Relaxed))
    }

    fn drop(&mut self, draft: Resource<DraftHandle>) -> Result<()> {
        self.ledger.remove(draft)
    }
}

impl<T> wit::HostDraftWithStore<T> for Host {
    async fn propose(
        store: &Accessor<T, Self>,
        draft: Resource<DraftHandle>,
        scope: Resource<Scope>,
    ) -> Answer<()> {
        let (core, draft, scope) = (store.core(), store.held(&draft)?, store.held(&scope)?);
        let question = format!("{}\nMount it, until this agent ends?", draft.presentation());
        let what = match draft.powers.as_slice() {
            [] => "mounting it".to_owned(),
            powers => format!("a plugin that may {}", powers.join("; ")),
        };
        let agreed = scope.run(obtain_consent(&core, &scope, question, &what)).await;
        answer(agreed.map(|()| *draft.agreed_at.lock() = Some(scope.place.id())))
    }

    async fn mount(
        store: &Accessor<T, Self>,
        draft: Resource<DraftHandle>,
        scope: Resource<Scope>,
        budget: String,
    ) -> Answer<Resource<Child>> {
        let (core, draft, scope) = (store.core(), store.held(&draft)?, store.held(&scope)?);
        let parent = store.fiber();
        let mounted = async {
            let row = draft.row(&parent, &scope, &budget)?;
            Child::mount(core, row, scope.place.clone(), draft.component.clone()).await
        };
        store.hand_over(scope.run(mounted).await)
    }
}
