//! A fiber: one running instance of a plugin, in a store and a task of its own.

mod account;
mod clock;
mod denials;
mod guest;
mod ledger;
mod limits;
mod printed;
mod task;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tenon_config::Row;
use tenon_os::{Error, Result};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

pub use account::{Account, Charge, Traffic};
pub use clock::{Clock, Meter};
pub use denials::{Denial, Denials};
pub use guest::Guest;
pub use ledger::Ledger;
pub use limits::Limits;
pub use printed::{Printed, harmless};

use crate::broker::Message;
use crate::census::Counted;
use crate::plugin::{Function, Interface, Plugin};
use crate::scope::Place;
use crate::shared::Core;

pub struct Fiber {
    pub serial: u64,
    pub row: Arc<Row>,
    pub plugin: Arc<Plugin>,
    pub place: Arc<Place>,
    /// The providers of its required services. If one changes, the fiber is replaced.
    pub providers: HashMap<Arc<str>, Arc<Fiber>>,
    /// Calls that it has made, charged until the callee returns even if it stops waiting.
    pub sent: Traffic,
    /// Events emitted to it. They are its own to bear, so a stuck listener cannot starve an emitter.
    pub backlog: Traffic,
    pub blobs: Arc<Account>,
    pub sockets: Arc<Account>,
    pub denials: Denials,
    pub handles: Counted,
    _instance: Counted,
    /// The waterfall calls that it is serving, during which it may call `next`.
    pub wrapping: HashMap<Arc<str>, Arc<Account>>,
    /// Fires once its code can no longer run.
    pub gone: CancellationToken,
    linear_memory: Arc<AtomicUsize>,
    meter: clock::Meter,
    mailbox: mpsc::UnboundedSender<Job>,
    unfinished: watch::Sender<usize>,
    leaving: AtomicBool,
    instantiated: CancellationToken,
    stop: CancellationToken,
    abandoned: CancellationToken,
    failure: OnceLock<String>,
}

/// One call to an export. `interface` and `function` are the callee's own.
pub struct Call {
    pub interface: Arc<Interface>,
    pub function: Arc<Function>,
    pub message: Message,
    /// `None` is the kernel.
    pub caller: Option<Arc<Fiber>>,
    pub charges: Vec<Charge>,
}

struct Job {
    call: Call,
    reply: oneshot::Sender<Result<Message>>,
    /// Dropped when the job ends, however it ends.
    _unfinished: Unfinished,
}

struct Unfinished(watch::Sender<usize>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        // Only a fiber that is draining watches the count, and telling nobody is not free.
        self.0.send_if_modified(|count| {
            *count -= 1;
            self.0.receiver_count() > 0
        });
    }
}

impl Fiber {
    /// Starts the fiber's task, which reports to the graph under `slot`.
    pub fn start(
        core: &Arc<Core>,
        slot: u64,
        (row, plugin, place): (Arc<Row>, Arc<Plugin>, Arc<Place>),
        providers: HashMap<Arc<str>, Arc<Fiber>>,
    ) -> Arc<Self> {
        let (mailbox, jobs) = mpsc::unbounded_channel();
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let fiber = Arc::new(Self {
            serial: STARTED.fetch_add(1, Ordering::Relaxed),
            wrapping: plugin.exports.keys().map(|name| (name.clone(), Arc::default())).collect(),
            row,
            plugin,
            place,
            providers,
            mailbox,
            sent: Traffic::default(),
            backlog: Traffic::default(),
            blobs: Arc::default(),
            sockets: Arc::default(),
            denials: Denials::default(),
            handles: Counted::default(),
            _instance: core.instances.clone(),
            linear_memory: Arc::default(),
            gone: CancellationToken::new(),
            meter: clock::Meter::default(),
            unfinished: watch::Sender::new(0),
            leaving: AtomicBool::new(false),
            instantiated: CancellationToken::new(),
            stop: CancellationToken::new(),
            abandoned: CancellationToken::new(),
            failure: OnceLock::new(),
        });
        tokio::spawn(task::run(core.clone(), slot, fiber.clone(), jobs));
        fiber
    }

    /// Queues the call now. Dropping the future abandons the reply, and with it any handle inside.
    pub fn submit(self: &Arc<Self>, call: Call) -> impl Future<Output = Result<Message>> + use<> {
        let (reply, replied) = oneshot::channel();
        self.unfinished.send_if_modified(|count| {
            *count += 1;
            false
        });
        // A closed mailbox drops the job, which the reply shows.
        let _ = self.mailbox.send(Job { call, reply, _unfinished: Unfinished(self.unfinished.clone()) });
        let fiber = self.clone();
        async move {
            if let Ok(reply) = replied.await {
                return reply;
            }
            fiber.gone.cancelled().await;
            Err(fiber.unavailable())
        }
    }

    /// Calls an export as the kernel.
    pub async fn call(
        self: &Arc<Self>,
        interface: &str,
        function: &str,
        message: Message,
    ) -> Result<Message> {
        let found = self.plugin.exported(interface, function).ok_or_else(|| {
            Error::Unavailable(format!("plugin `{}` does not export `{function}`", self.row.id))
        });
        let (interface, function) = found?;
        self.submit(Call { interface, function, message, caller: None, charges: Vec::new() }).await
    }

    pub fn is_active(&self) -> bool {
        !self.leaving.load(Ordering::Relaxed)
    }

    /// From now on only the consumers that are bound to it, and holders of its handles, reach it.
    pub fn withdraw(&self) {
        self.leaving.store(true, Ordering::Relaxed);
    }

    /// Lets calls in flight finish, then ends the fiber.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Makes stopping immediate, for a call that would never return.
    pub fn abandon_calls(&self) {
        self.abandoned.cancel();
    }

    pub fn unavailable(&self) -> Error {
        Error::Unavailable(match self.failure.get() {
            Some(failure) => format!("plugin `{}` failed: {failure}", self.row.id),
            None => format!("plugin `{}` was unloaded", self.row.id),
        })
    }

    /// A refusal that names the plugin, what it tried, and the grant that would allow it.
    pub fn denial(&self, tried: &str, grant: &str) -> Error {
        tracing::info!(plugin = self.row.id, tried, "denied");
        self.denials.note(tried, &format!("grants: {{ {grant} }}"));
        Error::Denied(format!(
            "plugin `{}` may not {tried}; to allow it, add to its row: grants: {{ {grant} }}",
            self.row.id
        ))
    }

    pub fn require(&self, granted: bool, tried: &str, grant: &str) -> Result<()> {
        if granted { Ok(()) } else { Err(self.denial(tried, grant)) }
    }

    pub fn over_budget(&self, what: &str, setting: &str) -> Error {
        tracing::info!(plugin = self.row.id, setting, "over budget");
        self.denials.note(&format!("go over its budget: it {what}"), &format!("budget: {{ {setting} }}"));
        Error::Denied(format!(
            "plugin `{}` {what}; the limit is set by `budget: {{ {setting} }}`",
            self.row.id
        ))
    }

    pub fn memory_in_use(&self) -> usize {
        self.linear_memory.load(Ordering::Relaxed) + self.blobs.used()
    }

    pub fn memory_limit(&self) -> usize {
        (self.row.budget.memory_mb as usize) << 20
    }

    pub fn message_limit(&self) -> usize {
        ((self.row.budget.message_mb as usize) << 20).min(self.memory_limit() / 8)
    }
}
