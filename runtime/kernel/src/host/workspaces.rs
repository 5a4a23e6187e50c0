//! Scopes in a workspace that a person names.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::workspaces as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::Guest;
use crate::scope::Scope;

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn open(
        store: &Accessor<T, Self>,
        folder: String,
        level: Option<String>,
    ) -> Answer<(Resource<Scope>, Vec<String>)> {
        let (core, fiber) = (store.core(), store.fiber());
        let opened = async {
            let grants = &fiber.row.grants;
            fiber.require(
                grants.scopes && grants.consent,
                "open workspaces",
                "scopes: true, consent: true",
            )?;
            core.workspace_scope(Path::new(&folder), level.as_deref()).await
        };
        match opened.await {
            // Not under the app's signal: its agents still wind up after it has gone.
            Ok((place, ceiling, notices)) => {
                let scope =
                    store.hand_over(Ok(Scope { place, ceiling, signal: CancellationToken::new() }))?;
                Ok(scope.map(|scope| (scope, notices)))
            }
            Err(error) => answer(Err(error)),
        }
    }

    async fn open_preset(
        store: &Accessor<T, Self>,
        workspace: Resource<Scope>,
        name: Option<String>,
    ) -> Answer<(String, Resource<Scope>)> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&workspace)?);
        let opened = async {
            fiber.require(fiber.row.grants.scopes, "open presets", "scopes: true")?;
            core.open_preset(&scope.ceiling.workspace, name.as_deref()).await
        };
        match opened.await {
            Ok((name, place)) => {
                Ok(store.hand_over(Ok(Scope { place, ..scope }))?.map(|scope| (name, scope)))
            }
            Err(error) => answer(Err(error)),
        }
    }
}
