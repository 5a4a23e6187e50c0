//! One listening socket.

use std::sync::Arc;

use tenon_os::{Error, server};
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::http_server as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Charge, Guest};

/// The charge is the fiber's one socket.
pub type Listener = Arc<(server::Listener, Charge)>;
pub type Exchange = Arc<server::Exchange>;

impl wit::Host for Guest {
    fn listen(&mut self, host: String, port: u16) -> Answer<Resource<Listener>> {
        let fiber = &self.fiber;
        let bound =
            fiber.require(fiber.row.grants.serve, "listen on a socket", "serve: true").and_then(|()| {
                let taken = || Error::Denied(format!("plugin `{}` already has its one socket", fiber.row.id));
                let charge = fiber.sockets.charge(1, 1).ok_or_else(taken)?;
                Ok(Arc::new((server::Listener::bind(&host, port)?, charge)))
            });
        match bound {
            Ok(listener) => self.ledger.add(listener).map(Ok),
            Err(error) => answer(Err(error)),
        }
    }
}

impl wit::HostListener for Guest {
    fn address(&mut self, listener: Resource<Listener>) -> Result<String> {
        Ok(self.ledger.get(&listener)?.0.address().to_string())
    }

    fn open_in_browser(&mut self, listener: Resource<Listener>, path: String) -> Answer<()> {
        let listener = self.ledger.get(&listener)?;
        let granted = self.fiber.require(self.fiber.row.grants.console, "open a browser", "console: true");
        answer(granted.and_then(|()| listener.0.open_in_browser(&path)))
    }

    fn drop(&mut self, listener: Resource<Listener>) -> Result<()> {
        self.ledger.remove(listener)
    }
}

impl<T> wit::HostListenerWithStore<T> for Host {
    async fn next(store: &Accessor<T, Self>, listener: Resource<Listener>) -> Answer<Resource<Exchange>> {
        let listener = store.held(&listener)?;
        store.hand_over(listener.0.next().await.map(Arc::new))
    }
}

impl wit::HostExchange for Guest {
    fn head(&mut self, exchange: Resource<Exchange>) -> Result<wit::RequestHead> {
        let head = &self.ledger.get(&exchange)?.head;
        let headers = head.headers.iter();
        Ok(wit::RequestHead {
            method: head.method.to_string(),
            target: head.uri.to_string(),
            headers: headers
                .map(|(name, value)| {
                    (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
                })
                .collect(),
        })
    }

    fn respond(
        &mut self,
        exchange: Resource<Exchange>,
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    ) -> Answer<()> {
        answer(self.ledger.get(&exchange)?.respond(status, headers, body))
    }

    fn drop(&mut self, exchange: Resource<Exchange>) -> Result<()> {
        self.ledger.remove(exchange)
    }
}

impl<T> wit::HostExchangeWithStore<T> for Host {
    async fn body(
        store: &Accessor<T, Self>,
        exchange: Resource<Exchange>,
        limit_bytes: u64,
    ) -> Answer<Vec<u8>> {
        let (exchange, most) = (store.held(&exchange)?, store.fiber().message_limit());
        answer(exchange.body(limit_bytes.min(most as u64) as usize).await)
    }

    async fn closed(store: &Accessor<T, Self>, exchange: Resource<Exchange>) -> Result<()> {
        let closed = store.held(&exchange)?.closed.clone();
        closed.cancelled().await;
        Ok(())
    }
}
