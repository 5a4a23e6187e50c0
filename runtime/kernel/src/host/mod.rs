//! `tenon:kernel` and `tenon:host` as guests see them. Each module checks a grant and converts
//! values; what a ceiling allows is decided in `tenon_os`.

mod blobs;
mod children;
mod compiler;
mod consent;
mod console;
mod database;
mod files;
mod http;
mod inspection;
mod log;
mod places;
mod plugins;
mod process;
mod scopes;
mod server;
mod settings;
mod store;
mod switches;
mod urls;
mod workshop;
mod workspaces;
mod wrapped;

use std::any::Any;
use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::{Accessor, HasSelf, Linker, Resource};

pub use blobs::Blob;
pub use children::Child;
pub use consent::wording::visible;
pub use consent::{Consent, Level};
pub use console::{Console, Pipes};
pub use files::admit as admit_files;
pub use http::{admit as admit_request, secret_names};
pub use log::Loudness;
pub use places::Places;
pub use switches::{SwitchRequest, Switches};

use crate::fiber::{Fiber, Guest};
use crate::scope::Scope;
use crate::shared::Core;
use bindings::tenon::kernel::types;

mod bindings {
    wasmtime::component::bindgen!({
        path: ["../../wit/deps/kernel", "../../wit/deps/host"],
        world: "tenon:host/host",
        imports: { "tenon:kernel/plugins.caller": store | trappable, default: trappable },
        with: {
            "tenon:kernel/scopes.scope": crate::scope::Scope,
            "tenon:kernel/scopes.canceller": crate::scope::Canceller,
            "tenon:kernel/plugins.plugin": super::plugins::PluginHandle,
            "tenon:kernel/plugins.child": super::Child,
            "tenon:kernel/blobs.blob": super::Blob,
            "tenon:host/console.terminal": super::console::Terminal,
            "tenon:host/consent.desk": super::consent::Desk,
            "tenon:host/consent.question": super::consent::Question,
            "tenon:host/workshop.draft": super::workshop::DraftHandle,
            "tenon:host/process.child": super::process::Running,
            "tenon:host/http.response": super::http::Response,
            "tenon:host/database.connection": super::database::Connection,
            "tenon:host/http-server.listener": super::server::Listener,
            "tenon:host/http-server.exchange": super::server::Exchange,
            "tenon:host/store.journal": super::store::Journal,
        },
    });
}

type Host = HasSelf<Guest>;

/// The outer error is a trap, for a broken contract. The inner one is a value for the guest.
type Answer<T> = wasmtime::Result<Result<T, types::Error>>;

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    bindings::Host_::add_to_linker::<_, Host>(&mut linker, |guest| guest)?;
    Ok(linker)
}

impl types::Host for Guest {}

impl From<tenon_os::Error> for types::Error {
    fn from(error: tenon_os::Error) -> Self {
        match error {
            tenon_os::Error::Denied(why) => Self::Denied(why),
            tenon_os::Error::Unavailable(why) => Self::Unavailable(why),
            tenon_os::Error::Cancelled => Self::Cancelled,
            tenon_os::Error::Failed { code, message } => Self::Failed(types::Fault { code, message }),
        }
    }
}

fn answer<T>(result: tenon_os::Result<T>) -> Answer<T> {
    Ok(result.map_err(Into::into))
}

/// What an async host function needs from the store, which it cannot borrow across an await.
trait Calling {
    fn core(&self) -> Arc<Core>;
    fn fiber(&self) -> Arc<Fiber>;
    /// A scope comes with the ceiling that its place has now, so that no capability can overlook that.
    fn held<R: Any + Clone>(&self, handle: &Resource<R>) -> wasmtime::Result<R>;
    /// Answers with a new handle, unless `result` is an error.
    fn hand_over<R: Any + Send>(&self, result: tenon_os::Result<R>) -> Answer<Resource<R>>;
}

impl<T> Calling for Accessor<T, Host> {
    fn core(&self) -> Arc<Core> {
        self.with(|mut store| store.get().core.clone())
    }

    fn fiber(&self) -> Arc<Fiber> {
        self.with(|mut store| store.get().fiber.clone())
    }

    fn held<R: Any + Clone>(&self, handle: &Resource<R>) -> wasmtime::Result<R> {
        self.with(|mut store| {
            let guest = store.get();
            let mut held = guest.ledger.get(handle)?.clone();
            if let Some(scope) = (&mut held as &mut dyn Any).downcast_mut::<Scope>() {
                scope.ceiling = places::present_ceiling(&guest.core, scope);
            }
            Ok(held)
        })
    }

    fn hand_over<R: Any + Send>(&self, result: tenon_os::Result<R>) -> Answer<Resource<R>> {
        match result {
            Ok(value) => self.with(|mut store| store.get().ledger.add(value).map(Ok)),
            Err(error) => answer(Err(error)),
        }
    }
}

/// Runs `work` off the thread that the plugins share.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and this task with it.
        Err(Err(_)) => std::future::pending().await,
    }
}
