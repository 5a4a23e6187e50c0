//! A resource that lives in one plugin and is held by others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio_util::sync::CancellationToken;
use wasmtime::component::{ResourceAny, Val};

use super::Message;
use crate::fiber::{Call, Fiber};
use crate::plugin::disposer_of;

/// Holders and calls in flight each keep a reference. When the last goes, the owner disposes of it.
pub struct Remote {
    pub owner: Arc<Fiber>,
    /// Its type: `package/interface#resource`.
    pub name: Arc<str>,
    /// Valid in the owner's store only.
    pub resource: ResourceAny,
    returned: AtomicBool,
    gone: CancellationToken,
}

impl Remote {
    pub fn new(owner: Arc<Fiber>, name: Arc<str>, resource: ResourceAny) -> Arc<Self> {
        Arc::new(Self {
            owner,
            name,
            resource,
            returned: AtomicBool::new(false),
            gone: CancellationToken::new(),
        })
    }

    /// Fires once the resource has been disposed of.
    pub fn gone(&self) -> CancellationToken {
        self.gone.clone()
    }

    /// Ownership has passed back to the owner, so there is nothing left to dispose of.
    pub fn mark_returned(&self) {
        self.returned.store(true, Ordering::Relaxed);
    }

    fn dispose(&self) -> Option<impl Future<Output = tenon_os::Result<Message>> + use<>> {
        let (interface, resource) = self.name.split_once('#')?;
        tracing::trace!(plugin = self.owner.row.id, resource = &*self.name, "dispose");
        let (interface, function) = self.owner.plugin.exported(interface, &disposer_of(resource))?;
        Some(self.owner.submit(Call {
            interface,
            function,
            message: Message::plain(vec![Val::Resource(self.resource)]),
            caller: None,
            charges: Vec::new(),
        }))
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let gone = self.gone.clone().drop_guard();
        if !*self.returned.get_mut()
            && !self.owner.gone.is_cancelled()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
            && let Some(disposed) = self.dispose()
        {
            runtime.spawn(async move {
                // An owner that fails here has taken the resource with it.
                let _ = disposed.await;
                drop(gone);
            });
        }
    }
}
