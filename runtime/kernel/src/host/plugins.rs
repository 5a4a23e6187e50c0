//! Who is calling, what is mounted, and the plugins' log.

use std::sync::Arc;

use wasmtime::component::{Access, Accessor, Resource};
use wasmtime::{AsContextMut, Result};

use super::bindings::tenon::kernel::{log, plugins as wit};
use super::{Answer, Blob, Calling, Child, Host, answer};
use crate::fiber::{Fiber, Guest, harmless};
use crate::grants;
use crate::graph::{State, Status};
use crate::scope::Scope;

const MAX_LOG_BYTES: usize = 4096;

pub type PluginHandle = Arc<Fiber>;

/// The plugin whose call the guest is serving.
pub fn caller_of<T>(store: &mut Access<T, Host>) -> Result<Option<Arc<Fiber>>> {
    let task = store.as_context_mut().async_call_stack()?.last();
    Ok(task.and_then(|task| store.get().callers.get(&task)?.1.clone()))
}

impl wit::Host for Guest {
    fn statuses(&mut self) -> Answer<Vec<wit::Status>> {
        let granted = self.fiber.require(self.fiber.row.grants.inspect, "list the plugins", "inspect: true");
        answer(granted.map(|()| self.core.graph().statuses(None).into_iter().map(Into::into).collect()))
    }
}

impl<T> wit::HostWithStore<T> for Host {
    fn caller(mut store: Access<T, Self>) -> Result<Option<Resource<PluginHandle>>> {
        caller_of(&mut store)?.map(|caller| store.get().ledger.add(caller)).transpose()
    }

    async fn mount(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        id: String,
        component: Resource<Blob>,
        config: String,
        grants: String,
    ) -> Answer<Resource<Child>> {
        let (scope, wasm, parent) = (store.held(&scope)?, store.held(&component)?, store.fiber());
        let mounted = async {
            let row = super::children::row(&parent, &id, &config, &grants)?;
            Child::mount(store.core(), row, scope.place.clone(), wasm).await
        };
        store.hand_over(scope.run(mounted).await)
    }
}

impl wit::HostPlugin for Guest {
    fn id(&mut self, plugin: Resource<PluginHandle>) -> Result<String> {
        Ok(self.ledger.get(&plugin)?.row.id.clone())
    }

    fn place(&mut self, plugin: Resource<PluginHandle>) -> Result<u64> {
        Ok(self.ledger.get(&plugin)?.place.id())
    }

    fn is_active(&mut self, plugin: Resource<PluginHandle>) -> Result<bool> {
        Ok(self.ledger.get(&plugin)?.is_active())
    }

    fn may(&mut self, plugin: Resource<PluginHandle>, grant: String, value: String) -> Answer<()> {
        let plugin = self.ledger.get(&plugin)?;
        if grants::allows(&plugin.row.grants, &grant, &value) {
            return answer(Ok(()));
        }
        answer(Err(
            plugin.denial(&format!("{grant} `{value}`"), &format!("allow: {{ {grant}: [{value:?}] }}"))
        ))
    }

    fn drop(&mut self, plugin: Resource<PluginHandle>) -> Result<()> {
        self.ledger.remove(plugin)
    }
}

impl wit::HostChild for Guest {
    fn drop(&mut self, child: Resource<Child>) -> Result<()> {
        self.ledger.remove(child)
    }
}

impl From<Status> for wit::Status {
    fn from(Status { id, state, detail }: Status) -> Self {
        let state = match state {
            State::Pending => wit::State::Pending,
            State::Loading => wit::State::Loading,
            State::Active => wit::State::Active,
            State::Failed => wit::State::Failed,
            State::Unloading => wit::State::Unloading,
            State::Disposed => wit::State::Disposed,
        };
        Self { id, state, detail }
    }
}

impl log::Host for Guest {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        let plugin = &self.fiber.row.id;
        let message = harmless(&message[..message.floor_char_boundary(MAX_LOG_BYTES)]);
        match level {
            log::Level::Error => tracing::error!(target: "plugin", "{plugin}: {message}"),
            log::Level::Warn => tracing::warn!(target: "plugin", "{plugin}: {message}"),
            log::Level::Info => tracing::info!(target: "plugin", "{plugin}: {message}"),
            log::Level::Debug => tracing::debug!(target: "plugin", "{plugin}: {message}"),
        }
        Ok(())
    }
}
