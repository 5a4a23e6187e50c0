//! Carries calls between plugins, knowing nothing of them but their types.

mod error;
mod events;
mod message;
mod remote;

use std::sync::Arc;

use tenon_os::{Error, Result};
use wasmtime::AsContextMut;
use wasmtime::component::{Accessor, Linker, Resource, ResourceType, Val};

pub use message::{Handle, Message, Side};
pub use remote::Remote;

use crate::fiber::{Call, Charge, Fiber, Guest, Traffic};
use crate::grants;
use crate::plugin::{Function, Interface, Interfaces, Kind};
use crate::shared::Core;

/// Defines a forwarder for each function that a plugin imports from others, in place of any earlier one.
pub fn link(linker: &mut Linker<Guest>, imports: &Interfaces, proxied: &[Arc<str>]) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    for interface in imports.values() {
        let mut instance = linker.instance(&interface.full_name)?;
        for (resource, name) in &interface.resources {
            let ty = proxied.iter().take_while(|proxied| *proxied != name).count();
            instance.resource(resource, ResourceType::host_dynamic(ty as u32), |mut store, rep| {
                store.data_mut().ledger.remove(Resource::<Arc<Remote>>::new_own(rep))
            })?;
        }
        for function in interface.functions.values() {
            let import = (interface.clone(), function.clone());
            instance.func_new_concurrent(&function.name, move |accessor, _, params, results| {
                Box::pin(forward(accessor, import.clone(), params, results))
            })?;
        }
    }
    Ok(())
}

async fn forward(
    accessor: &Accessor<Guest>,
    (interface, function): (Arc<Interface>, Arc<Function>),
    params: &[Val],
    results: &mut [Val],
) -> wasmtime::Result<()> {
    let (core, caller, message) = accessor.with(|mut store| {
        let message = Message::lift(store.as_context_mut(), params.to_vec())?;
        let guest = store.data_mut();
        wasmtime::error::Ok((guest.core.clone(), guest.fiber.clone(), message))
    })?;
    let [result] = results else {
        // Only `dispose` has no result. Calling it drops the handle and waits for the effect.
        if let Some(Handle::Remote(remote)) = message.first_handle() {
            let gone = remote.gone();
            drop(message);
            gone.cancelled().await;
        }
        return Ok(());
    };
    let reply = Route { core: &core, caller: &caller, interface: &interface, function: &function }
        .call(message)
        .await;
    let lowered = match reply {
        Ok(reply) => accessor.with(|mut store| reply.lower(store.as_context_mut(), Side::Import))?,
        Err(error) => Err(error),
    };
    *result = match lowered {
        Ok((mut values, _)) => values.swap_remove(0),
        Err(error) => error::to_val(error),
    };
    Ok(())
}

/// One imported function, as one fiber calls it.
struct Route<'a> {
    core: &'a Core,
    caller: &'a Arc<Fiber>,
    interface: &'a Interface,
    function: &'a Function,
}

impl Route<'_> {
    async fn call(&self, message: Message) -> Result<Message> {
        message.within_limit_of(self.caller)?;
        // Holding a handle is the authority to call its methods.
        if self.function.is_method()
            && let Some(Handle::Remote(remote)) = message.first_handle()
        {
            return self.send(&remote.owner.clone(), message)?.await;
        }
        match self.interface.kind {
            Kind::Service => {
                self.require_import()?;
                self.send(&self.provider(&message)?, message)?.await
            }
            Kind::Callback => {
                self.require_import()?;
                match message.first_handle() {
                    Some(Handle::Plugin(target)) if target.is_active() => {
                        self.send(&target.clone(), message)?.await
                    }
                    Some(Handle::Plugin(target)) => Err(target.unavailable()),
                    _ => Err(Error::Unavailable("the callback names no plugin".into())),
                }
            }
            Kind::Emit => self.emit(message).await,
            Kind::Parallel => self.parallel(message).await,
            Kind::Serial => self.serial(message).await,
            Kind::Waterfall => self.waterfall(message).await,
        }
    }

    fn require_import(&self) -> Result<()> {
        let name = &self.interface.name;
        if grants::names(&self.caller.row.grants.import, name) {
            return Ok(());
        }
        Err(self.caller.denial(&format!("use `{name}`"), &format!("import: [{name}]")))
    }

    fn provider(&self, message: &Message) -> Result<Arc<Fiber>> {
        if let Some(bound) = self.caller.providers.get(&self.interface.name) {
            return Ok(bound.clone());
        }
        // A global plugin that works for a workspace gets that workspace's own provider.
        let (graph, own) = (self.core.graph(), &self.caller.place);
        let workspace = message.scope().and_then(|scope| graph.workspace_of(&scope.place));
        let place = workspace.map(|(place, _)| place).filter(|place| place.is_within(own)).unwrap_or(own);
        graph.provider(&self.interface.name, place, Some(&self.caller.row))
    }

    fn send(
        &self,
        callee: &Arc<Fiber>,
        message: Message,
    ) -> Result<impl Future<Output = Result<Message>> + use<>> {
        let charges = charge(self.caller, &self.caller.sent, callee, &message)?;
        self.deliver(callee, message, charges)
    }

    fn deliver(
        &self,
        callee: &Arc<Fiber>,
        message: Message,
        charges: Vec<Charge>,
    ) -> Result<impl Future<Output = Result<Message>> + use<>> {
        let (name, from, to) = (&self.interface.name, &self.caller.row.id, &callee.row.id);
        let unusable =
            |why: &str| Error::Unavailable(format!("`{from}` cannot call `{name}` of plugin `{to}`: {why}"));
        let served = callee.plugin.exports.get(name).ok_or_else(|| unusable("it is not exported"))?;
        // Mounting checks this too, but optional imports and callbacks are bound only now.
        if let Some(why) = self.interface.mismatch_in(self.function, served) {
            return Err(unusable(&why));
        }
        tracing::trace!(
            from,
            to,
            interface = &**name,
            function = self.function.name,
            bytes = message.bytes,
            "call"
        );
        Ok(callee.submit(Call {
            interface: served.clone(),
            function: served.functions[&self.function.name].clone(),
            message,
            caller: Some(self.caller.clone()),
            charges,
        }))
    }
}

fn charge(payer: &Fiber, traffic: &Traffic, callee: &Fiber, message: &Message) -> Result<Vec<Charge>> {
    message.within_limit_of(callee)?;
    let call = traffic.calls.charge(1, payer.row.budget.calls as usize);
    let call = call.ok_or_else(|| payer.over_budget("has too many calls in flight", "calls"))?;
    // Arguments end up in the callee's memory, so no one caller may fill more than a part of it.
    let bytes = traffic.bytes.charge(message.bytes, payer.memory_limit().min(callee.memory_limit() / 4));
    let bytes = bytes.ok_or_else(|| payer.over_budget("has too many bytes in flight", "memory-mb"))?;
    Ok(vec![call, bytes])
}
