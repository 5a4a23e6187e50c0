//! The kernel's handles.

use boa_engine::{JsObject, JsValue};
use tenon_sdk::Scope;
use tenon_sdk::plugins::Plugin;
use tenon_sdk::scopes::Canceller;

use crate::call::Ambient;
use crate::codec::Nothing;
use crate::handle::{Owned, Resource};
use crate::imports::{Import, Started, done, started};

record!(Ceiling, tenon_sdk::scopes::Ceiling,
    workspace "workspace" String, temp "temp" String, writable "writable" Vec<String>,
    network "network" bool, sandboxed "sandboxed" bool,);

type Branch = (Owned<Scope>, Owned<Canceller>);

impl Resource for Scope {
    const NAME: &str = "scope";
    const IS_COLLECTED: bool = true;
    const METHODS: &[Import] = &[
        Import { name: "lineage", start: |it, cx| done::<Vec<u64>>(it.this::<Self>(cx)?.lineage(), cx) },
        Import { name: "ceiling", start: |it, cx| done::<Ceiling>(it.this::<Self>(cx)?.ceiling(), cx) },
        Import {
            name: "cancellable",
            start: |it, cx| done::<Branch>(it.this::<Self>(cx)?.cancellable(), cx),
        },
        Import { name: "nest", start: |it, cx| done::<Branch>(it.this::<Self>(cx)?.nest(), cx) },
        Import { name: "isCancelled", start: |it, cx| done::<bool>(it.this::<Self>(cx)?.is_cancelled(), cx) },
        Import {
            name: "narrow",
            start: |it, cx| {
                let (writable, network) =
                    (it.read::<Vec<String>>("writable", cx)?, it.read::<bool>("network", cx)?);
                done::<Owned<Self>>(it.this::<Self>(cx)?.narrow(&writable, network), cx)
            },
        },
        Import {
            name: "cancelled",
            start: |it, cx| {
                let scope = it.this::<Self>(cx)?;
                Ok(started::<Nothing>(async move {
                    scope.cancelled().await;
                    Ok(())
                }))
            },
        },
        Import {
            name: "settled",
            start: |it, cx| {
                let scope = it.this::<Self>(cx)?;
                Ok(started::<Nothing>(async move {
                    scope.settled().await;
                    Ok(())
                }))
            },
        },
        Import {
            name: "run",
            start: |it, cx| {
                let (scope, work) = (it.this::<Self>(cx)?, it.read::<JsObject>("work", cx)?);
                Ok(Started::Done(
                    Ambient::in_scope(scope).around(|| work.call(&JsValue::undefined(), &[], cx))?,
                ))
            },
        },
    ];
}

impl Resource for Canceller {
    const NAME: &str = "canceller";
    const METHODS: &[Import] = &[Import {
        name: "cancel",
        start: |it, cx| {
            it.this::<Self>(cx)?.cancel();
            done::<Nothing>((), cx)
        },
    }];
}

impl Resource for Plugin {
    const NAME: &str = "plugin";
    const IS_COLLECTED: bool = true;
    const METHODS: &[Import] = &[
        Import { name: "id", start: |it, cx| done::<String>(it.this::<Self>(cx)?.id(), cx) },
        Import { name: "place", start: |it, cx| done::<u64>(it.this::<Self>(cx)?.place(), cx) },
        Import { name: "isActive", start: |it, cx| done::<bool>(it.this::<Self>(cx)?.is_active(), cx) },
        Import {
            name: "may",
            start: |it, cx| {
                let (grant, value) = (it.read::<String>("grant", cx)?, it.read::<String>("value", cx)?);
                let allowed = it.this::<Self>(cx)?.may(&grant, &value);
                Ok(started::<Nothing>(async { allowed }))
            },
        },
    ];
}
