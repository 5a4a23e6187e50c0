//! Rows switched on and off by a person. The embedder owns the configuration, so it is asked.

use std::sync::OnceLock;

use tenon_config::ListedRow;
use tenon_os::{Error, Result};
use tokio::sync::{mpsc, oneshot};
use wasmtime::component::Accessor;

use super::bindings::tenon::host::switches as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Fiber, Guest};

pub struct SwitchRequest {
    /// A row's id, and whether it is to be enabled. `None` asks only for the rows.
    pub change: Option<(String, bool)>,
    /// Takes the rows as they are afterwards, or why nothing changed.
    pub reply: oneshot::Sender<std::result::Result<Vec<ListedRow>, String>>,
}

#[derive(Default)]
pub struct Switches(OnceLock<mpsc::UnboundedSender<SwitchRequest>>);

impl Switches {
    pub fn offer(&self) -> mpsc::UnboundedReceiver<SwitchRequest> {
        let (sender, requests) = mpsc::unbounded_channel();
        self.0.get_or_init(|| sender);
        requests
    }

    async fn ask(&self, fiber: &Fiber, change: Option<(String, bool)>) -> Result<Vec<ListedRow>> {
        fiber.require(fiber.row.grants.consent, "switch rows on and off", "consent: true")?;
        let (reply, replied) = oneshot::channel();
        if let Some(requests) = self.0.get() {
            requests.send(SwitchRequest { change, reply }).ok();
        } else {
            drop(reply);
        }
        let rows = replied.await.map_err(|_| Error::Unavailable("this host switches no rows".into()))?;
        rows.map_err(|why| Error::failed("NOT_SWITCHED", why))
    }
}

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn rows(store: &Accessor<T, Self>) -> Answer<Vec<wit::Row>> {
        let row = |ListedRow { id, presets, enabled, fixed }| wit::Row { id, presets, enabled, fixed };
        let rows = store.core().switches.ask(&store.fiber(), None).await;
        answer(rows.map(|rows| rows.into_iter().map(row).collect()))
    }

    async fn switch(store: &Accessor<T, Self>, id: String, enabled: bool) -> Answer<()> {
        answer(store.core().switches.ask(&store.fiber(), Some((id, enabled))).await.map(drop))
    }
}
