//! Who is calling, and what is mounted.

use std::collections::BTreeSet;
use std::sync::Arc;

use wasmtime::component::{Access, Accessor, Resource};
use wasmtime::{AsContextMut, Result};

use super::bindings::tenon::kernel::plugins as wit;
use super::{Answer, Blob, Calling, Child, Host, answer};
use crate::fiber::{Fiber, Guest};
use crate::grants::{self, Role};
use crate::graph::{Entry, State, Status};
use crate::plugin::{Interface, Interfaces, LIFECYCLE, Plugin};
use crate::scope::Scope;

pub type PluginHandle = Arc<Fiber>;

/// The plugin whose call the guest is serving.
pub fn caller_of<T>(store: &mut Access<T, Host>) -> Result<Option<Arc<Fiber>>> {
    let task = store.as_context_mut().async_call_stack()?.last();
    Ok(task.and_then(|task| store.get().callers.get(&task)?.1.clone()))
}

pub(super) fn require_inspect(fiber: &Fiber) -> tenon_os::Result<()> {
    fiber.require(fiber.row.grants.inspect, "list the plugins", "inspect: true")
}

impl wit::Host for Guest {
    fn attachment(&mut self) -> Result<Option<String>> {
        Ok(self.fiber.plugin.manifest.attachment.clone())
    }

    fn statuses(&mut self) -> Answer<Vec<wit::Status>> {
        let granted = require_inspect(&self.fiber);
        answer(granted.map(|()| self.core.graph().statuses(None).into_iter().map(Into::into).collect()))
    }

    fn wirings(&mut self, scope: Resource<Scope>) -> Answer<Vec<wit::Wiring>> {
        let rows = self.core.graph().serving_place(&self.ledger.get(&scope)?.place);
        answer(require_inspect(&self.fiber).map(|()| rows.into_iter().map(wiring).collect()))
    }

    fn signatures(&mut self, scope: Resource<Scope>, interface: String) -> Answer<Vec<String>> {
        let rows = self.core.graph().serving_place(&self.ledger.get(&scope)?.place);
        let plugins = rows.iter().filter_map(|(_, entry)| entry.plugin.as_ref().ok());
        let uses = plugins.flat_map(|plugin| [&plugin.exports, &plugin.imports]);
        let functions =
            uses.filter_map(|used| used.get(interface.as_str())).flat_map(|it| it.functions.values());
        let signatures: BTreeSet<_> =
            functions.map(|it| format!("{}: async func{}", it.name, it.shape)).collect();
        answer(require_inspect(&self.fiber).map(|()| signatures.into_iter().collect()))
    }
}

pub(super) fn wiring((status, entry): (Status, Entry)) -> wit::Wiring {
    let names = |chosen: fn(&Plugin) -> &Interfaces, wanted: &dyn Fn(&Interface) -> bool| {
        let all = entry.plugin.iter().flat_map(|plugin| chosen(plugin).values());
        all.filter(|it| wanted(it)).map(|it| it.name.to_string()).collect()
    };
    let plays = |it: &Interface| grants::role(&entry.row, it);
    wit::Wiring {
        status: status.into(),
        provides: names(|it| &it.exports, &|it| &*it.name != LIFECYCLE && plays(it) != Some(Role::Listener)),
        listens: names(|it| &it.exports, &|it| plays(it) == Some(Role::Listener)),
        imports: names(|it| &it.imports, &|it| grants::names(&entry.row.grants.import, &it.name)),
        grants: serde_json::json!(entry.row.grants).to_string(),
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

    fn serial(&mut self, plugin: Resource<PluginHandle>) -> Result<u64> {
        Ok(self.ledger.get(&plugin)?.serial)
    }

    fn place(&mut self, plugin: Resource<PluginHandle>) -> Result<u64> {
        Ok(self.ledger.get(&plugin)?.place.id())
    }

    fn is_active(&mut self, plugin: Resource<PluginHandle>) -> Result<bool> {
        Ok(self.ledger.get(&plugin)?.is_active())
    }

    fn is_optional(&mut self, plugin: Resource<PluginHandle>) -> Result<bool> {
        Ok(self.ledger.get(&plugin)?.row.optional)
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

impl<T> wit::HostPluginWithStore<T> for Host {
    async fn gone(store: &Accessor<T, Self>, plugin: Resource<PluginHandle>) -> Result<()> {
        store.held(&plugin)?.gone.cancelled().await;
        Ok(())
    }
}

impl wit::HostChild for Guest {
    fn drop(&mut self, child: Resource<Child>) -> Result<()> {
        self.ledger.remove(child)
    }
}

impl<T> wit::HostChildWithStore<T> for Host {
    async fn unmount(store: &Accessor<T, Self>, child: Resource<Child>) -> Result<()> {
        let gone = store.with(|mut store| store.get().ledger.get(&child).map(Child::unmount))?;
        gone.cancelled().await;
        Ok(())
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
