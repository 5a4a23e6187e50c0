//! Values on their way from one store to another.

use std::any::Any;
use std::sync::Arc;

use tenon_os::Error;
use wasmtime::component::{Resource, ResourceAny, ResourceDynamic, ResourceType, Val};
use wasmtime::error::Context;
use wasmtime::{Result, StoreContextMut};

use super::Remote;
use crate::fiber::{Fiber, Guest};
use crate::host::Blob;
use crate::scope::Scope;

/// What a handle weighs, which bounds how many a caller can make a provider hold.
const HANDLE_BYTES: usize = 4096;

type Store<'a> = StoreContextMut<'a, Guest>;

/// Arguments or results. Dropping one disposes of the handles that it owns.
#[derive(Clone)]
pub struct Message {
    values: Vec<Val>,
    /// One for each resource in `values`, in order. Those are stale until the message is lowered.
    handles: Vec<Carried>,
    pub bytes: usize,
}

#[derive(Clone)]
struct Carried {
    handle: Handle,
    owned: bool,
}

#[derive(Clone)]
pub enum Handle {
    Scope(Scope),
    Plugin(Arc<Fiber>),
    Blob(Blob),
    Remote(Arc<Remote>),
}

/// Which of the receiver's functions a message is for. Only an export knows its own resources.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Import,
    Export,
}

/// Handles lent to a callee. Keeping them here stops a holder's drop from disposing of one in use.
#[derive(Default)]
pub struct Loans {
    lent: Vec<ResourceAny>,
    own: Vec<Arc<Remote>>,
}

impl Message {
    /// Values that need no translation.
    pub fn plain(values: Vec<Val>) -> Self {
        Self { values, handles: Vec::new(), bytes: 0 }
    }

    pub fn ok(value: Option<Val>) -> Self {
        Self::plain(vec![Val::Result(Ok(value.map(Box::new)))])
    }

    /// Takes values out of a store.
    pub fn lift(mut store: Store, mut values: Vec<Val>) -> Result<Self> {
        let (mut handles, mut bytes) = (Vec::new(), 0);
        visit(&mut values, &mut |value| {
            bytes += match value {
                Val::Resource(resource) => {
                    handles.push(Carried { owned: resource.owned(), handle: lift(&mut store, *resource)? });
                    HANDLE_BYTES
                }
                Val::String(text) => text.len() + size_of::<Val>(),
                _ => size_of::<Val>(),
            };
            Ok(())
        })?;
        Ok(Self { values, handles, bytes })
    }

    /// Puts the values into a store. The inner error refuses them and leaves the store as it was.
    pub fn lower(mut self, mut store: Store, side: Side) -> Result<Result<(Vec<Val>, Loans), Error>> {
        if let Err(refusal) = self.fits(store.data(), side) {
            return Ok(Err(refusal));
        }
        let mut loans = Loans::default();
        if !self.handles.is_empty() {
            let mut handles = self.handles.into_iter();
            visit(&mut self.values, &mut |value| {
                if let Val::Resource(resource) = value {
                    *resource =
                        lower(&mut store, handles.next().context("a handle is missing")?, side, &mut loans)?;
                }
                Ok(())
            })?;
        }
        Ok(Ok((self.values, loans)))
    }

    fn fits(&self, guest: &Guest, side: Side) -> Result<(), Error> {
        self.within_limit_of(&guest.fiber)?;
        let mut kept = 0;
        for Carried { handle, owned } in &self.handles {
            match handle {
                Handle::Remote(remote) if goes_home(guest, remote, side) => {
                    if !Arc::ptr_eq(&remote.owner, &guest.fiber) {
                        return Err(Error::Unavailable(format!(
                            "this `{}` is another provider's",
                            remote.name
                        )));
                    }
                    if *owned && Arc::strong_count(remote) > 1 {
                        return Err(Error::Unavailable(format!("this `{}` is still in use", remote.name)));
                    }
                }
                _ => kept += usize::from(*owned),
            }
        }
        if !guest.ledger.has_room_for(kept) {
            return Err(guest.fiber.over_budget("cannot hold more handles", "handles"));
        }
        Ok(())
    }

    pub fn within_limit_of(&self, fiber: &Fiber) -> Result<(), Error> {
        let limit = fiber.message_limit();
        if self.bytes > limit {
            let what = format!("takes messages of {limit} bytes at most, and this one has {}", self.bytes);
            return Err(fiber.over_budget(&what, "message-mb"));
        }
        Ok(())
    }

    /// The first value, if it is a handle.
    pub fn first_handle(&self) -> Option<&Handle> {
        matches!(self.values.first()?, Val::Resource(_))
            .then(|| self.handles.first())
            .flatten()
            .map(|c| &c.handle)
    }

    /// The scope that the call works for, which is its first argument.
    pub fn scope(&self) -> Option<&Scope> {
        match self.first_handle()? {
            Handle::Scope(scope) => Some(scope),
            _ => None,
        }
    }

    /// A reply that returns the last argument, which must hold no handle.
    pub fn echo(mut self) -> Self {
        Self { bytes: self.bytes, ..Self::ok(self.values.pop()) }
    }

    /// Whether this reply is an error or an answer, rather than `ok` or `ok(none)`.
    pub fn is_decisive(&self) -> bool {
        match self.values.first() {
            Some(Val::Result(Ok(value))) => !matches!(value.as_deref(), None | Some(Val::Option(None))),
            _ => true,
        }
    }

    /// A reply as the kernel reads it.
    pub fn into_result(mut self) -> Result<Option<Val>, Error> {
        match self.values.pop() {
            Some(Val::Result(Ok(value))) => Ok(value.map(|value| *value)),
            Some(Val::Result(Err(Some(error)))) => Err(super::error::from_val(*error)),
            _ => Ok(None),
        }
    }
}

impl Loans {
    pub fn end(self, mut store: Store) -> Result<()> {
        for resource in self.lent {
            let rep = match resource.ty() {
                ty if ty == ResourceType::host::<Scope>() => {
                    resource.try_into_resource::<Scope>(&mut store)?.rep()
                }
                ty if ty == ResourceType::host::<Blob>() => {
                    resource.try_into_resource::<Blob>(&mut store)?.rep()
                }
                ty if ty == ResourceType::host::<Arc<Fiber>>() => {
                    resource.try_into_resource::<Arc<Fiber>>(&mut store)?.rep()
                }
                _ => resource.try_into_resource_dynamic(&mut store)?.rep(),
            };
            store.data_mut().ledger.end_loan(rep);
        }
        Ok(())
    }
}

fn goes_home(guest: &Guest, remote: &Remote, side: Side) -> bool {
    side == Side::Export && guest.defined.iter().any(|(_, name)| *name == remote.name)
}

fn lift(store: &mut Store, resource: ResourceAny) -> Result<Handle> {
    fn claim<T: Any + Clone>(store: &mut Store, handle: Resource<T>, owned: bool) -> Result<T> {
        let ledger = &mut store.data_mut().ledger;
        let value = ledger.get(&handle)?.clone();
        if owned {
            ledger.remove(handle)?;
        }
        Ok(value)
    }
    fn host<T: Any + Clone>(store: &mut Store, resource: ResourceAny) -> Result<T> {
        let handle = resource.try_into_resource(&mut *store)?;
        claim(store, handle, resource.owned())
    }
    let (ty, guest) = (resource.ty(), store.data());
    Ok(if ty == ResourceType::host::<Scope>() {
        Handle::Scope(host(store, resource)?)
    } else if ty == ResourceType::host::<Arc<Fiber>>() {
        Handle::Plugin(host(store, resource)?)
    } else if ty == ResourceType::host::<Blob>() {
        Handle::Blob(host(store, resource)?)
    } else if let Some((_, name)) = guest.defined.iter().find(|(defined, _)| *defined == ty) {
        Handle::Remote(Remote::new(guest.fiber.clone(), name.clone(), resource))
    } else {
        let proxy = resource.try_into_resource_dynamic(&mut *store)?;
        Handle::Remote(claim(store, Resource::new_own(proxy.rep()), resource.owned())?)
    })
}

fn lower(
    store: &mut Store,
    Carried { handle, owned }: Carried,
    side: Side,
    loans: &mut Loans,
) -> Result<ResourceAny> {
    fn hold<T: Any + Send>(store: &mut Store, value: T, owned: bool) -> Result<Resource<T>> {
        let ledger = &mut store.data_mut().ledger;
        if owned { ledger.add(value) } else { Ok(ledger.lend(value)) }
    }
    let resource = match handle {
        Handle::Scope(scope) => hold(store, scope, owned)?.try_into_resource_any(store)?,
        Handle::Plugin(fiber) => hold(store, fiber, owned)?.try_into_resource_any(store)?,
        Handle::Blob(blob) => hold(store, blob, owned)?.try_into_resource_any(store)?,
        Handle::Remote(remote) if goes_home(store.data(), &remote, side) => {
            let resource = remote.resource;
            if owned {
                remote.mark_returned();
            }
            loans.own.push(remote);
            return Ok(resource);
        }
        Handle::Remote(remote) => {
            let proxied = &store.data().fiber.plugin.proxied;
            let ty =
                proxied.iter().position(|name| *name == remote.name).context("a resource is not imported")?;
            ResourceDynamic::new_own(hold(store, remote, owned)?.rep(), ty as u32)
                .try_into_resource_any(store)?
        }
    };
    if !owned {
        loans.lent.push(resource);
    }
    Ok(resource)
}

fn visit(values: &mut [Val], each: &mut impl FnMut(&mut Val) -> Result<()>) -> Result<()> {
    use std::slice::from_mut;
    for value in values {
        each(value)?;
        match value {
            Val::List(items) | Val::Tuple(items) => visit(items, each)?,
            Val::Record(fields) => {
                fields.iter_mut().try_for_each(|(_, field)| visit(from_mut(field), each))?
            }
            Val::Variant(_, Some(inner))
            | Val::Option(Some(inner))
            | Val::Result(Ok(Some(inner)) | Err(Some(inner))) => {
                visit(from_mut(inner), each)?;
            }
            _ => {}
        }
    }
    Ok(())
}
